// Lane m of `re` and `im` is a work-item's point m.
typedef struct {
  float4 re, im;
} Points;

static inline float2 turn(float re, float im, float2 root) {
  return (float2)(re * root.x - im * root.y, re * root.y + im * root.x);
}

static inline Points butterfly(global const float2* restrict roots, Points p, int length) {
  int step = (get_local_id(0) & (length - 1)) * (256 / length);
  float2 p0 = (float2)(p.re.x, p.im.x), p1 = turn(p.re.y, p.im.y, roots[step]);
  float2 p2 = turn(p.re.z, p.im.z, roots[2 * step]), p3 = turn(p.re.w, p.im.w, roots[3 * step]);
  float aRe = p0.x + p2.x, aIm = p0.y + p2.y, bRe = p0.x - p2.x, bIm = p0.y - p2.y;
  float cRe = p1.x + p3.x, cIm = p1.y + p3.y, dRe = p1.x - p3.x, dIm = p1.y - p3.y;
  p.re = (float4)(aRe + cRe, bRe + dIm, aRe - cRe, bRe - dIm);
  p.im = (float4)(aIm + cIm, bIm - dRe, aIm - cIm, bIm + dRe);
  return p;
}

#define LOAD(from) (float4)((from)[0], (from)[256], (from)[512], (from)[768])
#define STORE(to, stride, v) \
  (to)[0] = v.x, (to)[stride] = v.y, (to)[2 * (stride)] = v.z, (to)[3 * (stride)] = v.w

// Passes alternate between two buffers, which saves a barrier. With one buffer, PoCL 7.1 gives
// wrong results.
#define PASS(length, buffer)                                                \
  p = butterfly(roots, p, length);                                          \
  STORE(sharedRe[buffer] + 4 * id - 3 * (id & (length - 1)), length, p.re); \
  STORE(sharedIm[buffer] + 4 * id - 3 * (id & (length - 1)), length, p.im); \
  barrier(CLK_LOCAL_MEM_FENCE);                                             \
  p.re = LOAD(sharedRe[buffer] + id);                                       \
  p.im = LOAD(sharedIm[buffer] + id)

__attribute__((reqd_work_group_size(256, 1, 1))) kernel void fft(
    global const float2* restrict roots, global const float* restrict signalRe,
    global const float* restrict signalIm, global float* restrict spectrumRe,
    global float* restrict spectrumIm, int width, int height) {
  local float sharedRe[2][1024], sharedIm[2][1024];
  size_t id = get_local_id(0), first = get_group_id(0) * 1024 + id;
  Points p = {LOAD(signalRe + first), LOAD(signalIm + first)};
  PASS(1, 0);
  PASS(4, 1);
  PASS(16, 0);
  PASS(64, 1);
  p = butterfly(roots, p, 256);
  STORE(spectrumRe + first, 256, p.re);
  STORE(spectrumIm + first, 256, p.im);
}
