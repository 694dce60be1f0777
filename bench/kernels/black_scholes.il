; Prices European options by the Black-Scholes formula, four to a thread.
;   i0, i1, i2  spot prices, strike prices and years to expiry, float4
;   o0, o1      the prices of the calls and of the puts
;   cb0[0].xy   the interest rate and the volatility
il_ps_2_0
dcl_input_position_interp(linear_noperspective) vWinCoord0.xy__
dcl_resource_id(0)_type(2d,unnorm)_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)
dcl_resource_id(1)_type(2d,unnorm)_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)
dcl_resource_id(2)_type(2d,unnorm)_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)
dcl_output_generic o0
dcl_output_generic o1
dcl_cb cb0[1]
dcl_literal l0, 0.0, 1.0, 0.5, 0.2316419
dcl_literal l1, 0.69314718, -1.44269504, -0.72134752, 0.39894228  ; ln 2, -1/ln 2, half that, 1/sqrt(2 pi)
dcl_literal l2, 0.31938153, -0.356563782, 1.781477937, -1.821255978
dcl_literal l3, 1.330274429, 0.0, 0.0, 0.0

sample_resource(0)_sampler(0) r0, vWinCoord0.xyxx
sample_resource(1)_sampler(1) r1, vWinCoord0.xyxx
sample_resource(2)_sampler(2) r2, vWinCoord0.xyxx

mul r3.x___, cb0[0].y, cb0[0].y
mad r3.x___, r3.x, l0.z, cb0[0].x           ; the drift
sqrt_vec r4, r2
mul r4, r4, cb0[0].y                        ; the deviation at expiry
div r5, r0, r1
log_vec r5, r5
mul r5, r5, l1.x
mad r5, r3.x, r2, r5
div r5, r5, r4                              ; d1

mov r20, r5
call 1
mov r6, r21
sub r20, r5, r4                             ; d2
call 1

mul r7.x___, cb0[0].x, l1.y
mul r7, r7.x, r2
exp_vec r7, r7
mul r7, r7, r1                              ; the discounted strike
mul r8, r7, r21
mad r8, r0, r6, r8_neg(xyzw)
mov o0, r8
sub r9, r7, r0
add o1, r8, r9                              ; by put-call parity
endmain

; r21 = the normal distribution function of r20 (Abramowitz and Stegun, 26.2.17).
; Functions have no parameters: all registers are global.
func 1
  mad r22, r20_abs, l0.w, l0.y
  div r22, l0.y, r22
  mad r23, r22, l3.x, l2.w
  mad r23, r22, r23, l2.z
  mad r23, r22, r23, l2.y
  mad r23, r22, r23, l2.x
  mul r23, r22, r23
  mul r24, r20, r20
  mul r24, r24, l1.z
  exp_vec r24, r24
  mul r24, r24, l1.w
  mul r23, r23, r24
  sub r24, l0.y, r23
  lt r25, l0.x, r20
  cmov_logical r21, r25, r24, r23
  ret
endfunc
end
