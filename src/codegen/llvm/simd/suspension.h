#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <cstdint>
#include <optional>

namespace llvm {
class BasicBlock;
class Value;
}  // namespace llvm

namespace ilium::codegen {

/// Values kept across barriers, counted at each barrier.
constexpr size_t kMaxReloads = 500'000;

/// A barrier: `suspend` holds only a branch to `resume`, whose sole predecessor it is.
struct Suspension {
  llvm::BasicBlock* suspend;
  llvm::BasicBlock* resume;
};

/// Cuts a function at its barriers, keeping only live values across each.
///
/// `start` is the first block of a thread. `reconnect` must send each `suspend` away and give each
/// `resume` a way in that passes neither `start` nor the end of any block after it. Values go to
/// `frame`, from byte `frameBytes` on; the result is the frame's new size, or none past
/// kMaxReloads.
std::optional<uint32_t> suspendAtBarriers(llvm::BasicBlock* start,
                                          llvm::ArrayRef<Suspension> barriers, llvm::Value* frame,
                                          uint32_t frameBytes,
                                          llvm::function_ref<void()> reconnect);

}  // namespace ilium::codegen
