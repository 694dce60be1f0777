; The gravitational acceleration of every body, summed over all the others.
;   i0         the bodies: (x, y, z, mass)
;   o0         the accelerations: (x, y, z, 0)
;   cb0[0].x   the square of the softening length
;   cb0[0].yz  the width and height of i0, integers
il_ps_2_0
dcl_input_position_interp(linear_noperspective) vWinCoord0.xy__
dcl_resource_id(0)_type(2d,unnorm)_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)
dcl_output_generic o0
dcl_cb cb0[1]
dcl_literal l0, 0.0, 1.0, 0.0, 0.0

sample_resource(0)_sampler(0) r0, vWinCoord0.xyxx
itof r10.xy__, cb0[0].yzyz
mov r1, l0.x                                ; the sum
mov r2, l0.x                                ; the other body's place in i0

whileloop
  breakc_relop(ge) r2.y, r10.y
  mov r2.x___, l0.x
  whileloop
    breakc_relop(ge) r2.x, r10.x
    sample_resource(0)_sampler(0) r3, r2.xyxx
    sub r4.xyz_, r3, r0
    mad r5.x___, r4.x, r4.x, cb0[0].x
    mad r5.x___, r4.y, r4.y, r5.x
    mad r5.x___, r4.z, r4.z, r5.x
    rsq_vec r5.x___, r5.x
    mul r6.x___, r5.x, r5.x
    mul r7.x___, r5.x, r3.w
    mul r6.x___, r6.x, r7.x                 ; mass / distance^3
    mad r1.xyz_, r4, r6.x, r1
    add r2.x___, r2.x, l0.y
  endloop
  add r2._y__, r2.y, l0.y
endloop

mov o0, r1
end
