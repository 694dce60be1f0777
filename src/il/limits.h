// What a kernel may ask for. docs/limits.md lists these; the parser refuses a kernel beyond them.
#pragma once

#include <cstdint>

namespace ilium::il {

constexpr uint32_t kMaxSourceBytes = 32U << 20;
/// As written, and also once macros are expanded and every call is replaced by its function.
constexpr uint32_t kMaxInstructions = 250'000;
/// Blocks and calls, counted together along any path from main.
constexpr uint32_t kMaxNesting = 128;
constexpr uint32_t kMaxCallDepth = 32;
constexpr uint32_t kMaxMacroDepth = 32;
constexpr uint32_t kMaxMacroOperands = 255;
constexpr uint32_t kMaxFunctions = 16'384;
constexpr uint32_t kMaxLiterals = 250'000;

/// The numbers of r# lie below this, including those that macros add after the highest written.
constexpr uint32_t kMaxTemporaries = 1U << 20;
/// Over all x# and private UAVs together, in elements of 16 bytes.
constexpr uint32_t kMaxIndexedElements = 8192;
constexpr uint32_t kMaxConstantBuffers = 16;
constexpr uint32_t kMaxConstantElements = 4096;
constexpr uint32_t kMaxInputs = 8;
constexpr uint32_t kMaxOutputs = 8;
/// The ids of resources, UAVs, SRVs, LDS and GDS each lie below this.
constexpr uint32_t kMaxIds = 256;
constexpr uint32_t kMaxStrideBytes = 1U << 20;

constexpr uint32_t kMaxGroupThreads = 1024;
constexpr uint32_t kMaxLdsBytes = 32768;
constexpr uint32_t kMaxLdsWordsPerThread = 64;

/// The parser gives up after this many errors, and drops warnings after this many warnings.
constexpr uint32_t kMaxDiagnostics = 100;

}  // namespace ilium::il
