#ifndef TILEWRIGHT_TUNING_ADVICE_DIMENSION_GRAPH_H_
#define TILEWRIGHT_TUNING_ADVICE_DIMENSION_GRAPH_H_

#include <cstdint>
#include <set>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "hlo/module.h"

namespace tilewright {

// Which of a module's dimensions must grow together. Each dimension of each instruction is a node.
// Those of a tuple are its arrays' dimensions, one after another.
class DimensionGraph {
 public:
  using Node = int64_t;
  using Nodes = std::set<Node>;

  explicit DimensionGraph(const Module& module);

  Node NodeOf(const Instruction& instruction, int64_t dimension) const {
    return first_nodes_.at(&instruction) + dimension;
  }
  const Instruction& InstructionOf(Node node) const { return *nodes_[node].instruction; }

  // `start`, and all that grow with it. Where a reshape leaves a choice, the dimension that has the
  // size of `start` is taken, or else the outermost.
  Nodes GrowingWith(Node start) const;

 private:
  struct Dimension {
    const Instruction* instruction = nullptr;
    int64_t size = 0;
    std::vector<Node> equals = {};
  };

  void Link(Node a, Node b);
  void LinkAll(const Instruction& a, const Instruction& b, int64_t offset_in_b = 0);
  void LinkAlike(const Instruction& a, const Instruction& b);
  void LinkThrough(const Instruction& instruction);
  void LinkBySizeRules(const Instruction& instruction);
  void LinkCall(const Computation& callee, absl::Span<Instruction* const> arguments);
  void LinkFeatures(const Instruction& convolution);
  void LinkWindows(const Instruction& scatter);

  // The dimensions of `other` that hold some of the same elements, if it is the array of `node` in
  // another shape.
  std::vector<Node> Overlapping(Node node, const Instruction& other) const;
  // The one of them that must grow too. It is negative if none must.
  Node Counterpart(Node node, const Instruction& other, const Nodes& growing,
                   int64_t start_size) const;

  std::vector<Dimension> nodes_;
  absl::flat_hash_map<const Instruction*, Node> first_nodes_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_TUNING_ADVICE_DIMENSION_GRAPH_H_
