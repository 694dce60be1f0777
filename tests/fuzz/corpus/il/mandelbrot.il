; The Mandelbrot set: how many steps of z = z^2 + c leave |z| at most 2.
;   o0         the counts, integers
;   cb0[0].xy  c at element (0, 0)
;   cb0[0].z   the distance between elements
;   cb0[0].w   the largest count, an integer
; Neighbouring threads leave the loop at different times.
il_ps_2_0
dcl_input_position_interp(linear_noperspective) vWinCoord0.xy__
dcl_output_generic o0
dcl_cb cb0[1]
dcl_literal l0, 0, 1, 4.0, 0

flr r0.xy__, vWinCoord0.xyxy
mad r0.xy__, r0.xyxy, cb0[0].z, cb0[0].xyxy ; c
mov r1, l0.x                                ; z
mov r2, l0.x                                ; the count

whileloop
  ige r3.x___, r2.x, cb0[0].w
  break_logicalnz r3.x
  mul r4.xy__, r1.xyxy, r1.xyxy
  add r3.x___, r4.x, r4.y
  breakc_relop(gt) r3.x, l0.z
  add r5.x___, r1.x, r1.x
  mad r1._y__, r5.x, r1.y, r0.y
  sub r1.x___, r4.x, r4.y
  add r1.x___, r1.x, r0.x
  iadd r2.x___, r2.x, l0.y
endloop

mov o0, r2.x
end
