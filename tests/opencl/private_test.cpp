// Threads whose own memory is more than a driver has room for.
#include "opencl/disguise.h"
#include "platform/thread.h"

namespace ilium::opencl_test {
namespace {

class OpenClPrivateMemory : public Disguised {
 protected:
  /// Each thread leaves its number in the launch in two arrays, and its neighbour's in LDS. After a
  /// barrier it adds all three, and an element that it never wrote.
  static std::string arraysAcrossABarrier(unsigned threads, unsigned elements,
                                          std::array<unsigned, 3> grid) {
    const unsigned total = threads * grid[0] * grid[1] * grid[2];
    return fmt::format(R"(
test arrays across a barrier
kernel
  il_cs_2_0
  dcl_num_thread_per_group {0}
  dcl_raw_uav_id(0)
  dcl_lds_id(0) {1}
  dcl_indexed_temp_array x0[{2}]
  dcl_indexed_temp_array x1[3]
  dcl_literal l0, 4, {2}, 3, 1
  imul r0.x, vAbsTidFlat.x, l0.x
  umod r1.x, r0.x, l0.y
  umod r2.x, vAbsTidFlat.x, l0.z
  imul r3.x, vTidInGrpFlat.x, l0.x
  mov x0[r1.x], vAbsTidFlat.x
  mov x1[r2.x], vAbsTidFlat.x
  ixor r4.x, vAbsTidFlat.x, l0.w
  ixor r5.x, r3.x, l0.x
  lds_store_id(0) r5.x, r4.x
  fence_threads_lds
  lds_load_id(0) r6.x, r3.x
  iadd r6.x, r6.x, x0[r1.x].w
  iadd r6.x, r6.x, x0[r1.x + 1].x
  iadd r6.x, r6.x, x1[r2.x].y
  uav_raw_store_id(0) mem.x, r0.x, r6.x
  end
bind uav0 unsigned_int32_1 {3}
grid {4} {5} {6}
expect uav0 0..{7}:3
)",
                       threads, threads * 4, elements, total, grid[0], grid[1], grid[2],
                       3 * (total - 1));
  }

  static constexpr const char* kPixels = R"(
test pixels with the largest array
kernel
  il_ps_2_0
  dcl_output_generic o0
  dcl_indexed_temp_array x0[8192]
  mov r0.x, vObjIndex0.x
  mov x0[r0.x + 7000], r0.x
  mov o0, x0[r0.x + 7000]
  end
bind o0 unsigned_int32_1 37x11
expect o0 0..406
)";
};

TEST_F(OpenClPrivateMemory, HoldsLargeArraysAcrossABarrier) {
  expectPasses(arraysAcrossABarrier(256, 2052, {2, 1, 1}));
}

TEST_F(OpenClPrivateMemory, HoldsTheLargestArrayOfPixels) { expectPasses(kPixels); }

TEST_F(OpenClPrivateMemory, RunsInBatchesAlongEachAxis) {
  constexpr cl_ulong kGroupBytes = 16 * (2052 + 3) * 16;
  for (const cl_ulong groups : {2, 7, 20}) {
    claims.set(CL_DEVICE_MAX_MEM_ALLOC_SIZE, groups * kGroupBytes);
    expectPasses(arraysAcrossABarrier(16, 2052, {3, 3, 3}));
  }
}

TEST_F(OpenClPrivateMemory, SaysWhenOneGroupsArraysDoNotFit) {
  claims.set(CL_DEVICE_MAX_MEM_ALLOC_SIZE, cl_ulong{1} << 20);
  expectRefused(arraysAcrossABarrier(64, 2052, {1, 1, 1}), "no room for the private arrays");
}

TEST_F(OpenClPrivateMemory, RefusesMoreRegistersThanACpuDriversStackHolds) {
  constexpr unsigned kThreads = 1024;
  if (defaultStackBytes() > 64 << 20) GTEST_SKIP() << "the stack is too large to fill quickly";
  claims.set(CL_DEVICE_TYPE, cl_device_type{CL_DEVICE_TYPE_CPU});
  std::string loads, uses;
  for (uint64_t number = 1; number <= defaultStackBytes() / kThreads / 16; ++number) {
    loads += fmt::format("  mov r{0}, g[vAbsTidFlat.x + {0}]\n", number);
    uses += fmt::format("  imad r0, r0, r0, r{}\n", number);
  }
  expectRefused(fmt::format("test registers\nkernel\n  il_cs_2_0\n  dcl_num_thread_per_group {}\n"
                            "{}  fence_threads_memory\n{}  mov g[vAbsTidFlat.x], r0\n  end\n"
                            "bind g[] unsigned_int32_4 16\n",
                            kThreads, loads, uses),
                "bytes for a group's registers across barriers and loops");
}

}  // namespace
}  // namespace ilium::opencl_test
