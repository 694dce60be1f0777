; Multiplies two double matrices, C = A B. Each thread keeps 4 x 4 of C in registers.
;   i0        A transposed, as double2
;   i1        B, as double2
;   g[]       C, row by row
;   cb0[0].x  the number of rows in i0 and i1, an integer
;   cb0[0].y  the domain's width, an integer
; A double takes two components, xy or zw.

mdef(0)_out(1)_in(3)                        ; in0.xy * in1 + in2, for both doubles of in1 and in2
  dmad out0.xy__, in0.xyxy, in1.xyxy, in2.xyxy
  dmad out0.__zw, in0.xyxy, in1.zwzw, in2.zwzw
mend

il_ps_2_0
dcl_input_position_interp(linear_noperspective) vWinCoord0.xy__
dcl_resource_id(0)_type(2d,unnorm)_fmtx(unknown)_fmty(unknown)_fmtz(unknown)_fmtw(unknown)
dcl_resource_id(1)_type(2d,unnorm)_fmtx(unknown)_fmty(unknown)_fmtz(unknown)_fmtw(unknown)
dcl_cb cb0[1]
dcl_literal l0, 0.0, 1.0, 2.0, 0.0
dcl_literal l1, 1, 2, 4, 0

flr r20, vWinCoord0.xyxy
mad r21.xy__, r20.x, l0.z, l0.xyxx          ; in B: (2x, 2x + 1, k)
mad r22.xy__, r20.y, l0.z, l0.xyxx          ; in A: (2y, 2y + 1, k)
mov r21.__z_, l0.x
mov r22.__z_, l0.x
itof r23.x___, cb0[0].x
mov r0, l0.x
mov r1, l0.x
mov r2, l0.x
mov r3, l0.x
mov r4, l0.x
mov r5, l0.x
mov r6, l0.x
mov r7, l0.x

whileloop
  breakc_relop(ge) r21.z, r23.x
  sample_resource(0)_sampler(0) r10, r22.xzzz
  sample_resource(0)_sampler(0) r11, r22.yzzz
  sample_resource(1)_sampler(1) r12, r21.xzzz
  sample_resource(1)_sampler(1) r13, r21.yzzz
  mcall(0) (r0), (r10.xyxy, r12, r0)
  mcall(0) (r1), (r10.xyxy, r13, r1)
  mcall(0) (r2), (r10.zwzw, r12, r2)
  mcall(0) (r3), (r10.zwzw, r13, r3)
  mcall(0) (r4), (r11.xyxy, r12, r4)
  mcall(0) (r5), (r11.xyxy, r13, r5)
  mcall(0) (r6), (r11.zwzw, r12, r6)
  mcall(0) (r7), (r11.zwzw, r13, r7)
  add r21.__z_, r21.z, l0.y
  add r22.__z_, r22.z, l0.y
endloop

ftoi r24.xy__, r20.xyxy
imul r24.xy__, r24.xyxy, l1.yzyz            ; (2x, 4y)
imul r25.x___, cb0[0].y, l1.y               ; the elements in a row of C
imad r26.x___, r24.y, r25.x, r24.x
mov g[r26.x], r0
mov g[r26.x + 1], r1
iadd r26.x___, r26.x, r25.x
mov g[r26.x], r2
mov g[r26.x + 1], r3
iadd r26.x___, r26.x, r25.x
mov g[r26.x], r4
mov g[r26.x + 1], r5
iadd r26.x___, r26.x, r25.x
mov g[r26.x], r6
mov g[r26.x + 1], r7
end
