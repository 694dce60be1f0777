// A GPU's native functions are as accurate as IL asks. On a CPU the standard ones are vectorised.
#if ON_GPU
#define EXP2 native_exp2
#define LOG2 native_log2
#else
#define EXP2 exp2
#define LOG2 log2
#endif

static inline float4 normal(float4 d) {
  float4 k = 1 / (fabs(d) * 0.2316419f + 1);
  float4 series =
      k * (k * (k * (k * (k * 1.330274429f - 1.821255978f) + 1.781477937f) - 0.356563782f) +
           0.31938153f);
  float4 tail = series * (EXP2(d * d * -0.72134752f) * 0.39894228f);
  return d > 0 ? 1 - tail : tail;
}

kernel void black_scholes(global const float4* restrict spots,
                          global const float4* restrict strikes,
                          global const float4* restrict years, global float4* restrict calls,
                          global float4* restrict puts, float rate, float volatility, int width,
                          int height) {
  size_t i = get_global_id(1) * width + get_global_id(0);
  float4 spot = spots[i], strike = strikes[i], time = years[i];
  float drift = volatility * volatility * 0.5f + rate;
  float4 deviation = sqrt(time) * volatility;
  float4 d1 = (drift * time + LOG2(spot / strike) * 0.69314718f) / deviation;
  float4 discounted = EXP2(rate * -1.44269504f * time) * strike;
  float4 call = spot * normal(d1) - discounted * normal(d1 - deviation);
  calls[i] = call;
  puts[i] = call + (discounted - spot);
}
