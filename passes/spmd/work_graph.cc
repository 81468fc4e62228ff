#include "passes/spmd/work_graph.h"

#include <map>
#include <utility>

#include "passes/spmd/rough_costs.h"

namespace tilewright::spmd {
namespace {

using enum Opcode;

// Finds which factors are one dimension.
class Strands {
 public:
  explicit Strands(const WorkGraph& work) : work_(work) {
    for (const WorkGraph::Task& task : work.tasks) {
      firsts_.push_back(std::ssize(parents_));
      for (size_t f = 0; f < task.link.rule.factors.size(); ++f)
        parents_.push_back(std::ssize(parents_));
    }
  }

  std::vector<WorkGraph::Strand> Find() && {
    for (const WorkGraph::Array& array : work_.arrays) {
      for (const WorkGraph::End& reader : array.readers) Unite(array.maker, reader);
      if (array.leader != WorkGraph::kNone) Unite(array.maker, work_.arrays[array.leader].maker);
    }
    std::map<int64_t, WorkGraph::Strand> by_root;
    for (int64_t t = 0; t < std::ssize(work_.tasks); ++t) {
      for (int64_t f = 0; f < std::ssize(work_.tasks[t].link.rule.factors); ++f) {
        WorkGraph::Strand& strand = by_root[Root(firsts_[t] + f)];
        // A dimension may meet itself, as the sequence does in attention.
        if (strand.empty() || strand.back().task != t) strand.push_back({t, f});
      }
    }
    std::vector<WorkGraph::Strand> strands;
    strands.reserve(by_root.size());
    for (auto& [root, strand] : by_root) strands.push_back(std::move(strand));
    return strands;
  }

 private:
  int64_t Root(int64_t factor) {
    while (parents_[factor] != factor) factor = parents_[factor] = parents_[parents_[factor]];
    return factor;
  }

  void Unite(WorkGraph::End a, WorkGraph::End b) {
    if (a.task == WorkGraph::kNone || b.task == WorkGraph::kNone) return;
    const Dims& of_a = work_.tasks[a.task].link.rule.arrays[a.array];
    const Dims& of_b = work_.tasks[b.task].link.rule.arrays[b.array];
    for (size_t d = 0; d < of_a.size(); ++d) {
      if (of_a[d] == kNoFactor || of_b[d] == kNoFactor) continue;
      const int64_t root = Root(firsts_[a.task] + of_a[d]);
      parents_[Root(firsts_[b.task] + of_b[d])] = root;
    }
  }

  const WorkGraph& work_;
  std::vector<int64_t> firsts_;  // By task, the number of its first factor.
  std::vector<int64_t> parents_;
};

class WorkGraphBuilder {
 public:
  explicit WorkGraphBuilder(const ShardingGraph& graph)
      : graph_(graph), nodes_(graph.links.size()) {
    for (const Value& value : graph.values) work_.arrays.push_back({&value.shape});
  }

  WorkGraph Build() && {
    Walk(graph_.entry, 1);
    for (const Instruction* parameter : graph_.entry.computation->parameters()) {
      for (const int64_t id : graph_.entry.NodeOf(*parameter).results) {
        FactorRule rule = IdentityRule(graph_.values[id].shape);
        rule.arrays.pop_back();
        Add({{std::move(rule), {id}}, 0, parameter});
      }
    }
    work_.argument_count = work_.tasks.size();
    for (size_t link = 0; link < graph_.links.size(); ++link) AddLink(link);
    work_.strands = Strands(work_).Find();
    return std::move(work_);
  }

 private:
  void Walk(const Region& region, double repeats) {
    for (const int64_t id : region.results) work_.arrays[id].repeats = repeats;
    for (const Region::Node& node : region.nodes) {
      const Instruction& instruction = *node.instruction;
      for (const int64_t id : node.results) work_.arrays[id].repeats = repeats;
      for (const Region& inner : node.regions) Walk(inner, repeats * RepeatsIn(instruction));
      if (node.link >= 0) nodes_[node.link] = &node;
      if (node.link >= 0 || !node.regions.empty() || OnlyNamesValues(instruction) ||
          IsConstraint(instruction) || instruction.opcode() == kOptBarrier)
        continue;
      for (const Instruction* operand : instruction.operands()) {
        for (const int64_t id : region.NodeOf(*operand).results)
          work_.arrays[id].is_needed_whole = true;
      }
    }
  }

  void AddLink(size_t number) {
    const Link& link = graph_.links[number];
    WorkGraph::Array& result = work_.arrays[link.values.back()];
    if (nodes_[number] != nullptr) {
      const Instruction& instruction = *nodes_[number]->instruction;
      // The partitioner makes these anew in whatever split a user wants.
      if (instruction.opcode() == kIota ||
          (instruction.opcode() == kBroadcast && instruction.operand(0).shape().rank() == 0))
        return;
      Add({link, instruction.operands().size(), &instruction, result.repeats});
    } else if (result.maker.task == WorkGraph::kNone) {
      Add({link, 1});
    } else {
      result.leader = link.values[0];
      work_.arrays[link.values[0]].followers.push_back(link.values[1]);
    }
  }

  void Add(WorkGraph::Task task) {
    for (size_t a = 0; a < task.link.values.size(); ++a) {
      WorkGraph::Array& array = work_.arrays[task.link.values[a]];
      (a < task.first_result ? array.readers.emplace_back() : array.maker) = {
          std::ssize(work_.tasks), a};
    }
    work_.tasks.push_back(std::move(task));
  }

  const ShardingGraph& graph_;
  std::vector<const Region::Node*> nodes_;  // By link.
  WorkGraph work_;
};

}  // namespace

WorkGraph WorkGraph::Of(const ShardingGraph& graph) { return WorkGraphBuilder(graph).Build(); }

}  // namespace tilewright::spmd
