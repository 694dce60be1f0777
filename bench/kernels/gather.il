; Looks words up in a table: result[n] = table[index[n]].
;   uav0  the indices
;   uav1  the table
;   uav2  the results
; A compute kernel runs in groups, and a raw UAV is addressed in bytes.
il_cs_2_0
dcl_num_thread_per_group 256
dcl_raw_uav_id(0)
dcl_raw_uav_id(1)
dcl_raw_uav_id(2)
dcl_literal l0, 2, 0, 0, 0

ishl r0.x___, vAbsTidFlat.x, l0.x
uav_raw_load_id(0) r1.x___, r0.x
ishl r1.x___, r1.x, l0.x
uav_raw_load_id(1) r2.x___, r1.x
uav_raw_store_id(2) mem.x___, r0.x, r2.x
end
