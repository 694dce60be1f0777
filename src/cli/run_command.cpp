#include <algorithm>
#include <chrono>

#include "cli/array_table.h"
#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/run_report.h"
#include "cli/terminal.h"

namespace ilium::cli {
namespace {

using namespace std::chrono_literals;

std::shared_ptr<runtime::Device> openDevice(const RunOptions& options, Inspector& inspector) {
  if (options.check || options.trace) return inspector.openDevice();
  return options.device ? runtime::Device::open(*options.device) : runtime::Device::openDefault();
}

/// Returns the seconds that it took. A terminal shows them passing, once there are enough.
double launchAndWait(runtime::Context& context, const runtime::Module& module,
                     const LaunchShape& shape) {
  const auto start = std::chrono::steady_clock::now();
  const auto elapsed = [&] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  const runtime::Event event = shape.launch(context, module);
  while (!context.wait(event, 1s)) {
    if (!isTerminal(stderr)) continue;
    // The cursor goes back, so that whatever is printed next replaces this.
    fmt::print(stderr, "Running for {:.0f} s\r", elapsed());
  }
  const double seconds = elapsed();
  if (seconds >= 1 && isTerminal(stderr)) fmt::print(stderr, "{:24}\r", "");
  return seconds;
}

Timing timeRuns(runtime::Context& context, const runtime::Module& module, const RunReport& report) {
  Timing timing = {.runs = report.options.timedRuns};
  std::vector<double> times(timing.runs);
  for (double& seconds : times) seconds = launchAndWait(context, module, report.shape);
  std::ranges::sort(times);
  timing.medianSeconds = (times[times.size() / 2] + times[(times.size() - 1) / 2]) / 2;
  for (const Binding& binding : report.bindings) {
    timing.bytes +=
        binding.array.layout.bytes() * (int{binding.slot.read} + int{binding.slot.written});
  }
  return timing;
}

/// Gives each array that is to be printed a copy of its own, which later launches leave alone.
void keepPrintedResults(runtime::Context& context, std::span<Binding> bindings) {
  for (Binding& binding : bindings) {
    if (!binding.slot.written || binding.file) continue;
    auto copy = runtime::Resource::local(*context.device(), binding.array.resource->shape());
    context.wait(context.copy(*binding.array.resource, *copy));
    binding.array.resource = std::move(copy);
  }
}

std::string showSeconds(double seconds) {
  if (seconds >= 0.9995) return fmt::format("{:.2f} s", seconds);
  return seconds >= 0.9995e-3 ? fmt::format("{:.3g} ms", seconds * 1e3)
                              : fmt::format("{:.3g} us", seconds * 1e6);
}

void printReport(const RunReport& report) {
  fmt::print("{}: {} on {} in {}, compiling included\n", report.options.kernel,
             report.shape.describe(), report.device, showSeconds(report.firstSeconds));
  if (const auto& timing = report.timing) {
    fmt::print("Median of {} more: {}, {:.1f} GB/s\n", timing->runs,
               showSeconds(timing->medianSeconds), timing->gigabytesPerSecond());
  }
  if (report.options.check) fmt::print("{}\n", styled(stdout, Style::Green, "No findings"));
  for (const Binding& binding : report.bindings) {
    if (!binding.slot.written) continue;
    const Layout& layout = binding.array.layout;
    fmt::print("{}: {} x {} of {}{}{}\n", styled(stdout, Style::Bold, binding.slot.name()),
               layout.size.width, layout.size.height, layout.type.name(),
               binding.file ? " in " : "", binding.path);
    if (!binding.file) printTable(binding.array);
  }
}

}  // namespace

int runKernel(const RunOptions& options) {
  const MathMode math = Configuration::fromEnvironment().with(Setting::Math, options.math).math();
  std::string text;
  const auto program = std::make_shared<runtime::Program>(loadKernel(options.kernel, &text), math);
  LaunchShape shape(program->parsed(), options);
  Inspector inspector(options, text);
  const std::shared_ptr<runtime::Device> device = openDevice(options, inspector);
  std::vector<Binding> bindings = bindArrays(*program, *device, options, shape.threads());
  shape.cover(bindings);
  if (const auto& traced = inspector.tracedThread(); traced && !shape.contains(*traced)) {
    fail(ErrorKind::InvalidArgument, "--trace {}: there is no such thread in {}", *options.trace,
         shape.describe());
  }

  runtime::Module module(program);
  for (const Binding& binding : bindings) module.bind(binding.slot.name(), binding.array.resource);
  runtime::Context context(device);
  RunReport report = {options, shape, inspector, bindings, device->info().name};
  report.firstSeconds = launchAndWait(context, module, shape);

  if (const size_t findings = inspector.findings().size(); findings > 0) {
    if (options.json) printJson(report);
    printError(counted(findings, "finding") + "; no output was written");
    return kFailed;
  }

  // No file is replaced until all have been written.
  for (const Binding& binding : bindings) {
    if (binding.file) saveArray(binding.array, binding.fileKind, *binding.file);
  }
  if (options.timedRuns > 0) {
    keepPrintedResults(context, bindings);
    report.timing = timeRuns(context, module, report);
  }
  for (const Binding& binding : bindings) {
    if (binding.file) binding.file->commit();
  }

  if (options.json) {
    printJson(report);
  } else {
    printReport(report);
  }
  return 0;
}

}  // namespace ilium::cli
