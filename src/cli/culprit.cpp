#include "cli/culprit.h"

#include <fmt/ranges.h>

#include "cli/inspector.h"
#include "cli/terminal.h"
#include "inspect/last_writer.h"
#include "inspect/trace.h"
#include "inspect/units.h"

namespace ilium::cli {

CulpritFinder::CulpritFinder(const inspect::Session& session)
    : session_(session), keeper_(runtime::Device::open("reference")) {
  for (const runtime::Job& job : session.jobs) copies_.emplace_back(job, session.context, *keeper_);
}

std::optional<il::Extent> CulpritFinder::writerOf(const binding::Call& call,
                                                  const binding::Operand& operand, uint64_t index,
                                                  const LaunchShape& shape) const {
  const uint64_t element = index / operand.layout.channels, width = operand.layout.size.width;
  inspect::Place place = {.element = {element % width, element / width}};
  if (operand.slot().kind == il::SlotKind::Output) {
    const il::Extent pixel = {static_cast<uint32_t>(place.element[0]),
                              static_cast<uint32_t>(place.element[1]), 0};
    return shape.contains(pixel) ? std::optional(pixel) : std::nullopt;
  }
  // An OpenCL kernel's arrays may share one resource, which several slots reach.
  const auto array = call.resourceOf(operand);
  const auto resources = session_.jobs.front().module->bindings().resources;
  for (size_t slot = 0; array && slot < resources.size(); ++slot) {
    if (resources[slot] && resources[slot]->overlaps(*array))
      place.bytes[slot] =
          array->offset() - resources[slot]->offset() + index * operand.scalar.bytes();
  }
  runtime::Context keeping(keeper_);
  const inspect::JobCopy copy(copies_.front().job(), keeping, *session_.context.device());
  return findLastWriter(session_, copy.job(), place);
}

std::optional<Culprit> CulpritFinder::find(const Expectation& expectation,
                                           const binding::Call& call, const LaunchShape& shape,
                                           inspect::LineRange lines) const {
  const binding::Operand& operand = call.operands()[expectation.output->position];
  if (operand.parameter->form == il::SlotForm::Internal || copies_.empty() ||
      (copies_.size() > 1 && operand.slot().kind != il::SlotKind::Output)) {
    return std::nullopt;
  }
  Culprit culprit = {writerOf(call, operand, expectation.first.front().index, shape)};
  if (!culprit.thread) return culprit;

  std::vector<runtime::Job> jobs;
  jobs.reserve(copies_.size());
  for (const inspect::JobCopy& copy : copies_) jobs.push_back(copy.job());
  runtime::Context keeping(keeper_);
  culprit.trace = inspect::interpret(
      {keeping, jobs}, {.thread = culprit.thread,
                        .lines = lines,
                        .width = shape.size[0],
                        .maySample = !session_.context.device()->info().isInterpreter});
  return culprit;
}

void print(const Culprit& culprit, const il::SourceText& text, bool isWhole) {
  constexpr size_t kShownAtEachEnd = 20;
  if (!culprit.thread) {
    fmt::print("No thread writes the first of them\n");
    return;
  }
  fmt::print("The first comes from thread ({}):\n", fmt::join(*culprit.thread, ", "));
  const auto& steps = culprit.trace.steps;
  for (size_t number = 0; number < steps.size(); ++number) {
    if (!isWhole && number == kShownAtEachEnd && steps.size() > 3 * kShownAtEachEnd) {
      number = steps.size() - kShownAtEachEnd;
      fmt::print("  ...  {} more steps, which --trace {} or --trace-lines shows\n",
                 inspect::showCount(number - kShownAtEachEnd), fmt::join(*culprit.thread, ","));
    }
    fmt::print("{}\n", inspect::showStep(steps[number], text));
  }
  if (const std::string caveat = culprit.trace.caveat(kCheckAll); !caveat.empty())
    printWarning(caveat);
}

}  // namespace ilium::cli
