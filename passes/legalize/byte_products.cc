#include "passes/legalize/byte_products.h"

#include <algorithm>
#include <array>
#include <vector>

#include "hlo/index/index_map.h"
#include "hlo/index/tiling.h"
#include "passes/slices.h"

// One phase of a matrix unit takes 7 bits of the left factor and 5 of the right one, and keeps 11
// below the largest term. So it loses nothing of 7 bits by 4, and wider factors go in two slices.

namespace tilewright {
namespace {

using enum Opcode;

constexpr int kSliceBits = 4;
// Terms of at most 2^11 then have a sum that an f32 holds.
constexpr int64_t kMostTerms = 1 << 13;
// Below this, the conversions take longer than the vector unit's integer products do.
constexpr double kLeastProducts = 1 << 16;

// Frameworks widen the factors first, unless they ask for a wider result.
Instruction& Unwidened(Instruction& factor) {
  const bool widens = factor.opcode() == kConvert && IsInteger(factor.operand(0).type()) &&
                      HoldsEveryValue(factor.type(), factor.operand(0).type());
  return widens ? factor.operand(0) : factor;
}

// The dimension of each factor along which the sum can be cut: the longest one.
std::array<int64_t, 2> TermDimensions(const Instruction& product) {
  if (const auto* convolution = product.attributes_if<ConvolutionConfig>())
    return {convolution->labels.input_feature, convolution->labels.kernel_input_feature};
  const auto& dot = product.get<DotDimensions>();
  const Dims sizes = ContractedSizes(product);
  const auto longest = std::ranges::max_element(sizes) - sizes.begin();
  return {dot.lhs_contracting[longest], dot.rhs_contracting[longest]};
}

// How much of that dimension one sum may take. It is 0 if even one step of it is too long.
int64_t StepsInOneSum(const Instruction& product) {
  const int64_t steps = product.operand(1).shape().dim(TermDimensions(product)[1]);
  const int64_t most = kMostTerms / (Product(ContractedSizes(product)) / steps);
  if (most >= steps) return steps;
  const auto* convolution = product.attributes_if<ConvolutionConfig>();
  const bool has_groups = convolution != nullptr && convolution->feature_group_count > 1;
  return has_groups ? 0 : most / Tiling::kSide * Tiling::kSide;
}

// As bf16s that add up to it: its last four bits, and the rest.
std::vector<Instruction*> SlicesOf(Builder& b, Instruction& factor, bool stays_whole) {
  const auto cut = [](Instruction& x) -> Instruction& {
    SetSlicingRole(x, SlicingRole::kCut);
    return x;
  };
  const auto with = [&](Opcode opcode, Instruction& x, double constant) -> Instruction& {
    return cut(b.Binary(opcode, x, b.Full(x.shape(), constant)));
  };
  Instruction& whole = cut(b.Convert(factor, ElementType::kF32));
  if (stays_whole) return {&cut(b.Convert(whole, ElementType::kBf16))};
  constexpr double kUnit = 1 << kSliceBits;
  constexpr double kRounder = 0x1.8p23 * kUnit;  // Adding it rounds to that unit.
  Instruction& high =
      with(kSubtract, with(kAdd, with(kSubtract, whole, (kUnit - 1) / 2), kRounder), kRounder);
  return {&cut(b.Convert(cut(b.Binary(kSubtract, whole, high)), ElementType::kBf16)),
          &cut(b.Convert(high, ElementType::kBf16))};
}

}  // namespace

bool IsProductOfBytes(const Instruction& product) {
  const auto is_byte = [](Instruction* factor) {
    const ElementType type = Unwidened(*factor).type();
    return IsInteger(type) && BitWidth(type) <= 8 && factor->shape().is_static();
  };
  if (!IsInteger(product.type()) || BitWidth(product.type()) < 8 ||
      !std::ranges::all_of(product.operands(), is_byte))
    return false;
  const int64_t terms = Product(ContractedSizes(product));
  return terms >= Tiling::kSide / 2 &&
         static_cast<double>(product.shape().element_count()) * static_cast<double>(terms) >=
             kLeastProducts &&
         StepsInOneSum(product) > 0;
}

Instruction& ProductOfBytes(Builder& b, const Instruction& product) {
  const std::array<int64_t, 2> along = TermDimensions(product);
  const int64_t steps = product.operand(1).shape().dim(along[1]);
  const int64_t each = StepsInOneSum(product);
  Instruction* total = nullptr;
  for (int64_t first = 0; first < steps; first += each) {
    const auto part = [&](int side) -> Instruction& {
      Instruction& whole = Unwidened(product.operand(side));
      return each == steps ? whole
                           : b.SliceInDim(whole, along[side], first, std::min(first + each, steps));
    };
    Instruction& left = part(0);
    Instruction& right = part(1);
    const std::vector<Instruction*> rights =
        SlicesOf(b, right, BitWidth(right.type()) <= kSliceBits);
    for (Instruction* x : SlicesOf(b, left, left.type() != ElementType::kU8)) {
      for (Instruction* y : rights) {
        Instruction& sum = b.Add({.opcode = product.opcode(),
                                  .shape = product.shape().WithType(ElementType::kF32),
                                  .operands = {x, y},
                                  .attributes = product.attributes(),
                                  .name = product.name()});
        SetSlicingRole(sum, SlicingRole::kProduct);
        Instruction* term = &b.Convert(b.Convert(sum, ElementType::kS32), product.type());
        total = total == nullptr ? term : &b.Binary(kAdd, *total, *term);
      }
    }
  }
  return *total;
}

}  // namespace tilewright
