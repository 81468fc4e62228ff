#include "passes/spmd/annotating.h"

#include <utility>

#include "passes/rewriter.h"

namespace tilewright::spmd {
namespace {

void SetSharding(Instruction& instruction, Box<Sharding> sharding) {
  Annotations annotations = instruction.annotations();
  annotations.sharding = std::move(sharding);
  instruction.set_annotations(std::move(annotations));
}

}  // namespace

void SetLeafShardings(Instruction& instruction, absl::Span<const Sharding> shardings) {
  if (!instruction.shape().is_tuple()) return SetSharding(instruction, Box(shardings[0]));
  Sharding tuple;
  tuple.kind = Sharding::Kind::kTuple;
  tuple.leaves.assign(shardings.begin(),
                      shardings.begin() + std::ssize(instruction.shape().Leaves()));
  if (!tuple.leaves.empty()) SetSharding(instruction, Box(std::move(tuple)));
}

void RemoveSharding(Instruction& instruction) {
  if (HasSharding(instruction)) SetSharding(instruction, {});
}

void RemoveShardings(Module& module) {
  for (const Computation* computation : module.PostOrder()) {
    for (Instruction* instruction : computation->PostOrder()) RemoveSharding(*instruction);
  }
}

}  // namespace tilewright::spmd
