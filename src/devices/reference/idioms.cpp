#include "devices/reference/idioms.h"

#include <algorithm>
#include <set>

namespace ilium::devices::reference {
namespace {

using NodeId = DependenceGraph::Id;
using NodeKind = DependenceGraph::Node::Kind;

/// The nodes of one loop, or of the whole graph.
struct NodeRange {
  NodeId begin = 0, end = 0;

  bool contains(NodeId id) const { return id >= begin && id < end; }
};

enum class Follow : uint8_t { Data, DataAndControl };

/// The steps of the reads that `pending` depend on, by way of nodes that `admits` accepts.
template <typename Predicate>
std::set<uint32_t> readsBehind(const DependenceGraph& graph, DependenceGraph::Ids pending,
                               NodeRange range, Follow follow, Predicate admits) {
  std::set<uint32_t> reads;
  std::vector<bool> seen(range.end - range.begin);
  while (!pending.empty()) {
    const NodeId id = pending.back();
    pending.pop_back();
    if (!range.contains(id) || seen[id - range.begin] || !admits(id)) continue;
    seen[id - range.begin] = true;
    const DependenceGraph::Node& node = graph.nodes[id];
    if (node.kind == NodeKind::Read) {
      reads.insert(node.step);
      continue;
    }
    pending.insert(pending.end(), node.inputs.begin(), node.inputs.end());
    if (follow == Follow::DataAndControl) pending.push_back(node.decision);
  }
  return reads;
}

std::set<uint32_t> readsBehind(const DependenceGraph& graph, const DependenceGraph::Ids& values) {
  return readsBehind(graph, values, {0, static_cast<NodeId>(graph.nodes.size())}, Follow::Data,
                     [](NodeId) { return true; });
}

bool isIfWithoutElse(const Code& code, const Step& step) {
  return step.partner != 0 && code.step(step.partner).instruction->opcode == il::Opcode::EndIf;
}

/// Finds the values that move on from one iteration of a loop to the next, such as counters and
/// what is computed from them. A `done` flag is carried round too, but is only ever replaced. An
/// index that moves only once a flag is found set may stay where it is, so it does not count
/// either.
class Induction {
 public:
  Induction(const Code& code, const DependenceGraph& graph, const DependenceGraph::Loop& loop)
      : graph_(graph), range_{loop.decision, loop.end} {
    const auto isCarried = [&](NodeId id) { return graph.nodes[id].decision == loop.decision; };
    const Flags dependsOnCarried = spread(isCarried, [](NodeId) { return true; });
    const Flags dependsOnRead =
        spread([&](NodeId id) { return graph.nodes[id].kind == NodeKind::Read; },
               [](NodeId) { return true; });
    const auto isGated = [&](NodeId merge) {
      const NodeId decision = graph.nodes[merge].decision;
      return range_.contains(decision) && dependsOnRead[decision - range_.begin] &&
             isIfWithoutElse(code, code.step(graph.nodes[decision].step));
    };
    const Flags isUpdated =
        spread([&](NodeId id) { return !isMerge(id) && dependsOnCarried[id - range_.begin]; },
               [&](NodeId id) { return isMerge(id) && !isGated(id); });
    varies_ = spread([&](NodeId id) { return isCarried(id) && isUpdated[id - range_.begin]; },
                     [](NodeId) { return true; });
  }

  bool varies(NodeId id) const { return varies_[id - range_.begin]; }

 private:
  using Flags = std::vector<bool>;

  bool isMerge(NodeId id) const { return graph_.nodes[id].kind == NodeKind::Merged; }

  /// Flags the seeds, and each node that `inherits` if one of its inputs is flagged.
  template <typename Seed, typename Inherits>
  Flags spread(Seed isSeed, Inherits inherits) const {
    Flags flags(range_.end - range_.begin);
    const auto isFlagged = [&](NodeId id) -> bool {
      return range_.contains(id) && flags[id - range_.begin];
    };
    for (bool grew = true; std::exchange(grew, false);) {
      for (NodeId id = range_.begin; id < range_.end; ++id) {
        if (isFlagged(id)) continue;
        if (isSeed(id) ||
            (inherits(id) && std::ranges::any_of(graph_.nodes[id].inputs, isFlagged))) {
          flags[id - range_.begin] = grew = true;
        }
      }
    }
    return flags;
  }

  const DependenceGraph& graph_;
  NodeRange range_;
  Flags varies_;
};

/// Whether a node only picks among conditions or joins them, so that each still counts by itself.
bool combinesConditions(const Code& code, const DependenceGraph::Node& node) {
  if (node.kind != NodeKind::Computed) return node.kind != NodeKind::Read;
  const il::OpcodeInfo& info = *code.step(node.step).info;
  return info.family == il::Family::Move || info.opcode == il::Opcode::IAnd ||
         info.opcode == il::Opcode::IOr || info.opcode == il::Opcode::INot;
}

/// A loop with a barrier that stores where it reads is iterating, as in `do ... while (changed)`.
bool iteratesOn(const Code& code, Span loop, const Step& read) {
  bool hasBarrier = false, stores = false;
  for (uint32_t index = loop.begin; index < loop.end; ++index) {
    const Step& step = code.step(index);
    hasBarrier |= step.instruction->suffixes.fence.threads;
    stores |= step.info->access == il::Access::Store && step.info->space == read.info->space &&
              step.instruction->suffixes.id == read.instruction->suffixes.id;
  }
  return hasBarrier && stores && read.info->access == il::Access::Load;
}

}  // namespace

Idioms::Idioms(const Code& code)
    : graph_(dependencesOf(code)), purposes_(code.stepCount()), mayWait_(code.stepCount()) {
  for (const uint32_t step : readsBehind(graph_, graph_.comparands)) purposes_[step].guesses = true;
  const std::set<uint32_t> steering = readsBehind(graph_, graph_.steering);
  for (const uint32_t step : steering) {
    if (code.step(step).info->access != il::Access::Update) continue;
    purposes_[step].acquires = atomicsRelease_ = true;
  }
  for (const DependenceGraph::Loop& loop : graph_.loops) classify(code, loop);
  addPeeledPolls(code, steering);
}

void Idioms::classify(const Code& code, const DependenceGraph::Loop& loop) {
  const auto readsDeciding = [&](auto admits) {
    return readsBehind(graph_, {loop.decision}, {loop.decision, loop.end}, Follow::DataAndControl,
                       admits);
  };
  if (readsDeciding([](NodeId) { return true; }).empty()) return;
  mayWait_[loop.step] = true;

  // A read whose address moves is a search, and one that is compared with a counter is a bound.
  const Induction induction(code, graph_, loop);
  const auto isSteady = [&](NodeId id) {
    return !induction.varies(id) || combinesConditions(code, graph_.nodes[id]);
  };
  const Span steps = code.blockAt(loop.step);
  std::set<uint32_t> deciding = readsDeciding(isSteady);
  // One thread may poll for its group, and pass on what it finds through LDS.
  const auto isInLds = [&](uint32_t step) { return code.step(step).info->space == il::Space::Lds; };
  if (std::ranges::any_of(deciding, isInLds)) {
    for (const auto& [store, values] : graph_.stored) {
      if (store.first < steps.begin || store.first >= steps.end || !isInLds(store.first)) continue;
      deciding.merge(
          readsBehind(graph_, values, {loop.decision, loop.end}, Follow::DataAndControl, isSteady));
    }
  }
  for (const uint32_t step : deciding) {
    if (iteratesOn(code, steps, code.step(step))) continue;
    purposes_[step].polls = purposes_[step].acquires = true;
    storesRelease_ = atomicsRelease_ = true;
  }
}

/// In `v = flag; while (!v) v = flag;` the first read is a poll too.
void Idioms::addPeeledPolls(const Code& code, const std::set<uint32_t>& steering) {
  std::vector<const DependenceGraph::Node*> polls;
  for (const DependenceGraph::Node& node : graph_.nodes) {
    if (node.kind == NodeKind::Read && purposes_[node.step].polls) polls.push_back(&node);
  }
  for (const DependenceGraph::Node& node : graph_.nodes) {
    if (node.kind != NodeKind::Read || !steering.contains(node.step)) continue;
    const il::Instruction& read = *code.step(node.step).instruction;
    const auto repeats = [&](const DependenceGraph::Node* poll) {
      const il::Instruction& other = *code.step(poll->step).instruction;
      return poll->inputs == node.inputs && other.opcode == read.opcode &&
             other.suffixes.id == read.suffixes.id && other.sources == read.sources;
    };
    Purpose& purpose = purposes_[node.step];
    if (std::ranges::any_of(polls, repeats)) purpose.polls = purpose.acquires = true;
  }
}

bool Idioms::feeds(uint32_t readStep, StoredComponent component) const {
  const auto [answer, isNew] = feeds_.try_emplace({readStep, component}, false);
  const auto stored = graph_.stored.find(component);
  if (isNew && stored != graph_.stored.end()) {
    answer->second = readsBehind(graph_, stored->second).contains(readStep);
  }
  return answer->second;
}

}  // namespace ilium::devices::reference
