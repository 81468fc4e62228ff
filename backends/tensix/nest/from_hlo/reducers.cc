#include "backends/tensix/nest/from_hlo/reducers.h"

#include <algorithm>
#include <vector>

#include "hlo/index/index_map.h"

namespace tilewright::tensix {

bool IsLaneComputation(const Computation& computation) {
  return std::ranges::all_of(computation.PostOrder(), [&](const Instruction* instruction) {
    const Opcode opcode = instruction->opcode();
    if (opcode == Opcode::kTuple) return instruction == &computation.root();
    return instruction->shape().is_array() && instruction->shape().element_count() == 1 &&
           (opcode == Opcode::kParameter || opcode == Opcode::kConstant || IsIndexMap(opcode) ||
            HasVectorForm(*instruction));
  });
}

WordsList ApplyToLanes(Graph& graph, const Computation& computation, const WordsList& arguments) {
  std::vector<WordsList> values(computation.id_bound());
  for (const Instruction* instruction : computation.PostOrder()) {
    WordsList operands;
    for (const Instruction* operand : instruction->operands())
      operands.push_back(values[operand->id()][0]);
    WordsList& value = values[instruction->id()];
    if (const auto* parameter = instruction->attributes_if<ParameterNumber>()) {
      value = {arguments[parameter->number]};
    } else if (const auto* constant = instruction->attributes_if<ConstantValue>()) {
      value = {ScalarConstant(graph, constant->literal)};
    } else if (instruction->opcode() == Opcode::kTuple || IsIndexMap(instruction->opcode())) {
      value = operands;
    } else {
      value = {Elementwise(graph, *instruction, operands)};
    }
  }
  return values[computation.root().id()];
}

std::optional<Opcode> PlainReducer(const Computation& reducer) {
  const Instruction& root = reducer.root();
  if (reducer.parameters().size() != 2 || root.operand_count() != 2 ||
      !std::ranges::is_permutation(root.operands(), reducer.parameters())) {
    return std::nullopt;
  }
  return root.opcode();
}

std::optional<Words> Neutral(Graph& graph, Opcode combiner, ElementType type, Words initial) {
  using enum Opcode;
  if (combiner == kMaximum || combiner == kMinimum || combiner == kAnd || combiner == kOr)
    return initial;
  if (combiner != kAdd && combiner != kXor && combiner != kMultiply) return std::nullopt;
  return ScalarConstant(graph, Literal::FromInteger(type, combiner == kMultiply ? 1 : 0));
}

WordsList ReduceInOrder(Graph& graph, const WordsList& initial, VarSet bound,
                        absl::FunctionRef<WordsList(WordsList)> step) {
  if (bound == 0) return step(initial);
  auto map_words = [](WordsList values, auto&& change) {
    for (Words& value : values) {
      value.low = change(value.low);
      if (value.high != kNoNode) value.high = change(value.high);
    }
    return values;
  };
  const WordsList state = map_words(initial, [&](NodeId) {
    return graph.Add({.kind = GraphNode::Kind::kState, .state = graph.size(), .bound = bound});
  });
  GraphNode reduction{.kind = GraphNode::Kind::kOrderedReduce, .bound = bound};
  for (const WordsList& part : {state, initial, step(state)}) {
    map_words(part, [&](NodeId word) { return reduction.operands.emplace_back(word); });
  }
  return map_words(initial, [&](NodeId) {
    const NodeId result = graph.Add(reduction);
    ++reduction.state;
    return result;
  });
}

}  // namespace tilewright::tensix
