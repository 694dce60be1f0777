; 1,024-point Fourier transforms, one for each group of 256 threads: five radix-4 Stockham passes,
; with the points exchanged through LDS in between.
;   i0          the 1,024 roots exp(-2 pi i n / 1024), float2
;   uav0, uav1  the real and the imaginary parts of the signals
;   uav2, uav3  those of the spectra
; Component m of r0 and r1 holds the real and imaginary part of a thread's point m.

mdef(0)_out(1)_in(2)                        ; out0.xy = the complex product of in0.xy and in1.xy
  mul r0.xy__, in0.yyyy, in1.yxyx
  mad out0.xy__, in0.xxxx, in1.xyxy, r0.xyxy_neg(x)
mend

il_cs_2_0
dcl_num_thread_per_group 256
dcl_resource_id(0)_type(buffer)_fmtx(float)_fmty(float)_fmtz(float)_fmtw(float)
dcl_raw_uav_id(0)
dcl_raw_uav_id(1)
dcl_raw_uav_id(2)
dcl_raw_uav_id(3)
dcl_lds_id(0) 4096
dcl_lds_id(1) 4096
dcl_literal l0, 0, 1, 2, 3
dcl_literal l1, 0, 1024, 2048, 3072         ; a thread's points lie 256 floats apart
dcl_literal l2, 4096, 256, -1, 4

imad r2, vTidInGrpFlat.x, l2.w, l1          ; the addresses of its points in LDS
imad r3, vThreadGrpIdFlat.x, l2.x, r2       ; and in the UAVs
uav_raw_load_id(0) r4.x___, r3.x
mov r0.x___, r4.x
uav_raw_load_id(1) r4.x___, r3.x
mov r1.x___, r4.x
uav_raw_load_id(0) r4.x___, r3.y
mov r0._y__, r4.x
uav_raw_load_id(1) r4.x___, r3.y
mov r1._y__, r4.x
uav_raw_load_id(0) r4.x___, r3.z
mov r0.__z_, r4.x
uav_raw_load_id(1) r4.x___, r3.z
mov r1.__z_, r4.x
uav_raw_load_id(0) r4.x___, r3.w
mov r0.___w, r4.x
uav_raw_load_id(1) r4.x___, r3.w
mov r1.___w, r4.x

mov r5.x___, l0.y                           ; the length of the transforms done so far
mov r5._y__, l2.y                           ; 256 / that
whileloop
  iadd r6.x___, r5.x, l2.z
  iand r6.x___, r6.x, vTidInGrpFlat.x       ; the thread's place in such a transform
  imul r7, r6.x, r5.y
  imul r7, r7, l0

  mov r10.x___, r0.x                        ; r10 to r13: the points, each turned by its root
  mov r10._y__, r1.x
  mov r11.x___, r0.y
  mov r11._y__, r1.y
  load_resource(0) r8, r7.y000
  mcall(0) (r11), (r11, r8)
  mov r12.x___, r0.z
  mov r12._y__, r1.z
  load_resource(0) r8, r7.z000
  mcall(0) (r12), (r12, r8)
  mov r13.x___, r0.w
  mov r13._y__, r1.w
  load_resource(0) r8, r7.w000
  mcall(0) (r13), (r13, r8)

  add r14, r10.xyxy, r12.xyxy_neg(zw)       ; the four-point transform
  add r15, r11.xyxy, r13.xyxy_neg(zw)
  add r0, r14.xzxz, r15.xwxw_neg(zw)
  add r1, r14.ywyw, r15.yzyz_neg(yz)

  ieq r9.x___, r5.x, l2.y
  break_logicalnz r9.x

  iadd r9.x___, vTidInGrpFlat.x, r6.x_neg(xyzw)
  imad r9.x___, r9.x, l2.w, r6.x
  imad r9, r5.x, l0, r9.x
  ishl r9, r9, l0.z
  lds_store_id(0) r9.x, r0.x
  lds_store_id(1) r9.x, r1.x
  lds_store_id(0) r9.y, r0.y
  lds_store_id(1) r9.y, r1.y
  lds_store_id(0) r9.z, r0.z
  lds_store_id(1) r9.z, r1.z
  lds_store_id(0) r9.w, r0.w
  lds_store_id(1) r9.w, r1.w
  fence_threads_lds
  lds_load_id(0) r4.x___, r2.x
  mov r0.x___, r4.x
  lds_load_id(1) r4.x___, r2.x
  mov r1.x___, r4.x
  lds_load_id(0) r4.x___, r2.y
  mov r0._y__, r4.x
  lds_load_id(1) r4.x___, r2.y
  mov r1._y__, r4.x
  lds_load_id(0) r4.x___, r2.z
  mov r0.__z_, r4.x
  lds_load_id(1) r4.x___, r2.z
  mov r1.__z_, r4.x
  lds_load_id(0) r4.x___, r2.w
  mov r0.___w, r4.x
  lds_load_id(1) r4.x___, r2.w
  mov r1.___w, r4.x
  fence_threads_lds
  ishl r5.x___, r5.x, l0.z
  ushr r5._y__, r5.y, l0.z
endloop

uav_raw_store_id(2) mem.x___, r3.x, r0.x
uav_raw_store_id(3) mem.x___, r3.x, r1.x
uav_raw_store_id(2) mem.x___, r3.y, r0.y
uav_raw_store_id(3) mem.x___, r3.y, r1.y
uav_raw_store_id(2) mem.x___, r3.z, r0.z
uav_raw_store_id(3) mem.x___, r3.z, r1.z
uav_raw_store_id(2) mem.x___, r3.w, r0.w
uav_raw_store_id(3) mem.x___, r3.w, r1.w
end
