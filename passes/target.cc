#include "passes/target.h"

#include "absl/container/flat_hash_set.h"
#include "hlo/annotations.h"

namespace tilewright {

namespace {

std::pair<std::string, std::string> FollowsProductAttribute() {
  return {"follows_product", "true"};
}

}  // namespace

void MarkFollowsProduct(Instruction& parameter) {
  Annotations annotations = parameter.annotations();
  annotations.frontend_attributes.push_back(FollowsProductAttribute());
  parameter.set_annotations(std::move(annotations));
}

bool FollowsProduct(const Instruction& parameter) {
  return parameter.has_annotations() &&
         std::ranges::count(parameter.annotations().frontend_attributes,
                            FollowsProductAttribute()) > 0;
}

bool IsStructural(const Instruction& instruction) {
  switch (instruction.opcode()) {
    case Opcode::kAddDependency:
    case Opcode::kAfterAll:
    case Opcode::kConditional:
    case Opcode::kConstant:
    case Opcode::kDomain:
    case Opcode::kGetDimensionSize:
    case Opcode::kGetTupleElement:
    case Opcode::kOptBarrier:
    case Opcode::kParameter:
    case Opcode::kSetDimensionSize:
    case Opcode::kTuple:
    case Opcode::kWhile:
      return true;
    default:
      return instruction.opcode() == Opcode::kCopy && !instruction.shape().is_array();
  }
}

std::vector<Computation*> ExecutedComputations(const Module& module) {
  std::vector<Computation*> found = {&module.entry()};
  absl::flat_hash_set<const Computation*> seen;
  for (size_t i = 0; i < found.size(); ++i) {
    for (const Instruction* instruction : found[i]->PostOrder()) {
      if (!IsStructural(*instruction)) continue;
      for (Computation* callee : instruction->callees()) {
        if (seen.insert(callee).second) found.push_back(callee);
      }
    }
  }
  return found;
}

}  // namespace tilewright
