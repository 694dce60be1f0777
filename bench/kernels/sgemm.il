; Multiplies two float matrices, C = A B. Each thread keeps 8 rows by 4 columns of C in registers.
;   i0        A transposed, as float4
;   i1        B, as float4
;   o0 to o7  C: output r holds rows r, r + 8, r + 16 and so on
;   cb0[0].x  the number of rows in i0 and i1, an integer
il_ps_2_0
dcl_input_position_interp(linear_noperspective) vWinCoord0.xy__
dcl_resource_id(0)_type(2d,unnorm)_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)
dcl_resource_id(1)_type(2d,unnorm)_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)
dcl_output_generic o0
dcl_output_generic o1
dcl_output_generic o2
dcl_output_generic o3
dcl_output_generic o4
dcl_output_generic o5
dcl_output_generic o6
dcl_output_generic o7
dcl_cb cb0[1]
dcl_literal l0, 1.0, 2.0, 2.0, 0.0
dcl_literal l1, 0.0, 0.0, 1.0, 0.0

flr r20, vWinCoord0.xyyy
mad r20, r20, l0, l1                        ; (x, 2y, 2y + 1, k = 0)
itof r21.x___, cb0[0].x
mov r0, l1.x
mov r1, l1.x
mov r2, l1.x
mov r3, l1.x
mov r4, l1.x
mov r5, l1.x
mov r6, l1.x
mov r7, l1.x

whileloop
  breakc_relop(ge) r20.w, r21.x
  sample_resource(0)_sampler(0) r10, r20.ywww    ; eight values of A
  sample_resource(0)_sampler(0) r11, r20.zwww
  sample_resource(1)_sampler(1) r12, r20.xwww    ; four of B
  mad r0, r10.x, r12, r0
  mad r1, r10.y, r12, r1
  mad r2, r10.z, r12, r2
  mad r3, r10.w, r12, r3
  mad r4, r11.x, r12, r4
  mad r5, r11.y, r12, r5
  mad r6, r11.z, r12, r6
  mad r7, r11.w, r12, r7
  add r20.___w, r20.w, l0.x
endloop

mov o0, r0
mov o1, r1
mov o2, r2
mov o3, r3
mov o4, r4
mov o5, r5
mov o6, r6
mov o7, r7
end
