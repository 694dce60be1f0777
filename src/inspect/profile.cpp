#include "inspect/profile.h"

#include "il/source_text.h"
#include "inspect/causes.h"
#include "inspect/timing.h"
#include "inspect/units.h"
#include "platform/thread.h"
#include "runtime/dispatch.h"
#include "support/text.h"

namespace ilium::inspect {
namespace {

using devices::reference::Executions;

/// Such a `mov` hands a macro's result back, on the line of its call.
bool returnsFromMacro(const il::Instruction& instruction) {
  if (instruction.opcode != il::Opcode::Mov) return false;
  const il::Location source = instruction.sources[0].reg.location;
  return source.line == instruction.location.line && source.column == instruction.location.column;
}

/// With blanks in place of characters that would steer a terminal.
std::vector<std::string> linesOf(std::string_view file) {
  const il::SourceText text(file);
  std::vector<std::string> lines;
  for (const std::string_view line : split(text.shown(), "\n")) {
    std::ranges::replace_if(
        lines.emplace_back(line), [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  }
  return lines;
}

class Profiler {
 public:
  explicit Profiler(const Session& session)
      : session_(session),
        device_(*session.context.device()),
        program_(session.program().parsed()),
        interface_(session.program().interface()),
        specialization_(specializationOf(session.jobs.front(), device_)),
        isInterpreted_(device_.info().isInterpreter),
        isCpu_(device_.info().name == "cpu") {}

  Profile run(std::string_view text, bool wantsCode) {
    profile_ = {program_.fileName, device_.info().name, device_.info().description, linesOf(text)};
    if (!isInterpreted_) classifyAccesses();
    const auto start = std::chrono::steady_clock::now();
    for (const runtime::Job& job : session_.jobs) {
      profile_.threads += Threads(job).total();
      isInterpreted_ ? interpret(job) : measure(job);
    }
    profile_.profilingSeconds = secondsSince(start);
    addExecutions();
    forEachInstruction(program_, [this](const il::Instruction& each) { addWork(each); });
    addTotals();
    rankLines();
    if (wantsCode) {
      runOnLargeStack(
          [&] { profile_.code = device_.backend()->disassemble(withLines(), specialization_); });
    }
    if (!isInterpreted_) profile_.limits = limitsOf(session_.context.device(), profile_.arithmetic);
    return std::move(profile_);
  }

 private:
  il::Program withLines() const {
    il::Program program = program_;
    program.keepsLines = true;
    return program;
  }

  /// Where the code does not settle an access's kind, the addresses will.
  void classifyAccesses() {
    constexpr size_t kMaxWatched = 256;
    runOnLargeStack([&] {
      compiled_ =
          compiler::accessKindsOf(program_, specialization_,
                                  isCpu_ ? compiler::hostCpuTarget(Configuration::fromEnvironment())
                                         : compiler::ptxTarget(specialization_));
    });
    forEachInstruction(program_, [&](const il::Instruction& instruction) {
      const auto known = compiled_.find(instruction.location.line);
      if (known != compiled_.end() && known->second <= AccessKind::Contiguous) return;
      for (const MemoryUse& use : memoryUsesOf(instruction, program_, interface_)) {
        if (use.addressing != MemoryUse::Addressing::Implied && use.byteMask != 0 &&
            watched_.size() < kMaxWatched)
          watched_.push_back(use);
      }
    });
  }

  void add(const il::Instruction* instruction, const Executions& more) {
    Executions& sum = counts_.executions[instruction];
    sum = {sum.threads + more.threads, sum.wavefronts + more.wavefronts};
  }

  void measure(const runtime::Job& job) {
    const SavedMemory memory(job, session_.context);
    const bool isFirst = &job == &session_.jobs.front();
    Counts counts = countExecutions(session_, job, memory,
                                    std::span(watched_).first(isFirst ? watched_.size() : 0));
    for (const auto& [instruction, executions] : counts.executions) add(instruction, executions);
    counts_.estimated.merge(counts.estimated);
    if (isFirst) counts_.spacings = std::move(counts.spacings);

    const auto lined = isCpu_ ? rebound(job, std::make_shared<il::Program>(withLines())) : nullptr;
    const runtime::Job timed = lined ? job.with(*lined) : job;
    // A first run also pays for the arrays' pages, and a driver may compile only then.
    if (!counts.hasRun || !isCpu_) {
      timed.launch(session_.context);
      memory.restore();
    }
    profile_.seconds += timeJob(session_, timed, memory, samples_);
    session_.finish(session_.context);
  }

  void interpret(const runtime::Job& job) {
    const auto counts = std::make_shared<devices::reference::ExecutionCounts>();
    const auto device =
        std::make_shared<runtime::Device>(devices::makeReferenceDevice({.counts = counts}));
    const JobCopy copy(job, session_.context, *device);
    runtime::Context context(device);
    const auto start = std::chrono::steady_clock::now();
    copy.job().launch(context);
    session_.finish(context);
    profile_.seconds += secondsSince(start);
    for (const auto& [instruction, executions] : *counts) add(instruction, executions);
  }

  /// A line that holds several instructions runs as often as the busiest. Each use of a macro has
  /// a copy of its lines, and these add up.
  void addExecutions() {
    uint32_t current = 0;
    Executions counted;  // So far, for this run of instructions on one line.
    forEachInstruction(program_, [&](const il::Instruction& instruction) {
      if (instruction.location.line == 0) return;
      if (current != instruction.location.line) counted = {};
      current = instruction.location.line;
      LineProfile& line = lines_[current];
      line.line = current;
      const Executions own = counts_.executions[&instruction];
      if (returnsFromMacro(instruction)) current = 0;
      if (current == 0 || own.threads <= counted.threads) return;
      line.executions += own.threads - counted.threads;
      line.wavefronts += own.wavefronts - counted.wavefronts;
      line.isEstimate |= counts_.estimated.contains(&instruction);
      counted = own;
    });
  }

  std::optional<Spacing> spacingOf(const MemoryUse& use) const {
    for (size_t number = 0; number < watched_.size(); ++number) {
      if (watched_[number].instruction == use.instruction &&
          watched_[number].element == use.element &&
          use.addressing != MemoryUse::Addressing::Implied)
        return counts_.spacings[number];
    }
    return std::nullopt;
  }

  /// A line whose access has merged with another's has only its addresses to go by.
  std::optional<AccessKind> kindOf(const MemoryUse& use,
                                   const std::optional<Spacing>& spacing) const {
    if (isInterpreted_) return std::nullopt;
    const auto known = compiled_.find(use.instruction->location.line);
    const bool isKnown = known != compiled_.end();
    const AccessKind kind = isKnown ? known->second : AccessKind::Tested;
    if (kind <= AccessKind::Contiguous) return kind;
    if (use.addressing == MemoryUse::Addressing::Implied) return AccessKind::Contiguous;
    if (!spacing) return kind == AccessKind::Tested ? AccessKind::Gathered : kind;
    if (kind != AccessKind::Gathered && spacing->isContiguous()) return AccessKind::Contiguous;
    if (kind != AccessKind::Tested) return kind;
    const bool isBroadcast = spacing->isRegular && spacing->bytes == 0 && !(isCpu_ && isKnown);
    return isBroadcast ? AccessKind::Uniform : AccessKind::Gathered;
  }

  void addWork(const il::Instruction& instruction) {
    if (instruction.location.line == 0) return;
    LineProfile& line = lines_[instruction.location.line];
    LineWork& work = work_[line.line];
    work.instructions.push_back(&instruction);
    const uint64_t threads = counts_.executions[&instruction].threads;
    const auto [arithmetic, operations] = operationsOf(instruction);
    line.operations += threads * operations;
    profile_.operationsOfKind[static_cast<size_t>(arithmetic)] += threads * operations;

    for (const MemoryUse& use : memoryUsesOf(instruction, program_, interface_)) {
      const uint64_t bytes = threads * use.bytes(interface_, specialization_);
      if (bytes == 0) continue;
      line.bytes += bytes;
      if (use.slot && use.reads) requested_[*use.slot][0] += use.writes ? bytes / 2 : bytes;
      if (use.slot && use.writes) requested_[*use.slot][1] += use.reads ? bytes / 2 : bytes;
      const auto spacing = spacingOf(use);
      const auto kind = kindOf(use, spacing);
      const auto rank = [](const auto& access, const std::optional<Spacing>& apart) {
        return std::pair(access, apart ? apart->bytes : 0);
      };
      if (work.use && rank(kind, spacing) <= rank(line.access, line.spacing)) continue;
      line.access = kind;
      line.spacing = spacing;
      work.use = use;
      work.memory = use.slot ? interface_.slots[*use.slot].name() : "LDS";
    }
  }

  void addTotals() {
    std::vector<uint64_t> sizes(interface_.slots.size());
    for (const runtime::Job& job : session_.jobs) {
      const auto resources = runtime::resolveBindings(*job.module, device_).resources;
      for (size_t slot = 0; slot < sizes.size(); ++slot) {
        if (resources[slot]) sizes[slot] += resources[slot]->bytes();
      }
    }
    for (const auto& [slot, ways] : requested_) {
      profile_.requestedBytes += ways[0] + ways[1];
      profile_.arrayBytes += std::min(ways[0], sizes[slot]) + std::min(ways[1], sizes[slot]);
    }
    for (auto& [number, work] : work_) {
      if (work.use && work.use->slot) work.memoryBytes = sizes[*work.use->slot];
    }
    // Most integer work in a numerical kernel is addressing, which compilers reduce.
    const auto [floats, doubles, integers] = profile_.operationsOfKind;
    profile_.arithmetic = 10 * std::max(floats, doubles) < integers ? Arithmetic::Integer
                          : 4 * doubles > floats                    ? Arithmetic::Double
                                                                    : Arithmetic::Float;
  }

  void rankLines() {
    constexpr size_t kMostShown = 3;
    constexpr double kLeastShare = 0.05;
    constexpr uint64_t kLeastSamples = 10;
    for (const auto& [number, count] : samples_->byLine)
      (lines_.contains(number) ? profile_.samples : profile_.otherSamples) += count;

    double total = 0;
    for (auto& [number, line] : lines_) {
      if (profile_.samples >= kLeastSamples)
        line.timeShare = ratio(samples_->byLine[number], profile_.samples);
      total += line.costShare = line.timeShare.value_or(estimateCost(line, work_[number]));
      profile_.costliest.push_back(profile_.lines.size());
      profile_.lines.push_back(line);
    }
    for (LineProfile& line : profile_.lines) line.costShare /= total > 0 ? total : 1;

    std::vector<size_t>& costliest = profile_.costliest;
    const auto shareAt = [&](size_t position) { return profile_.lines[position].costShare; };
    std::ranges::stable_sort(costliest, std::greater(), shareAt);
    size_t shown = 0;
    while (shown < std::min(costliest.size(), kMostShown) &&
           shareAt(costliest[shown]) > (shown == 0 ? 0 : kLeastShare))
      ++shown;
    costliest.resize(shown);
    std::set<std::string> said = {""};
    for (const size_t position : costliest) {
      LineProfile& line = profile_.lines[position];
      line.cause = causeOf(line, work_[line.line], profile_, specialization_.math);
      const std::string idleness = idlenessOf(line, Threads(session_.jobs.front()));
      if (said.insert(idleness).second) line.cause += ". " + idleness;
    }
  }

  const Session& session_;
  runtime::Device& device_;
  const il::Program& program_;
  const il::Interface& interface_;
  const il::Specialization specialization_;
  const bool isInterpreted_, isCpu_;

  std::map<uint32_t, AccessKind> compiled_;
  std::vector<MemoryUse> watched_;
  Counts counts_;
  const std::shared_ptr<devices::LineSamples> samples_ = std::make_shared<devices::LineSamples>();
  std::map<uint32_t, LineProfile> lines_;
  std::map<uint32_t, LineWork> work_;
  std::map<size_t, std::array<uint64_t, 2>> requested_;  ///< Bytes read and written, by slot.
  Profile profile_;
};

}  // namespace

std::string_view nameOf(AccessKind kind) {
  constexpr std::string_view kNames[] = {"uniform", "contiguous", "strided", "gathered",
                                         "gathered"};
  return kNames[static_cast<size_t>(kind)];
}

std::string_view nameOf(Arithmetic arithmetic) {
  constexpr std::string_view kNames[] = {"float", "double", "integer"};
  return kNames[static_cast<size_t>(arithmetic)];
}

std::optional<double> LineProfile::active() const {
  if (wavefronts == 0) return std::nullopt;
  return std::min(ratio(executions, wavefronts * il::kWavefrontSize), 1.0);
}

Profile profile(const Session& session, std::string_view text, bool wantsCode) {
  if (session.jobs.empty())
    fail(ErrorKind::InvalidArgument, "the launch has no threads to profile");
  return Profiler(session).run(text, wantsCode);
}

}  // namespace ilium::inspect
