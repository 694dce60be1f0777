; A SHA-256 hash chain (FIPS 180-4): each thread hashes its 32 bytes, then the digest, and so on.
;   uav0      the messages, eight big-endian words each
;   uav1      the last digests, likewise
;   cb0[0].x  the length of the chain, an integer
; r0 to r7 hold the state and r10 to r25 the last 16 words of the schedule, all in .x. The
; rounds are unrolled, so that the registers change roles without being moved.

mdef(0)_out(2)_in(10)                       ; a round: (d, h) from (a to h, constant, word)
  dcl_literal l0, 6, 11, 25, 0
  dcl_literal l1, 2, 13, 22, 0
  bitalign r0.xyz_, in4.x, in4.x, l0        ; three rotations at once
  ixor r0.x___, r0.x, r0.y
  ixor r0.x___, r0.x, r0.z
  bfi r1.x___, in4.x, in5.x, in6.x          ; Ch(e, f, g)
  iadd r2.x___, in8.x, in9.x
  iadd r2.x___, r2.x, in7.x
  iadd r2.x___, r2.x, r1.x
  iadd r2.x___, r2.x, r0.x
  bitalign r0.xyz_, in0.x, in0.x, l1
  ixor r0.x___, r0.x, r0.y
  ixor r0.x___, r0.x, r0.z
  ixor r1.x___, in0.x, in1.x
  bfi r1.x___, r1.x, in2.x, in1.x           ; Maj(a, b, c)
  iadd r0.x___, r0.x, r1.x
  iadd out0, in3.x, r2.x
  iadd out1, r2.x, r0.x
mend

mdef(1)_out(1)_in(4)                        ; the next word, from those 16, 15, 7 and 2 back
  dcl_literal l0, 7, 18, 17, 19
  dcl_literal l1, 3, 10, 0, 0
  mov r0.xy__, in1.x
  mov r0.__zw, in3.x
  bitalign r1, r0, r0, l0
  ushr r0.xy__, r0.xzxz, l1
  ixor r0.xy__, r0.xyxy, r1.xzxz
  ixor r0.xy__, r0.xyxy, r1.ywyw
  iadd r2.x___, in0.x, in2.x
  iadd r2.x___, r2.x, r0.x
  iadd out0, r2.x, r0.y
mend

il_cs_2_0
dcl_num_thread_per_group 64
dcl_raw_uav_id(0)
dcl_raw_uav_id(1)
dcl_cb cb0[1]
dcl_literal l0, 0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5    ; the round constants
dcl_literal l1, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5
dcl_literal l2, 0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3
dcl_literal l3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174
dcl_literal l4, 0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc
dcl_literal l5, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da
dcl_literal l6, 0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7
dcl_literal l7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967
dcl_literal l8, 0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13
dcl_literal l9, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85
dcl_literal l10, 0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3
dcl_literal l11, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070
dcl_literal l12, 0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5
dcl_literal l13, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3
dcl_literal l14, 0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208
dcl_literal l15, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2
dcl_literal l16, 0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a    ; the initial state
dcl_literal l17, 0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19
dcl_literal l18, 0x80000000, 0, 256, -1                            ; padding
dcl_literal l19, 0, 16, 32, 0

imad r32, vAbsTidFlat.x, l19.z, l19
uav_raw_load_id(0) r30, r32.x
uav_raw_load_id(0) r31, r32.y
mov r33.x___, cb0[0].x

whileloop
  break_logicalz r33.x
  mov r0, l16.x
  mov r1, l16.y
  mov r2, l16.z
  mov r3, l16.w
  mov r4, l17.x
  mov r5, l17.y
  mov r6, l17.z
  mov r7, l17.w
  mov r10, r30.x
  mov r11, r30.y
  mov r12, r30.z
  mov r13, r30.w
  mov r14, r31.x
  mov r15, r31.y
  mov r16, r31.z
  mov r17, r31.w
  mov r18, l18.x
  mov r19, l18.y
  mov r20, l18.y
  mov r21, l18.y
  mov r22, l18.y
  mov r23, l18.y
  mov r24, l18.y
  mov r25, l18.z

  mcall(0) (r3, r7), (r0, r1, r2, r3, r4, r5, r6, r7, l0.x, r10)
  mcall(0) (r2, r6), (r7, r0, r1, r2, r3, r4, r5, r6, l0.y, r11)
  mcall(0) (r1, r5), (r6, r7, r0, r1, r2, r3, r4, r5, l0.z, r12)
  mcall(0) (r0, r4), (r5, r6, r7, r0, r1, r2, r3, r4, l0.w, r13)
  mcall(0) (r7, r3), (r4, r5, r6, r7, r0, r1, r2, r3, l1.x, r14)
  mcall(0) (r6, r2), (r3, r4, r5, r6, r7, r0, r1, r2, l1.y, r15)
  mcall(0) (r5, r1), (r2, r3, r4, r5, r6, r7, r0, r1, l1.z, r16)
  mcall(0) (r4, r0), (r1, r2, r3, r4, r5, r6, r7, r0, l1.w, r17)
  mcall(0) (r3, r7), (r0, r1, r2, r3, r4, r5, r6, r7, l2.x, r18)
  mcall(0) (r2, r6), (r7, r0, r1, r2, r3, r4, r5, r6, l2.y, r19)
  mcall(0) (r1, r5), (r6, r7, r0, r1, r2, r3, r4, r5, l2.z, r20)
  mcall(0) (r0, r4), (r5, r6, r7, r0, r1, r2, r3, r4, l2.w, r21)
  mcall(0) (r7, r3), (r4, r5, r6, r7, r0, r1, r2, r3, l3.x, r22)
  mcall(0) (r6, r2), (r3, r4, r5, r6, r7, r0, r1, r2, l3.y, r23)
  mcall(0) (r5, r1), (r2, r3, r4, r5, r6, r7, r0, r1, l3.z, r24)
  mcall(0) (r4, r0), (r1, r2, r3, r4, r5, r6, r7, r0, l3.w, r25)

  mcall(1) (r10), (r10, r11, r19, r24)
  mcall(0) (r3, r7), (r0, r1, r2, r3, r4, r5, r6, r7, l4.x, r10)
  mcall(1) (r11), (r11, r12, r20, r25)
  mcall(0) (r2, r6), (r7, r0, r1, r2, r3, r4, r5, r6, l4.y, r11)
  mcall(1) (r12), (r12, r13, r21, r10)
  mcall(0) (r1, r5), (r6, r7, r0, r1, r2, r3, r4, r5, l4.z, r12)
  mcall(1) (r13), (r13, r14, r22, r11)
  mcall(0) (r0, r4), (r5, r6, r7, r0, r1, r2, r3, r4, l4.w, r13)
  mcall(1) (r14), (r14, r15, r23, r12)
  mcall(0) (r7, r3), (r4, r5, r6, r7, r0, r1, r2, r3, l5.x, r14)
  mcall(1) (r15), (r15, r16, r24, r13)
  mcall(0) (r6, r2), (r3, r4, r5, r6, r7, r0, r1, r2, l5.y, r15)
  mcall(1) (r16), (r16, r17, r25, r14)
  mcall(0) (r5, r1), (r2, r3, r4, r5, r6, r7, r0, r1, l5.z, r16)
  mcall(1) (r17), (r17, r18, r10, r15)
  mcall(0) (r4, r0), (r1, r2, r3, r4, r5, r6, r7, r0, l5.w, r17)
  mcall(1) (r18), (r18, r19, r11, r16)
  mcall(0) (r3, r7), (r0, r1, r2, r3, r4, r5, r6, r7, l6.x, r18)
  mcall(1) (r19), (r19, r20, r12, r17)
  mcall(0) (r2, r6), (r7, r0, r1, r2, r3, r4, r5, r6, l6.y, r19)
  mcall(1) (r20), (r20, r21, r13, r18)
  mcall(0) (r1, r5), (r6, r7, r0, r1, r2, r3, r4, r5, l6.z, r20)
  mcall(1) (r21), (r21, r22, r14, r19)
  mcall(0) (r0, r4), (r5, r6, r7, r0, r1, r2, r3, r4, l6.w, r21)
  mcall(1) (r22), (r22, r23, r15, r20)
  mcall(0) (r7, r3), (r4, r5, r6, r7, r0, r1, r2, r3, l7.x, r22)
  mcall(1) (r23), (r23, r24, r16, r21)
  mcall(0) (r6, r2), (r3, r4, r5, r6, r7, r0, r1, r2, l7.y, r23)
  mcall(1) (r24), (r24, r25, r17, r22)
  mcall(0) (r5, r1), (r2, r3, r4, r5, r6, r7, r0, r1, l7.z, r24)
  mcall(1) (r25), (r25, r10, r18, r23)
  mcall(0) (r4, r0), (r1, r2, r3, r4, r5, r6, r7, r0, l7.w, r25)

  mcall(1) (r10), (r10, r11, r19, r24)
  mcall(0) (r3, r7), (r0, r1, r2, r3, r4, r5, r6, r7, l8.x, r10)
  mcall(1) (r11), (r11, r12, r20, r25)
  mcall(0) (r2, r6), (r7, r0, r1, r2, r3, r4, r5, r6, l8.y, r11)
  mcall(1) (r12), (r12, r13, r21, r10)
  mcall(0) (r1, r5), (r6, r7, r0, r1, r2, r3, r4, r5, l8.z, r12)
  mcall(1) (r13), (r13, r14, r22, r11)
  mcall(0) (r0, r4), (r5, r6, r7, r0, r1, r2, r3, r4, l8.w, r13)
  mcall(1) (r14), (r14, r15, r23, r12)
  mcall(0) (r7, r3), (r4, r5, r6, r7, r0, r1, r2, r3, l9.x, r14)
  mcall(1) (r15), (r15, r16, r24, r13)
  mcall(0) (r6, r2), (r3, r4, r5, r6, r7, r0, r1, r2, l9.y, r15)
  mcall(1) (r16), (r16, r17, r25, r14)
  mcall(0) (r5, r1), (r2, r3, r4, r5, r6, r7, r0, r1, l9.z, r16)
  mcall(1) (r17), (r17, r18, r10, r15)
  mcall(0) (r4, r0), (r1, r2, r3, r4, r5, r6, r7, r0, l9.w, r17)
  mcall(1) (r18), (r18, r19, r11, r16)
  mcall(0) (r3, r7), (r0, r1, r2, r3, r4, r5, r6, r7, l10.x, r18)
  mcall(1) (r19), (r19, r20, r12, r17)
  mcall(0) (r2, r6), (r7, r0, r1, r2, r3, r4, r5, r6, l10.y, r19)
  mcall(1) (r20), (r20, r21, r13, r18)
  mcall(0) (r1, r5), (r6, r7, r0, r1, r2, r3, r4, r5, l10.z, r20)
  mcall(1) (r21), (r21, r22, r14, r19)
  mcall(0) (r0, r4), (r5, r6, r7, r0, r1, r2, r3, r4, l10.w, r21)
  mcall(1) (r22), (r22, r23, r15, r20)
  mcall(0) (r7, r3), (r4, r5, r6, r7, r0, r1, r2, r3, l11.x, r22)
  mcall(1) (r23), (r23, r24, r16, r21)
  mcall(0) (r6, r2), (r3, r4, r5, r6, r7, r0, r1, r2, l11.y, r23)
  mcall(1) (r24), (r24, r25, r17, r22)
  mcall(0) (r5, r1), (r2, r3, r4, r5, r6, r7, r0, r1, l11.z, r24)
  mcall(1) (r25), (r25, r10, r18, r23)
  mcall(0) (r4, r0), (r1, r2, r3, r4, r5, r6, r7, r0, l11.w, r25)

  mcall(1) (r10), (r10, r11, r19, r24)
  mcall(0) (r3, r7), (r0, r1, r2, r3, r4, r5, r6, r7, l12.x, r10)
  mcall(1) (r11), (r11, r12, r20, r25)
  mcall(0) (r2, r6), (r7, r0, r1, r2, r3, r4, r5, r6, l12.y, r11)
  mcall(1) (r12), (r12, r13, r21, r10)
  mcall(0) (r1, r5), (r6, r7, r0, r1, r2, r3, r4, r5, l12.z, r12)
  mcall(1) (r13), (r13, r14, r22, r11)
  mcall(0) (r0, r4), (r5, r6, r7, r0, r1, r2, r3, r4, l12.w, r13)
  mcall(1) (r14), (r14, r15, r23, r12)
  mcall(0) (r7, r3), (r4, r5, r6, r7, r0, r1, r2, r3, l13.x, r14)
  mcall(1) (r15), (r15, r16, r24, r13)
  mcall(0) (r6, r2), (r3, r4, r5, r6, r7, r0, r1, r2, l13.y, r15)
  mcall(1) (r16), (r16, r17, r25, r14)
  mcall(0) (r5, r1), (r2, r3, r4, r5, r6, r7, r0, r1, l13.z, r16)
  mcall(1) (r17), (r17, r18, r10, r15)
  mcall(0) (r4, r0), (r1, r2, r3, r4, r5, r6, r7, r0, l13.w, r17)
  mcall(1) (r18), (r18, r19, r11, r16)
  mcall(0) (r3, r7), (r0, r1, r2, r3, r4, r5, r6, r7, l14.x, r18)
  mcall(1) (r19), (r19, r20, r12, r17)
  mcall(0) (r2, r6), (r7, r0, r1, r2, r3, r4, r5, r6, l14.y, r19)
  mcall(1) (r20), (r20, r21, r13, r18)
  mcall(0) (r1, r5), (r6, r7, r0, r1, r2, r3, r4, r5, l14.z, r20)
  mcall(1) (r21), (r21, r22, r14, r19)
  mcall(0) (r0, r4), (r5, r6, r7, r0, r1, r2, r3, r4, l14.w, r21)
  mcall(1) (r22), (r22, r23, r15, r20)
  mcall(0) (r7, r3), (r4, r5, r6, r7, r0, r1, r2, r3, l15.x, r22)
  mcall(1) (r23), (r23, r24, r16, r21)
  mcall(0) (r6, r2), (r3, r4, r5, r6, r7, r0, r1, r2, l15.y, r23)
  mcall(1) (r24), (r24, r25, r17, r22)
  mcall(0) (r5, r1), (r2, r3, r4, r5, r6, r7, r0, r1, l15.z, r24)
  mcall(1) (r25), (r25, r10, r18, r23)
  mcall(0) (r4, r0), (r1, r2, r3, r4, r5, r6, r7, r0, l15.w, r25)

  iadd r30.x___, r0.x, l16
  iadd r30._y__, r1.x, l16
  iadd r30.__z_, r2.x, l16
  iadd r30.___w, r3.x, l16
  iadd r31.x___, r4.x, l17
  iadd r31._y__, r5.x, l17
  iadd r31.__z_, r6.x, l17
  iadd r31.___w, r7.x, l17
  iadd r33.x___, r33.x, l18.w
endloop

uav_raw_store_id(1) mem, r32.x, r30
uav_raw_store_id(1) mem, r32.y, r31
end
