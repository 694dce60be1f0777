// The body of SHA-256, which reads the same in all three languages. The including file defines
// WORD, a 32-bit unsigned type, and ROTR. SHA256_REHASH(m) replaces eight words with their digest.

#define ROUND(a, b, c, d, e, f, g, h, k, t)                                              \
  if ((t) >= 16) {                                                                       \
    WORD far = w[((t) + 1) & 15], near = w[((t) + 14) & 15];                             \
    w[(t) & 15] += w[((t) + 9) & 15] + (ROTR(far, 7) ^ ROTR(far, 18) ^ (far >> 3)) +     \
                   (ROTR(near, 17) ^ ROTR(near, 19) ^ (near >> 10));                     \
  }                                                                                      \
  h += k + w[(t) & 15] + (g ^ (e & (f ^ g))) + (ROTR(e, 6) ^ ROTR(e, 11) ^ ROTR(e, 25)); \
  d += h;                                                                                \
  h += (ROTR(a, 2) ^ ROTR(a, 13) ^ ROTR(a, 22)) + (b ^ ((a ^ b) & (c ^ b)));

#define EIGHT_ROUNDS(t, k0, k1, k2, k3, k4, k5, k6, k7) \
  ROUND(a, b, c, d, e, f, g, h, k0, t + 0)              \
  ROUND(h, a, b, c, d, e, f, g, k1, t + 1)              \
  ROUND(g, h, a, b, c, d, e, f, k2, t + 2)              \
  ROUND(f, g, h, a, b, c, d, e, k3, t + 3)              \
  ROUND(e, f, g, h, a, b, c, d, k4, t + 4)              \
  ROUND(d, e, f, g, h, a, b, c, k5, t + 5)              \
  ROUND(c, d, e, f, g, h, a, b, k6, t + 6)              \
  ROUND(b, c, d, e, f, g, h, a, k7, t + 7)

#define SHA256_REHASH(m)                                                                           \
  {                                                                                                \
    WORD w[16] = {m[0],        m[1], m[2], m[3], m[4], m[5], m[6], m[7],                           \
                  0x80000000u, 0,    0,    0,    0,    0,    0,    256};                           \
    WORD a = 0x6a09e667u, b = 0xbb67ae85u, c = 0x3c6ef372u, d = 0xa54ff53au, e = 0x510e527fu,      \
         f = 0x9b05688cu, g = 0x1f83d9abu, h = 0x5be0cd19u;                                        \
    EIGHT_ROUNDS(0, 0x428a2f98u, 0x71374491u, 0xb5c0fbcfu, 0xe9b5dba5u, 0x3956c25bu, 0x59f111f1u,  \
                 0x923f82a4u, 0xab1c5ed5u)                                                         \
    EIGHT_ROUNDS(8, 0xd807aa98u, 0x12835b01u, 0x243185beu, 0x550c7dc3u, 0x72be5d74u, 0x80deb1feu,  \
                 0x9bdc06a7u, 0xc19bf174u)                                                         \
    EIGHT_ROUNDS(16, 0xe49b69c1u, 0xefbe4786u, 0x0fc19dc6u, 0x240ca1ccu, 0x2de92c6fu, 0x4a7484aau, \
                 0x5cb0a9dcu, 0x76f988dau)                                                         \
    EIGHT_ROUNDS(24, 0x983e5152u, 0xa831c66du, 0xb00327c8u, 0xbf597fc7u, 0xc6e00bf3u, 0xd5a79147u, \
                 0x06ca6351u, 0x14292967u)                                                         \
    EIGHT_ROUNDS(32, 0x27b70a85u, 0x2e1b2138u, 0x4d2c6dfcu, 0x53380d13u, 0x650a7354u, 0x766a0abbu, \
                 0x81c2c92eu, 0x92722c85u)                                                         \
    EIGHT_ROUNDS(40, 0xa2bfe8a1u, 0xa81a664bu, 0xc24b8b70u, 0xc76c51a3u, 0xd192e819u, 0xd6990624u, \
                 0xf40e3585u, 0x106aa070u)                                                         \
    EIGHT_ROUNDS(48, 0x19a4c116u, 0x1e376c08u, 0x2748774cu, 0x34b0bcb5u, 0x391c0cb3u, 0x4ed8aa4au, \
                 0x5b9cca4fu, 0x682e6ff3u)                                                         \
    EIGHT_ROUNDS(56, 0x748f82eeu, 0x78a5636fu, 0x84c87814u, 0x8cc70208u, 0x90befffau, 0xa4506cebu, \
                 0xbef9a3f7u, 0xc67178f2u)                                                         \
    m[0] = a + 0x6a09e667u;                                                                        \
    m[1] = b + 0xbb67ae85u;                                                                        \
    m[2] = c + 0x3c6ef372u;                                                                        \
    m[3] = d + 0xa54ff53au;                                                                        \
    m[4] = e + 0x510e527fu;                                                                        \
    m[5] = f + 0x9b05688cu;                                                                        \
    m[6] = g + 0x1f83d9abu;                                                                        \
    m[7] = h + 0x5be0cd19u;                                                                        \
  }
