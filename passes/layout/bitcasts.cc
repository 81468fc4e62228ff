#include "passes/layout/bitcasts.h"

#include "hlo/index/tiling.h"
#include "passes/pass.h"
#include "xla/status.h"

namespace tilewright {

Instruction* ExpandBitcast(Builder& b, Instruction& bitcast) {
  Instruction& from = bitcast.operand(0);
  if (!bitcast.shape().is_array() || BitWidth(from.type()) != BitWidth(bitcast.type()) ||
      from.shape().element_count() != bitcast.shape().element_count()) {
    return nullptr;
  }
  const Dims order = Tiling::Of(bitcast.shape()).order;
  Instruction& in_memory = b.Transpose(from, Tiling::Of(from.shape()).order);
  Instruction& moved = b.Transpose(b.Reshape(in_memory, Pick(bitcast.shape().dims(), order)),
                                   InversePermutation(order));
  return &b.BitcastConvert(moved, bitcast.type());
}

absl::Status ExpandBitcasts(Module& module, Rewriter& rewriter) {
  for (Computation* computation : UnfusedComputations(module)) {
    for (Instruction* bitcast : computation->PostOrder()) {
      if (bitcast->opcode() != Opcode::kBitcast || !bitcast->shape().is_static()) continue;
      Builder builder(*bitcast);
      Instruction* expanded = ExpandBitcast(builder, *bitcast);
      RETURN_IF_ERROR(builder.status());
      if (expanded != nullptr) RETURN_IF_ERROR(rewriter.Replace(*bitcast, *expanded));
    }
  }
  return absl::OkStatus();
}

}  // namespace tilewright
