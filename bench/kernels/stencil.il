; A symmetric 3 x 3 filter.
;   i0      the image, float4
;   o0      the filtered image
;   cb0[0]  the weights of a corner, an edge and the centre
; The sampler clamps coordinates, so the border needs no code.
il_ps_2_0
dcl_input_position_interp(linear_noperspective) vWinCoord0.xy__
dcl_resource_id(0)_type(2d,unnorm)_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)
dcl_output_generic o0
dcl_cb cb0[1]

sample_resource(0)_sampler(0)_aoffimmi(-1,-1,0) r0, vWinCoord0.xyxx
sample_resource(0)_sampler(0)_aoffimmi(0,-1,0) r1, vWinCoord0.xyxx
sample_resource(0)_sampler(0)_aoffimmi(1,-1,0) r2, vWinCoord0.xyxx
sample_resource(0)_sampler(0)_aoffimmi(-1,0,0) r3, vWinCoord0.xyxx
sample_resource(0)_sampler(0) r4, vWinCoord0.xyxx
sample_resource(0)_sampler(0)_aoffimmi(1,0,0) r5, vWinCoord0.xyxx
sample_resource(0)_sampler(0)_aoffimmi(-1,1,0) r6, vWinCoord0.xyxx
sample_resource(0)_sampler(0)_aoffimmi(0,1,0) r7, vWinCoord0.xyxx
sample_resource(0)_sampler(0)_aoffimmi(1,1,0) r8, vWinCoord0.xyxx

add r10, r0, r2                             ; the corners
add r10, r10, r6
add r10, r10, r8
add r11, r1, r3                             ; the edges
add r11, r11, r5
add r11, r11, r7

mul r12, r10, cb0[0].x
mad r12, r11, cb0[0].y, r12
mad o0, r4, cb0[0].z, r12
end
