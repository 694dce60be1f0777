; Transposes a matrix.
;   i0  the matrix, float
;   o0  its transpose
il_ps_2_0
dcl_input_position_interp(linear_noperspective) vWinCoord0.xy__
dcl_resource_id(0)_type(2d,unnorm)_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)
dcl_output_generic o0

sample_resource(0)_sampler(0) o0, vWinCoord0.yxxx    ; the swizzle does the work
end
