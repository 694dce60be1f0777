; Counts the values of bytes. Each group of 256 threads counts 64 KiB in LDS, then adds its counts
; to the totals.
;   uav0  the bytes
;   uav1  256 totals, which must start at zero

mdef(0)_out(0)_in(1)                        ; counts the four values in in0
  dcl_literal l0, 1, 2, 0, 0
  ishl r0, in0, l0.y
  lds_add_id(0) r0.x, l0.x
  lds_add_id(0) r0.y, l0.x
  lds_add_id(0) r0.z, l0.x
  lds_add_id(0) r0.w, l0.x
mend

il_cs_2_0
dcl_num_thread_per_group 256
dcl_raw_uav_id(0)
dcl_raw_uav_id(1)
dcl_lds_id(0) 1024
dcl_literal l0, 0, -1, 2, 4
dcl_literal l1, 65536, 4096, 16, 8          ; bytes for a group, and for one step of it; steps; bits
dcl_literal l2, 0, 8, 16, 24

ishl r0.x___, vTidInGrpFlat.x, l0.z         ; each thread clears and publishes one bin
lds_store_id(0) r0.x, l0.x
fence_threads_lds

ishl r1.x___, vTidInGrpFlat.x, l0.w
imad r1.x___, vThreadGrpIdFlat.x, l1.x, r1.x
mov r2.x___, l1.z
whileloop
  break_logicalz r2.x
  uav_raw_load_id(0) r3, r1.x
  ubit_extract r4, l1.w, l2, r3.x
  mcall(0) (), (r4)
  ubit_extract r4, l1.w, l2, r3.y
  mcall(0) (), (r4)
  ubit_extract r4, l1.w, l2, r3.z
  mcall(0) (), (r4)
  ubit_extract r4, l1.w, l2, r3.w
  mcall(0) (), (r4)
  iadd r1.x___, r1.x, l1.y
  iadd r2.x___, r2.x, l0.y
endloop

fence_threads_lds
lds_load_id(0) r5.x___, r0.x
uav_add_id(1) r0.x, r5.x
end
