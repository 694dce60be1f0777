#include "inspect/device_limits.h"

#include <cmath>
#include "compiler/cache/store.h"
#include "devices/line_samples.h"
#include "inspect/session.h"
#include "platform/fork.h"
#include "support/text.h"

namespace ilium::inspect {
namespace {

constexpr uint32_t kProbeGroupThreads = 256;

constexpr std::string_view kCopyKernel = R"(il_cs_2_0
dcl_num_thread_per_group 256
dcl_raw_uav_id(0)
dcl_raw_uav_id(1)
dcl_literal l0, 4, 0, 0, 0
ishl r0.x___, vAbsTidFlat.x, l0.x
uav_raw_load_id(0) r1, r0.x
uav_raw_store_id(1) mem, r0.x, r1
end)";

/// Repeats some arithmetic cb0[0].x times. The rest of cb0 is zeros, which no compiler can know.
constexpr std::string_view kArithmeticKernel = R"(il_cs_2_0
dcl_num_thread_per_group 256
dcl_cb cb0[5]
dcl_literal l0, -1, 0, 0, 0
iadd r0, vAbsTidFlat.x, cb0[1]
iadd r1, vAbsTidFlat.x, cb0[2]
iadd r2, vAbsTidFlat.x, cb0[3]
mov r9.x___, cb0[0].x
whileloop
break_logicalz r9.x
{0}{0}{0}{0}
iadd r9.x___, r9.x, l0.x
endloop
ixor r0, r0, r1
ixor g[vAbsTidFlat.x], r0, r2
end)";

/// Independent chains, enough to hide their latency. It gives its operations too.
std::pair<std::string, unsigned> stepOf(Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::Integer)
    return {"iadd r0, r0, r1\nixor r1, r1, r2\niadd r2, r2, r0\n", 12};
  std::string text;
  for (unsigned chain = 0; chain < 3; ++chain) {
    text += arithmetic == Arithmetic::Float
                ? fmt::format("mad_ieee r{0}, r{0}, cb0[4].x, cb0[4].y\n", chain)
                : fmt::format(
                      "dmad r{0}.xy__, r{0}.xyxy, cb0[4].xyxy, cb0[4].zwzw\n"
                      "dmad r{0}.__zw, r{0}.zwzw, cb0[4].xyxy, cb0[4].zwzw\n",
                      chain);
  }
  return {text, arithmetic == Arithmetic::Float ? 24 : 12};
}

double bestSeconds(runtime::Context& context, const runtime::Module& module, uint64_t groups,
                   unsigned runs) {
  context.sampleInto(std::make_shared<devices::LineSamples>());  // So that nothing tunes it.
  std::chrono::duration<double> best(HUGE_VAL);
  for (unsigned run = 0; run < runs; ++run) {
    const auto start = std::chrono::steady_clock::now();
    context.wait(context.launch(module, runtime::Grid{{static_cast<uint32_t>(groups), 1, 1}}));
    best = std::min<decltype(best)>(best, std::chrono::steady_clock::now() - start);
  }
  return best.count();
}

double measureBandwidth(const std::shared_ptr<runtime::Device>& device) {
  constexpr uint64_t kMebibyte = 1 << 20;
  // Each way, more than any CPU's caches have for so many cores.
  const uint64_t wanted = device->info().discrete
                              ? 1024 * kMebibyte
                              : std::clamp(16 * device->info().simdCount, 32U, 512U) * kMebibyte;
  constexpr uint64_t kGroupBytes = uint64_t{16} * kProbeGroupThreads;
  const uint64_t groups =
      std::min(wanted, device->backend()->freeMemoryBytes() / 8) / kGroupBytes + 1;
  auto from = newBytes(*device, groups * kGroupBytes), to = newBytes(*device, groups * kGroupBytes);
  runtime::Module module(runtime::Program::compile(kCopyKernel, "copy", MathMode::Fast));
  runtime::Context context(device);
  double seconds = 0;
  // The first run gives the later ones' source its pages.
  for (const unsigned runs : {1, 4}) {
    std::swap(from, to);
    module.bind("uav0", from);
    module.bind("uav1", to);
    seconds = bestSeconds(context, module, groups, runs);
  }
  return static_cast<double>(2 * groups * kGroupBytes) / seconds;
}

double measureArithmetic(const std::shared_ptr<runtime::Device>& device, Arithmetic arithmetic) {
  constexpr double kEnoughSeconds = 0.002;
  const auto [step, operations] = stepOf(arithmetic);
  runtime::Module module(runtime::Program::compile(fmt::format(kArithmeticKernel, step),
                                                   "arithmetic", MathMode::Fast));
  const uint64_t groups = uint64_t{32} * device->info().simdCount;
  const auto constants = newBytes(*device, 80);
  module.bind("cb0", constants);
  module.bind("g[]", newBytes(*device, 16 * groups * kProbeGroupThreads));
  runtime::Context context(device);
  for (uint32_t iterations = 64;; iterations *= 2) {
    runtime::Mapping(*constants).as<uint32_t>()[0] = iterations;
    const double seconds = bestSeconds(context, module, groups, 6);
    if (seconds >= kEnoughSeconds || iterations == 1 << 20)
      return 4.0 * operations * iterations * static_cast<double>(groups * kProbeGroupThreads) /
             seconds;
  }
}

double remembered(const runtime::Device& device, std::string_view figure,
                  const std::function<double()>& measure) {
  const auto hour = std::chrono::system_clock::now().time_since_epoch() / std::chrono::hours(1);
  const std::hash<std::string> hash;
  const std::string key =
      fmt::format("{:016x}{:016x}", hash(device.info().name + device.info().description),
                  hash(fmt::format("{} {}", figure, hour)));
  struct Known {
    std::mutex mutex;
    std::map<std::string, double> figures;
  };
  static PerProcess<Known> perProcess;
  Known& known = perProcess.get();
  const std::lock_guard lock(known.mutex);
  double& value = known.figures[key];
  if (value > 0) return value;

  const compiler::cache::Store store(Configuration::fromEnvironment());
  if (!store.whyUnused())
    ignoringFailure([&] { value = parseWhole<double>(store.load(key).value_or("")).value_or(0); });
  if (value > 0) return value;
  value = measure();
  if (!store.whyUnused()) ignoringFailure([&] { store.save(key, fmt::to_string(value)); });
  return value;
}

}  // namespace

DeviceLimits limitsOf(const std::shared_ptr<runtime::Device>& device, Arithmetic arithmetic) {
  return {remembered(*device, "bandwidth", [&] { return measureBandwidth(device); }),
          remembered(*device, std::to_string(static_cast<int>(arithmetic)),
                     [&] { return measureArithmetic(device, arithmetic); })};
}

}  // namespace ilium::inspect
