static inline float normal(float d) {
  float k = 1 / (abs(d) * 0.2316419f + 1);
  float series =
      k * (k * (k * (k * (k * 1.330274429f - 1.821255978f) + 1.781477937f) - 0.356563782f) +
           0.31938153f);
  float tail = series * (exp(d * d * -0.5f) * 0.39894228f);
  return d > 0 ? 1 - tail : tail;
}

#define PARAMETERS                                                                          \
  const uniform float spots[], const uniform float strikes[], const uniform float years[],  \
      uniform float calls[], uniform float puts[], uniform float rate,                      \
      uniform float volatility, uniform int width

// The lanes of a float4 are independent, so a gang takes its floats in memory order.
task void priceRow(PARAMETERS) {
  uniform float drift = volatility * volatility * 0.5f + rate;
  uniform int first = taskIndex * 4 * width;
  for (uniform int i = first; i < first + 4 * width; i += programCount) {
    float spot = spots[i + programIndex], strike = strikes[i + programIndex];
    float time = years[i + programIndex];
    float deviation = sqrt(time) * volatility;
    float d1 = (drift * time + log(spot / strike)) / deviation;
    float discounted = exp(-rate * time) * strike;
    float call = spot * normal(d1) - discounted * normal(d1 - deviation);
    streaming_store(calls + i, call);
    streaming_store(puts + i, call + (discounted - spot));
  }
  memory_barrier();
}

export void black_scholes(PARAMETERS, uniform int height) {
  launch[height] priceRow(spots, strikes, years, calls, puts, rate, volatility, width);
}
