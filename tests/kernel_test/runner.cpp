#include "kernel_test/runner.h"

#include <algorithm>
#include <list>

#include "devices/reference/comparison.h"
#include "kernel_test/guarded_memory.h"
#include "runtime/context.h"

namespace ilium::kernel_test {
namespace {

void launch(const TestCase& test, runtime::Context& context, const runtime::Module& module) {
  if (module.program().parsed().kind == il::KernelKind::Compute) {
    context.launch(module, runtime::Grid{test.size.value_or(il::Extent{1, 1, 1}), test.groupSize});
    return;
  }
  const runtime::Shape shape =
      test.size ? runtime::Shape{(*test.size)[0], (*test.size)[1]} : test.buffer("o0").shape;
  context.launch(module, runtime::Domain{test.origin[0], test.origin[1], shape.width, shape.height,
                                         test.corners});
}

Outcome runWithMarks(const TestCase& test, const std::shared_ptr<devices::Device>& backend,
                     const devices::reference::ResultMarks* marks) {
  // The memory that a device owns belongs to this object, so each test gets its own.
  const auto device = std::make_shared<runtime::Device>(backend);
  std::list<GuardedMemory> guarded;
  const auto allocate = [&](const runtime::Shape& shape) {
    if (backend->info().name != "cpu") return runtime::Resource::local(*device, shape);
    return runtime::Resource::wrapHost(*device, guarded.emplace_back(shape.bytes()).data(), shape);
  };
  runtime::Module module(runtime::Program::compile(test.kernel, "kernel", test.math));
  std::vector<std::shared_ptr<runtime::Resource>> resources;
  for (const Buffer& buffer : test.buffers) {
    const auto& resource = resources.emplace_back(allocate(buffer.shape));
    std::ranges::copy(buffer.contents, runtime::Mapping(*resource).bytes().begin());
    for (const std::string& name : buffer.names) module.bind(name, resource);
  }
  for (const auto& [number, sampler] : test.samplers) module.setSampler(number, sampler);

  runtime::Context context(device);
  for (unsigned n = 0; n < test.launches; ++n) launch(test, context, module);
  context.finish();
  if (!std::ranges::all_of(guarded, &GuardedMemory::isIntact)) {
    fail(ErrorKind::Internal, "the kernel wrote outside its bindings");
  }

  Outcome outcome;
  for (size_t n = 0; n < resources.size(); ++n) {
    const std::string& name = test.buffers[n].names[0];
    const runtime::Mapping mapping(*resources[n], runtime::MapAccess::Read);
    outcome.contents[name].assign(mapping.bytes().begin(), mapping.bytes().end());
    if (marks != nullptr) outcome.marks[name] = marksOf(mapping.bytes(), *marks);
  }
  return outcome;
}

}  // namespace

Outcome run(const TestCase& test, const std::shared_ptr<devices::Device>& device) {
  return runWithMarks(test, device, nullptr);
}

Outcome runOnReference(const TestCase& test, unsigned simdCount) {
  std::vector<devices::reference::Finding> findings;
  const devices::reference::Options options = {
      .onFinding = [&](const devices::reference::Finding& found) { findings.push_back(found); },
      .marks = std::make_shared<devices::reference::ResultMarks>(),
      .simdCount = simdCount};
  Outcome outcome = runWithMarks(test, devices::makeReferenceDevice(options), options.marks.get());
  outcome.findings = std::move(findings);
  return outcome;
}

}  // namespace ilium::kernel_test
