#include "tuning/advice/dimension_graph.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "hlo/size_rules.h"

namespace tilewright {
namespace {

using enum Opcode;

constexpr DimensionGraph::Node kNone = -1;

int64_t CountDimensions(const Shape& shape) {
  int64_t count = 0;
  for (const Shape* leaf : shape.Leaves()) count += leaf->rank();
  return count;
}

// A dimension's place in its array, which a reshape keeps: the product of the sizes before it, and
// that times its own. One of size 1 lies at the start of the next.
std::pair<int64_t, int64_t> ExtentOf(const Shape& shape, int64_t d) {
  const int64_t before = Product(DimSpan(shape.dims()).first(d));
  return {before, std::max(before * shape.dim(d), before + 1)};
}

}  // namespace

DimensionGraph::DimensionGraph(const Module& module) {
  for (const Computation* computation : module.PostOrder()) {
    for (const Instruction* instruction : computation->PostOrder()) {
      first_nodes_[instruction] = std::ssize(nodes_);
      for (const Shape* leaf : instruction->shape().Leaves()) {
        for (const int64_t size : leaf->dims()) nodes_.push_back({instruction, size});
      }
      LinkThrough(*instruction);
    }
  }
}

void DimensionGraph::Link(Node a, Node b) {
  if (nodes_[a].size != nodes_[b].size) return;
  nodes_[a].equals.push_back(b);
  nodes_[b].equals.push_back(a);
}

// `a` is the same value as `b`, or as a part of it.
void DimensionGraph::LinkAll(const Instruction& a, const Instruction& b, int64_t offset_in_b) {
  const int64_t count = CountDimensions(a.shape());
  for (int64_t d = 0; d < count; ++d) Link(NodeOf(a, d), NodeOf(b, offset_in_b + d));
}

// Two arrays of one rank, wherever their sizes agree.
void DimensionGraph::LinkAlike(const Instruction& a, const Instruction& b) {
  for (int64_t d = 0; d < a.shape().rank(); ++d) Link(NodeOf(a, d), NodeOf(b, d));
}

void DimensionGraph::LinkCall(const Computation& callee, absl::Span<Instruction* const> arguments) {
  for (size_t i = 0; i < arguments.size(); ++i) LinkAll(*arguments[i], *callee.parameters()[i]);
}

void DimensionGraph::LinkThrough(const Instruction& instruction) {
  const absl::Span<Instruction* const> operands = instruction.operands();
  int64_t offset = 0;
  switch (instruction.opcode()) {
    case kTuple:
      for (const Instruction* element : operands)
        LinkAll(*element, instruction,
                std::exchange(offset, offset + CountDimensions(element->shape())));
      return;
    case kGetTupleElement:
      for (int64_t i = 0; i < instruction.get<TupleIndex>().index; ++i)
        offset += CountDimensions(operands[0]->shape().elements()[i]);
      return LinkAll(instruction, *operands[0], offset);
    case kCopy:
    case kOptBarrier:
      return LinkAll(instruction, *operands[0]);
    case kWhile:
      LinkAll(instruction, *operands[0]);
      LinkCall(instruction.callee(1), operands);
      [[fallthrough]];
    case kCall:
    case kFusion:
      LinkCall(instruction.callee(), operands);
      return LinkAll(instruction, instruction.callee().root());
    case kConditional:
      for (size_t i = 0; const Computation* branch : instruction.callees()) {
        LinkCall(*branch, operands.subspan(++i, 1));
        LinkAll(instruction, branch->root());
      }
      return;
    case kReshape:
      return;
    case kDynamicSlice:
    case kSlice:
      return LinkAlike(instruction, *operands[0]);
    case kDynamicUpdateSlice:
    case kSelectAndScatter:
      LinkAlike(instruction, *operands[1]);
      break;
    case kConvolution:
      LinkFeatures(instruction);
      break;
    case kScatter:
      LinkWindows(instruction);
      break;
    default:
      break;
  }
  LinkBySizeRules(instruction);
}

void DimensionGraph::LinkBySizeRules(const Instruction& instruction) {
  for (const SizeRule& rule : SizeRulesOf(instruction).value_or(std::vector<SizeRule>())) {
    if (rule.kind == SizeRule::Kind::kApart) continue;
    std::vector<Node> alike;
    for (const auto [operand, dim] : rule.sources) {
      if (dim < instruction.operand(operand).shape().rank())
        alike.push_back(NodeOf(instruction.operand(operand), dim));
    }
    int64_t offset = 0;
    for (const Shape* leaf : instruction.shape().Leaves()) {
      if (rule.result_dim != SizeRule::kNoDim && rule.result_dim < leaf->rank())
        alike.push_back(NodeOf(instruction, offset + rule.result_dim));
      offset += leaf->rank();
    }
    for (size_t i = 1; i < alike.size(); ++i) Link(alike[i - 1], alike[i]);
  }
}

void DimensionGraph::LinkFeatures(const Instruction& convolution) {
  const ConvolutionLabels& labels = convolution.get<ConvolutionConfig>().labels;
  const Instruction& filter = convolution.operand(1);
  Link(NodeOf(convolution.operand(0), labels.input_feature),
       NodeOf(filter, labels.kernel_input_feature));
  Link(NodeOf(convolution, labels.output_feature), NodeOf(filter, labels.kernel_output_feature));
}

void DimensionGraph::LinkWindows(const Instruction& scatter) {
  const auto& dims = scatter.get<ScatterDimensions>();
  const Instruction& array = scatter.operand(0);
  const Instruction& indices = scatter.operand(scatter.operand_count() / 2);
  const Dims spanned =
      OtherDims(array.shape().rank(), Join(dims.inserted_window_dims, dims.input_batching_dims));
  for (size_t i = 0; i < spanned.size(); ++i)
    Link(NodeOf(array, spanned[i]), NodeOf(*scatter.operands().back(), dims.update_window_dims[i]));
  for (size_t i = 0; i < dims.input_batching_dims.size(); ++i) {
    Link(NodeOf(array, dims.input_batching_dims[i]),
         NodeOf(indices, dims.scatter_indices_batching_dims[i]));
  }
}

std::vector<DimensionGraph::Node> DimensionGraph::Overlapping(Node node,
                                                              const Instruction& other) const {
  const Instruction& own = InstructionOf(node);
  const auto [begin, end] = ExtentOf(own.shape(), node - NodeOf(own, 0));
  std::vector<Node> overlapping;
  for (int64_t d = 0; d < other.shape().rank(); ++d) {
    const auto [other_begin, other_end] = ExtentOf(other.shape(), d);
    if (begin < other_end && other_begin < end) overlapping.push_back(NodeOf(other, d));
  }
  return overlapping;
}

DimensionGraph::Node DimensionGraph::Counterpart(Node node, const Instruction& other,
                                                 const Nodes& growing, int64_t start_size) const {
  const std::vector<Node> choices = Overlapping(node, other);
  if (std::ranges::any_of(choices, [&](Node n) { return growing.contains(n); })) return kNone;
  const auto size_of = [&](Node n) { return nodes_[n].size; };
  if (const auto same = std::ranges::find(choices, start_size, size_of); same != choices.end())
    return *same;
  // A dimension of size 1 that a reshape has made from nothing grows by repeating its operand.
  const Instruction& own = InstructionOf(node);
  if (size_of(node) == 1 && own.opcode() == kReshape && &own.operand(0) == &other) return kNone;
  const auto outermost = std::ranges::find_if(choices, [&](Node n) { return size_of(n) > 1; });
  return outermost == choices.end() ? kNone : *outermost;
}

DimensionGraph::Nodes DimensionGraph::GrowingWith(Node start) const {
  Nodes growing;
  std::vector<Node> certain = {start};
  // Reshapes wait until nothing else is left, since that may settle their choice.
  std::deque<std::pair<Node, const Instruction*>> reshapes;
  while (!certain.empty() || !reshapes.empty()) {
    if (certain.empty()) {
      const auto [node, other] = reshapes.front();
      reshapes.pop_front();
      if (const Node next = Counterpart(node, *other, growing, nodes_[start].size); next != kNone)
        certain.push_back(next);
      continue;
    }
    const Node node = certain.back();
    certain.pop_back();
    if (!growing.insert(node).second) continue;
    certain.insert(certain.end(), nodes_[node].equals.begin(), nodes_[node].equals.end());
    const Instruction& instruction = InstructionOf(node);
    if (instruction.opcode() == kReshape) reshapes.emplace_back(node, &instruction.operand(0));
    for (const Instruction* user : instruction.users()) {
      if (user->opcode() == kReshape) reshapes.emplace_back(node, user);
    }
  }
  return growing;
}

}  // namespace tilewright
