; Sums floats. Each group of 256 threads reduces 2,048 float4 to one float.
;   uav0  the values
;   uav1  a sum for each group
il_cs_2_0
dcl_num_thread_per_group 256
dcl_raw_uav_id(0)
dcl_raw_uav_id(1)
dcl_lds_id(0) 1024                          ; a float for each thread
dcl_literal l0, 0, 1, 2, 4
dcl_literal l1, 32768, 4096, 8, 128         ; bytes for a group, and for one step of it; steps; threads / 2

; Each thread sums eight float4. Neighbouring threads read neighbouring ones.
ishl r0.x___, vTidInGrpFlat.x, l0.w
imad r0.x___, vThreadGrpIdFlat.x, l1.x, r0.x
mov r1, l0.x
mov r2.x___, l1.z
whileloop
  break_logicalz r2.x
  uav_raw_load_id(0) r3, r0.x
  add r1, r1, r3
  iadd r0.x___, r0.x, l1.y
  iadd r2.x___, r2.x, l0.y_neg(xyzw)
endloop
add r1.xy__, r1.xyxy, r1.zwzw
add r1.x___, r1.x, r1.y
ishl r4.x___, vTidInGrpFlat.x, l0.z
lds_store_id(0) r4.x, r1.x

; The lower half of the threads adds the upper half's sums to its own, until one is left.
mov r5.x___, l1.w
whileloop
  break_logicalz r5.x
  fence_threads_lds
  ult r6.x___, vTidInGrpFlat.x, r5.x
  if_logicalnz r6.x
    imad r7.x___, r5.x, l0.w, r4.x
    lds_load_id(0) r8.x___, r7.x
    add r1.x___, r1.x, r8.x
    lds_store_id(0) r4.x, r1.x
  endif
  ushr r5.x___, r5.x, l0.y
endloop

if_logicalz vTidInGrpFlat.x
  ishl r9.x___, vThreadGrpIdFlat.x, l0.z
  uav_raw_store_id(1) mem.x___, r9.x, r1.x
endif
end
