#include "codegen/llvm/gpu/ptx_barriers.h"

#include <fmt/format.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

namespace ilium::codegen {

// All the threads of a group reach every barrier, so the group's can stand for a wavefront's, and
// takes fewer instructions. But it would stall a wavefront that another waits for, and hold each
// in a loop until the slowest is done.
PtxBarriers::PtxBarriers(const ir::Kernel& kernel, const GpuTarget& target, CodeBuilder& builder)
    : target_(target), b(builder), threads_(llvm::alignTo(kernel.groupThreads(), target.warpSize)) {
  // The group's barrier is name 0, which is free for a wavefront if the group has done with it.
  bool hasMetWavefronts = false;
  for (ir::Value statement : kernel.body->regions[0]) {
    bool meetsGroup = false;
    ir::walk(*statement, [&](const ir::Node& node) {
      const bool isWavefronts = node.synchronizes() && node.scope() == ir::Scope::Wavefront;
      usesNames_ |= node.op == ir::Op::Yield || (isWavefronts && node.op == ir::Op::Vote);
      hasMetWavefronts |= isWavefronts;
      meetsGroup |= node.synchronizes() && !isWavefronts;
    });
    if (meetsGroup && hasMetWavefronts) firstName_ = 1;
  }
  usesNames_ &= target.namesEachWavefront(kernel.groupThreads());
}

void PtxBarriers::meet(ir::Scope scope) {
  isNamed(scope) ? meetWavefront(nullptr)
                 : b.CreateIntrinsic(llvm::Intrinsic::nvvm_barrier0, {}, {});
}

llvm::Value* PtxBarriers::vote(ir::Scope scope, llvm::Value* own) {
  own = b.CreateZExt(own, b.getInt32Ty());
  return b.CreateIsNotNull(isNamed(scope)
                               ? meetWavefront(own)
                               : b.CreateIntrinsic(llvm::Intrinsic::nvvm_barrier0_or, {}, own));
}

// A barrier whose name is in a register makes ptxas reserve all 16, and a multiprocessor has
// only 64. So each name is spelled out, unless the blocks are so large that no more than four fit
// anyway.
llvm::Value* PtxBarriers::meetWavefront(llvm::Value* own) {
  const auto barrier = [&](const auto& name, const auto& threads) {
    return own != nullptr ? fmt::format("barrier.red.or.pred p, {}, {}, p; ", name, threads)
                          : fmt::format("barrier.sync {}, {}; ", name, threads);
  };
  std::string text = "{ .reg .pred p, q; .reg .u32 n, t; setp.ne.u32 p, $2, 0; ";
  if (threads_ <= target_.maxThreadsSavingBarriers) {
    for (uint32_t first = 0; first < threads_; first += ir::kWavefrontSize) {
      const uint32_t wavefront = first / ir::kWavefrontSize;
      text += fmt::format("setp.eq.u32 q, $1, {}; @q ", wavefront) +
              barrier(firstName_ + wavefront, std::min(threads_ - first, ir::kWavefrontSize));
    }
  } else {
    text += fmt::format("add.u32 n, $1, {}; mad.lo.s32 t, $1, -64, {}; min.u32 t, t, 64; ",
                        firstName_, threads_) +
            barrier("n", "t");
  }
  text += "selp.u32 $0, 1, 0, p; }";

  llvm::Type* word = b.getInt32Ty();
  llvm::Value* thread = b.CreateIntrinsic(llvm::Intrinsic::nvvm_read_ptx_sreg_tid_x, {}, {});
  llvm::CallInst* call = b.CreateCall(
      llvm::InlineAsm::get(llvm::FunctionType::get(word, {word, word}, false), text,
                           "=r,r,r,~{memory}", true),
      {b.CreateUDiv(thread, b.getInt32(ir::kWavefrontSize)), own != nullptr ? own : b.getInt32(0)});
  call->setConvergent();
  return call;
}

}  // namespace ilium::codegen
