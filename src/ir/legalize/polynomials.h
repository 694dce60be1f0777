// Written by scripts/fit_polynomials.py. Each p starts with its constant term.
#pragma once

namespace ilium::ir {

// clang-format off
/// 2^x = 1 + x p(x), from 0 to 1. The relative error is 2^-23.5.
constexpr float kExp2Slope[] = {
    0.693151295F,
    0.240164444F,
    0.0557999127F,
    0.00901703071F,
    0.00186713005F,
};
/// log2(1 + x) = x p(x), for 1 + x within sqrt 2 of 1. The absolute error is 2^-24.3.
constexpr float kLog2Slope[] = {
    1.44269478F,
    -0.721357167F,
    0.480939448F,
    -0.360087216F,
    0.286707461F,
    -0.250069022F,
    0.236890391F,
    -0.145744503F,
};
/// sin x = x + x^3 p(x^2), up to 0.79. The relative error is 2^-27.9.
constexpr float kSinTail[] = {
    -0.166666538F,
    0.00833213329F,
    -0.000195114582F,
};
/// cos x = 1 + x^2 p(x^2), up to 0.79. The absolute error is 2^-24.8.
constexpr float kCosTail[] = {
    -0.499998897F,
    0.0416560508F,
    -0.00135944353F,
};
/// atan x = x + x^3 p(x^2), up to 1. The relative error is 2^-23.1.
constexpr float kAtanTail[] = {
    -0.333323926F,
    0.199742138F,
    -0.140413284F,
    0.0996847302F,
    -0.0602031313F,
    0.0247340649F,
    -0.00482253497F,
};
// clang-format on

}  // namespace ilium::ir
