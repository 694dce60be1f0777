; Multiplies two arrays element by element.
;   i0, i1  the factors, float4
;   o0      the products
; A pixel kernel runs once for each element of its domain.
il_ps_2_0
dcl_input_interp(linear) v0.xy__
dcl_resource_id(0)_type(2d,unnorm)_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)
dcl_resource_id(1)_type(2d,unnorm)_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)
dcl_output_generic o0

flr r0, v0                                  ; v0 is the element's centre: (x + 0.5, y + 0.5)
sample_resource(0)_sampler(0) r1, r0.xyxx
sample_resource(1)_sampler(1) r2, r0.xyxx
mul o0, r1, r2
end
