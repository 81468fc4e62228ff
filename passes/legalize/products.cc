#include <algorithm>

#include "hlo/index/tiling.h"
#include "passes/legalize/expansions.h"
#include "passes/rules/queries.h"

// Products whose factors are cheaper to use as they are stored than to make first.

namespace tilewright::legalize {
namespace {

using enum Opcode;

bool IsTiny(const Instruction* value) { return BitWidth(value->type()) <= 8; }
bool IsTinyFloat(const Instruction* value) { return IsFloat(value->type()) && IsTiny(value); }

}  // namespace

// A bf16 holds every float of 8 bits.
Instruction* WidenTinyFactors(Builder& b, Instruction& product) {
  if (std::ranges::none_of(product.operands(), IsTinyFloat) || IsTiny(&product)) return nullptr;
  InstructionSpec spec = product.spec();
  for (Instruction*& factor : spec.operands) {
    if (IsTinyFloat(factor)) factor = &b.Convert(*factor, ElementType::kBf16);
  }
  return &b.Add(std::move(spec));
}

// Joining the channels of several arrays costs more than adding up their products.
Instruction* MultiplyPartByPart(Builder& b, Instruction& product) {
  const Instruction& joined = product.operand(0);
  if (joined.opcode() != kConcatenate || !rules::HasOneUser(joined) ||
      joined.type() != ElementType::kBf16 || product.operand(1).type() != joined.type() ||
      !IsFloat(product.type()) || BitWidth(product.type()) > 32)
    return nullptr;
  const int64_t along = joined.dimensions()[0];
  int64_t in_weights = -1;
  if (const auto* config = product.attributes_if<ConvolutionConfig>()) {
    if (config->labels.input_feature == along &&
        config->feature_group_count * config->batch_group_count == 1)
      in_weights = config->labels.kernel_input_feature;
  } else if (const auto& dims = product.get<DotDimensions>(); dims.lhs_contracting == Dims{along}) {
    in_weights = dims.rhs_contracting[0];
  }
  const auto fills_tiles = [&](const Instruction* part) {
    return part->shape().dim(along) % Tiling::kSide == 0;
  };
  if (in_weights < 0 || !std::ranges::all_of(joined.operands(), fills_tiles) ||
      (joined.operand_count() - 1) * product.shape().element_count() >
          joined.shape().element_count())
    return nullptr;
  Instruction* sum = nullptr;
  for (int64_t start = 0; Instruction * part : joined.operands()) {
    const int64_t end = start + part->shape().dim(along);
    InstructionSpec spec = product.spec();
    spec.operands = {part,
                     &b.SliceInDim(product.operand(1), in_weights, std::exchange(start, end), end)};
    spec.shape = product.shape().WithType(ElementType::kF32);
    Instruction& term = b.Add(std::move(spec));
    sum = sum == nullptr ? &term : &b.Binary(kAdd, *sum, term);
  }
  return &b.Convert(*sum, product.type());
}

// Quantized weights come with a scale for each column, which the sum can take once in their place.
Instruction* ScaleAfterProduct(Builder& b, Instruction& dot) {
  const auto& dims = dot.get<DotDimensions>();
  if (!IsFloat(dot.type()) || BitWidth(dot.type()) > 32) return nullptr;
  for (const int side : {1, 0}) {
    const Instruction& scaled = dot.operand(side);
    if (scaled.opcode() != kMultiply) continue;
    const int first = scaled.operand(0).opcode() == kConvert ? 0 : 1;
    Instruction& weights = scaled.operand(first);
    const Instruction& scales = scaled.operand(1 - first);
    if (weights.opcode() != kConvert || !IsTiny(&weights.operand(0)) ||
        scales.opcode() != kBroadcast)
      continue;
    const Dims& batch = side == 0 ? dims.lhs_batch : dims.rhs_batch;
    const Dims free =
        rules::FreeDims(scaled, batch, side == 0 ? dims.lhs_contracting : dims.rhs_contracting);
    const int64_t first_free =
        side == 0 ? std::ssize(batch) : dot.shape().rank() - std::ssize(free);
    Dims in_result;
    for (const int64_t d : scales.dimensions()) {
      if (const auto* place = std::ranges::find(batch, d); place != batch.end())
        in_result.push_back(place - batch.begin());
      if (const auto* place = std::ranges::find(free, d); place != free.end())
        in_result.push_back(first_free + (place - free.begin()));
    }
    if (in_result.size() != scales.dimensions().size() || !std::ranges::is_sorted(in_result))
      continue;
    InstructionSpec spec = dot.spec();
    spec.operands[side] = &weights;
    spec.shape = dot.shape().WithType(ElementType::kF32);
    Instruction& factors =
        b.Broadcast(b.Convert(scales.operand(0), ElementType::kF32), dot.shape().dims(), in_result);
    return &b.Convert(b.Binary(kMultiply, b.Add(std::move(spec)), factors), dot.type());
  }
  return nullptr;
}

}  // namespace tilewright::legalize
