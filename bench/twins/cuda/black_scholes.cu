#include "common.cuh"

__device__ inline float normal(float d) {
  float k = 1 / (fabsf(d) * 0.2316419f + 1);
  float series =
      k * (k * (k * (k * (k * 1.330274429f - 1.821255978f) + 1.781477937f) - 0.356563782f) +
           0.31938153f);
  float tail = series * (exp2f(d * d * -0.72134752f) * 0.39894228f);
  return d > 0 ? 1 - tail : tail;
}

__device__ inline void price(float spot, float strike, float time, float rate, float volatility,
                             float& call, float& put) {
  float drift = volatility * volatility * 0.5f + rate;
  float deviation = sqrtf(time) * volatility;
  float d1 = (drift * time + __log2f(spot / strike) * 0.69314718f) / deviation;
  float discounted = exp2f(rate * -1.44269504f * time) * strike;
  call = spot * normal(d1) - discounted * normal(d1 - deviation);
  put = call + (discounted - spot);
}

KERNEL black_scholes(const float4* __restrict__ spots, const float4* __restrict__ strikes,
                     const float4* __restrict__ years, float4* __restrict__ calls,
                     float4* __restrict__ puts, float rate, float volatility, int width,
                     int height) {
  int i = row() * width + column();
  float4 spot = spots[i], strike = strikes[i], time = years[i], call, put;
  price(spot.x, strike.x, time.x, rate, volatility, call.x, put.x);
  price(spot.y, strike.y, time.y, rate, volatility, call.y, put.y);
  price(spot.z, strike.z, time.z, rate, volatility, call.z, put.z);
  price(spot.w, strike.w, time.w, rate, volatility, call.w, put.w);
  calls[i] = call;
  puts[i] = put;
}
