#include "inspect/interpret.h"

#include "inspect/copies.h"
#include "inspect/units.h"
#include "support/configuration.h"

namespace ilium::inspect {
namespace {

using Seconds = std::chrono::duration<double>;

std::optional<Seconds> budgetFor(const Session& session, const Request& request) {
  if (request.check == Check::All ||
      !request.maySample.value_or(!session.context.device()->info().isInterpreter))
    return std::nullopt;
  const Seconds budget(request.check == Check::Sample ? 8 : 4);
  const auto limit = Configuration::fromEnvironment().timeLimit();
  return limit ? std::min<Seconds>(budget, *limit * 0.8) : budget;
}

/// The thread's position in this job, if it is there.
std::optional<il::Extent> tracedIn(const runtime::Job& job, const Request& request) {
  if (!request.thread || !job.firstThread) return request.thread;
  const uint64_t number =
      uint64_t{(*request.thread)[1]} * request.width + (*request.thread)[0] - *job.firstThread;
  if (number >= Threads(job).total()) return std::nullopt;
  const uint32_t width = std::get<runtime::Domain>(job.extent).width;
  return il::Extent{static_cast<uint32_t>(number % width), static_cast<uint32_t>(number / width),
                    0};
}

bool addIfNew(std::vector<reference::Finding>& findings, const reference::Finding& found) {
  const bool isNew = std::ranges::none_of(findings, [&](const reference::Finding& known) {
    return known.kind == found.kind && known.location.line == found.location.line;
  });
  if (isNew) findings.push_back(found);
  return isNew;
}

class Interpreter {
 public:
  Interpreter(const Session& session, const Request& request)
      : session_(session), request_(request), budget_(budgetFor(session, request)) {
    for (const runtime::Job& job : session.jobs) {
      const Threads threads(job);
      result_.arePixels = threads.arePixels;
      result_.coverage.threads += threads.total();
      result_.coverage.groups += threads.arePixels ? threads.wavefronts() : threads.groups;
    }
  }

  Inspection run() {
    std::vector<JobCopy> copies;
    for (const runtime::Job& job : session_.jobs) {
      const bool isWanted = request_.check != Check::None || tracedIn(job, request_);
      if (!isWanted) continue;
      reference::Coverage covered;
      const auto device =
          std::make_shared<runtime::Device>(devices::makeReferenceDevice(optionsFor(job, covered)));
      const runtime::Job copy = copies.emplace_back(job, session_.context, *device).job();
      if (tracedIn(job, request_)) result_.program = copy.module->program().sharedParsed();
      runtime::Context context(device);
      copy.launch(context);
      session_.finish(context);
      add(job, covered);
    }
    result_.hasResults =
        request_.keepsResults && result_.coverage.isComplete() && result_.findings.empty();
    for (const JobCopy& copy : copies) {
      if (result_.hasResults) copy.copyResultsBack(session_.context);
    }
    return std::move(result_);
  }

 private:
  double shareOf(uint64_t threads) const { return ratio(threads, result_.coverage.threads); }

  reference::Options optionsFor(const runtime::Job& job, reference::Coverage& covered) {
    reference::Options options;
    options.onProgress = [&](const reference::Coverage& now) {
      covered = now;
      if (request_.onProgress)
        request_.onProgress(shareOf(result_.coverage.threadsRun + now.threadsRun));
    };
    if (request_.check != Check::None) {
      options.onFinding = [this](const reference::Finding& found) {
        if (addIfNew(result_.findings, found) && request_.onFinding) request_.onFinding(found);
      };
      options.onAccepted = [this](const auto& found) { addIfNew(result_.accepted, found); };
    }
    if (const auto thread = tracedIn(job, request_)) {
      options.tracedThread = *thread;
      options.onTrace = [this](const reference::TraceStep& step) { keep(step); };
    }
    if (budget_) {
      // A small last job must still have time for its own last group.
      const double share =
          0.9 * shareOf(Threads(job).total()) + 0.1 * ratio(1, session_.jobs.size());
      options.sampling = {*budget_ * share, request_.check == Check::None};
    }
    return options;
  }

  // Line 0 is one of the tests that keep a kernel within its data.
  void keep(const reference::TraceStep& step) {
    const uint32_t line = step.instruction->location.line;
    if (line == 0 || line < request_.lines.first || line > request_.lines.last) return;
    if (request_.onStep) return request_.onStep(step);
    if (result_.steps.size() < Inspection::kMaxKeptSteps) return result_.steps.push_back(step);
    ++result_.stepsLeftOut;
  }

  void add(const runtime::Job& job, const reference::Coverage& part) {
    reference::Coverage& all = result_.coverage;
    all.threadsRun += part.threadsRun;
    all.groupsRun += part.groupsRun;
    if (!job.firstThread) all.edgeGroupsRun = part.edgeGroupsRun;
    if (&job == &session_.jobs.front()) all.hasFirst = part.hasFirst;
    if (&job == &session_.jobs.back()) all.hasLast = part.hasLast;
    all.isTraceInOrder &= part.isTraceInOrder;
    if (all.cutShort.empty()) all.cutShort = part.cutShort;
  }

  const Session& session_;
  const Request& request_;
  const std::optional<Seconds> budget_;
  Inspection result_;
};

}  // namespace

std::string Inspection::describeSample() const {
  std::string text = fmt::format("a sample of {} of {} {} ({})",
                                 showCount(arePixels ? coverage.threadsRun : coverage.groupsRun),
                                 showCount(arePixels ? coverage.threads : coverage.groups),
                                 arePixels ? "pixels" : "groups",
                                 showShare(ratio(coverage.threadsRun, coverage.threads)));
  if (coverage.hasFirst || coverage.hasLast) {
    text += !coverage.hasLast    ? ", with the first"
            : !coverage.hasFirst ? ", with the last"
                                 : ", with the first and the last";
  }
  if (coverage.edgeGroupsRun > 2) {
    text += fmt::format("; {} {} on an edge", showCount(coverage.edgeGroupsRun),
                        arePixels ? "runs of 64 lie" : "lie");
  }
  if (!coverage.hasFirst || !coverage.hasLast) {
    text += "; time ran out";
    if (!coverage.cutShort.empty()) text += " when " + coverage.cutShort;
  }
  return text;
}

std::string Inspection::verdict(std::string_view forAll) const {
  std::string text = "No findings";
  if (!coverage.isComplete())
    text += fmt::format(" in {}. {} checks the rest too", describeSample(), forAll);
  if (!accepted.empty()) text += fmt::format(" ({} accepted by a comment)", accepted.size());
  return text;
}

std::string Inspection::caveat(std::string_view forAll) const {
  if (stepsLeftOut > 0) {
    return fmt::format("the trace leaves out {} steps after the first {}; trace fewer lines",
                       showCount(stepsLeftOut), showCount(kMaxKeptSteps));
  }
  if (coverage.isTraceInOrder || !program) return {};
  const auto slots = il::interfaceOf(*program).slots;
  if (std::ranges::none_of(slots, [](const il::Slot& slot) { return slot.read && slot.written; }))
    return {};
  return fmt::format(
      "the traced thread ran without what most other groups write; with {}, all run in order",
      forAll);
}

Inspection interpret(const Session& session, const Request& request) {
  return Interpreter(session, request).run();
}

}  // namespace ilium::inspect
