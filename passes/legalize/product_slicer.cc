#include "passes/legalize/product_slicer.h"

#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include "hlo/builder.h"
#include "passes/legalize/byte_products.h"
#include "passes/target.h"
#include "xla/status.h"

// Slices keep 24 bits below the largest element that shares their scale. So each row and column
// gets a scale of its own, after each term has been balanced between the two factors. All scales
// are powers of two, which round nothing.

namespace tilewright {
namespace {

using enum Opcode;
constexpr ElementType kF32 = ElementType::kF32;
constexpr ElementType kS32 = ElementType::kS32;

constexpr int kMantissaBits = 23;
constexpr int64_t kBias = 127;
constexpr int64_t kExponentOfInfinity = 255;

// The dimensions of one factor.
struct Sides {
  Dims terms;  // Those along which it is balanced against the other, in the same order as there.
  Dims own;    // Those along which its scale varies,
  Dims in_result;  // and where the result has them.
};

Dims Run(int64_t first, size_t count) {
  Dims dims(count);
  std::iota(dims.begin(), dims.end(), first);
  return dims;
}

std::array<Sides, 2> SidesOf(const Instruction& product) {
  if (const auto* convolution = product.attributes_if<ConvolutionConfig>()) {
    const ConvolutionLabels& labels = convolution->labels;
    return {Sides{{labels.input_feature}, {labels.input_batch}, {labels.output_batch}},
            Sides{{labels.kernel_input_feature},
                  {labels.kernel_output_feature},
                  {labels.output_feature}}};
  }
  const auto& dot = product.get<DotDimensions>();
  int64_t next = std::ssize(dot.lhs_batch);
  const auto sides = [&](const Instruction& factor, const Dims& batch, const Dims& contracting) {
    const Dims terms = Join(batch, contracting);
    const Dims free = OtherDims(factor.shape().rank(), terms);
    const Dims placed = Run(std::exchange(next, next + std::ssize(free)), free.size());
    return Sides{terms, Join(batch, free), Join(Run(0, batch.size()), placed)};
  };
  const Sides left = sides(product.operand(0), dot.lhs_batch, dot.lhs_contracting);
  return {left, sides(product.operand(1), dot.rhs_batch, dot.rhs_contracting)};
}

// For each of `dims`, its place among them in rising order.
Dims Ranks(DimSpan dims) {
  Dims ranks;
  for (const int64_t d : dims)
    ranks.push_back(std::ranges::count_if(dims, [&](int64_t other) { return other < d; }));
  return ranks;
}

class Slicer {
 public:
  explicit Slicer(const Instruction& product) : product_(product), b_(product) {}

  const absl::Status& status() const { return b_.status(); }

  Instruction& Slice(const Slicing& slicing) {
    const std::array<Sides, 2> sides = SidesOf(product_);
    std::array<Instruction*, 2> factors;
    for (const int i : {0, 1}) factors[i] = &b_.Convert(product_.operand(i), kF32);
    const std::array<Instruction*, 2> peaks = {&Peaks(*factors[0], 0), &Peaks(*factors[1], 1)};
    Instruction& shift =
        BalancingExponent(Largest(*peaks[0], sides[0].terms), Largest(*peaks[1], sides[1].terms));
    std::array<Instruction*, 2> scales;
    for (const int i : {0, 1}) {
      const SliceWidths widths = i == 0 ? slicing.left : slicing.right;
      Instruction& balance =
          PowerOfTwo(Measure(i == 0 ? kAdd : kSubtract, Like(shift, kBias), shift));
      Instruction& balanced =
          Cut(kMultiply, *factors[i], Along(balance, sides[i].terms, *factors[i]));
      Instruction& measured =
          peaks[i] == factors[i]
              ? balanced
              : Finite(Measure(kMultiply, *peaks[i], Along(balance, sides[i].terms, *peaks[i])));
      const auto [scale, inverse] = ScaleOf(Largest(measured, sides[i].own), widths.bits);
      scales[i] = scale;
      factors[i] =
          &SumOfSlices(Cut(kMultiply, balanced, Along(*inverse, sides[i].own, balanced)), widths);
    }
    Instruction* result = &b_.Add({.opcode = product_.opcode(),
                                   .shape = product_.shape().WithType(kF32),
                                   .operands = {factors[0], factors[1]},
                                   .attributes = product_.attributes(),
                                   .name = product_.name()});
    for (const int i : {0, 1})
      result = &b_.Binary(kMultiply, *result, Along(*scales[i], sides[i].in_result, *result));
    return b_.Convert(*result, product_.type());
  }

 private:
  static Instruction& As(SlicingRole role, Instruction& instruction) {
    SetSlicingRole(instruction, role);
    return instruction;
  }
  Instruction& Measure(Opcode opcode, Instruction& a, Instruction& b) {
    return As(SlicingRole::kMeasure, b_.Binary(opcode, a, b));
  }
  Instruction& Cut(Opcode opcode, Instruction& a, Instruction& b) {
    return As(SlicingRole::kCut, b_.Binary(opcode, a, b));
  }
  Instruction& Like(const Instruction& other, double value) {
    return b_.Full(Shape(other.type(), other.shape().dims()), value);
  }

  // With zeros in place of what is not.
  Instruction& Finite(Instruction& x) {
    return As(SlicingRole::kMeasure, b_.Select(IsFinite(ExponentOf(x)), x, Like(x, 0)));
  }

  // What stands for a factor where it is measured. A convolution's are read once, for the largest
  // magnitude in each image and feature. One pixel that is not finite must not spoil the rest.
  Instruction& Peaks(Instruction& factor, int side) {
    const auto* convolution = product_.attributes_if<ConvolutionConfig>();
    if (convolution == nullptr) return factor;
    Instruction& magnitudes = As(SlicingRole::kMeasure, b_.Unary(kAbs, factor));
    Instruction* peaks =
        &As(SlicingRole::kMeasure,
            b_.Select(b_.Compare(Comparison::Direction::kLt, magnitudes,
                                 Like(factor, std::numeric_limits<double>::infinity())),
                      magnitudes, Like(factor, 0)));
    // One dimension at a time, since the first then takes whole tiles.
    for (const int64_t d :
         side == 0 ? convolution->labels.input_spatial : convolution->labels.kernel_spatial) {
      Dims sizes = peaks->shape().dims();
      if (std::exchange(sizes[d], 1) == 1) continue;
      peaks = &b_.Reshape(
          As(SlicingRole::kMeasure, b_.Reduce(*peaks, b_.Full(Shape(kF32, {}), 0), {d}, kMaximum)),
          sizes);
    }
    return *peaks;
  }

  // The largest magnitudes, with the dimensions `kept` in that order.
  Instruction& Largest(Instruction& x, DimSpan kept) {
    Instruction& magnitudes = As(SlicingRole::kMeasure, b_.Unary(kAbs, x));
    Instruction& largest =
        As(SlicingRole::kMeasure, b_.Reduce(magnitudes, b_.Full(Shape(kF32, {}), 0),
                                            OtherDims(x.shape().rank(), kept), kMaximum));
    return b_.Transpose(largest, Ranks(kept));
  }

  // The dimensions of `x` become those `dims` of an array like `whole`.
  Instruction& Along(Instruction& x, DimSpan dims, const Instruction& whole) {
    Dims rising(dims.begin(), dims.end());
    std::ranges::sort(rising);
    return b_.Broadcast(b_.Transpose(x, InversePermutation(Ranks(dims))), whole.shape().dims(),
                        rising);
  }

  // With its bias, of a magnitude.
  Instruction& ExponentOf(Instruction& x) {
    Instruction& bits = b_.BitcastConvert(x, kS32);
    return Measure(kAnd, Measure(kShiftRightLogical, bits, Like(bits, kMantissaBits)),
                   Like(bits, kExponentOfInfinity));
  }

  Instruction& PowerOfTwo(Instruction& exponent) {
    return b_.BitcastConvert(Measure(kShiftLeft, exponent, Like(exponent, kMantissaBits)), kF32);
  }

  Instruction& IsFinite(Instruction& exponent) {
    return b_.Compare(Comparison::Direction::kLt, exponent, Like(exponent, kExponentOfInfinity));
  }

  // What the left factor gains and the right one loses, to make them equally large. A term that is
  // not finite stays as it is, or it would take the accuracy of all other rows with it.
  Instruction& BalancingExponent(Instruction& of_left, Instruction& of_right) {
    Instruction& left = ExponentOf(of_left);
    Instruction& right = ExponentOf(of_right);
    Instruction* half =
        &Measure(kShiftRightArithmetic, Measure(kSubtract, right, left), Like(left, 1));
    half =
        &Measure(kMinimum, Measure(kMaximum, *half, Like(left, 1 - kBias)), Like(left, kBias - 1));
    return b_.Select(IsFinite(Measure(kMaximum, left, right)), *half, Like(left, 0));
  }

  // A power of two so far above `largest` that no first slice is rounded up to it, and its inverse.
  // The scale is NaN where the matrix unit would take what is not finite for a number.
  std::pair<Instruction*, Instruction*> ScaleOf(Instruction& largest, int bits) {
    Instruction& own =
        ExponentOf(Measure(kMultiply, largest, Like(largest, 1 + std::exp2(1 - bits))));
    Instruction& exponent =
        Measure(kMinimum, Measure(kAdd, own, Like(own, 1)), Like(own, 2 * kBias - 1));
    return {&As(SlicingRole::kMeasure,
                b_.Select(IsFinite(ExponentOf(largest)), PowerOfTwo(exponent),
                          Like(largest, std::numeric_limits<double>::quiet_NaN()))),
            &PowerOfTwo(Measure(kSubtract, Like(own, 2 * kBias), exponent))};
  }

  // Of values between -1 and 1.
  Instruction& SumOfSlices(Instruction& x, SliceWidths widths) {
    Instruction* rest = &x;
    Instruction* sum = nullptr;
    for (int i = 1; i <= widths.count; ++i) {
      // What a slice leaves may be exactly half its unit, for which the second one keeps a bit.
      const int unit = (i == 1 ? 1 : 2) - i * widths.bits;
      // Its last place is the slice's unit, so adding it rounds to that.
      Instruction& rounder = Like(x, 1.5 * std::exp2(kMantissaBits + unit));
      Instruction& rounded = Cut(kSubtract, Cut(kAdd, *rest, rounder), rounder);
      // The first slice keeps what is not finite, for a convolution that ends up on the vector
      // unit.
      const bool may_be_nan = i == 1 && product_.opcode() == kConvolution;
      Instruction& slice = b_.Convert(As(may_be_nan ? SlicingRole::kMeasure : SlicingRole::kCut,
                                         b_.Convert(rounded, ElementType::kBf16)),
                                      kF32);
      if (i < widths.count) rest = &Cut(kSubtract, *rest, rounded);
      if (may_be_nan) rest = &Finite(*rest);
      sum = sum == nullptr ? &slice : &As(SlicingRole::kSum, b_.Binary(kAdd, *sum, slice));
    }
    return *sum;
  }

  const Instruction& product_;
  Builder b_;
};

class ProductSlicer final : public Pass {
 public:
  explicit ProductSlicer(const Target& target) : target_(target) {}

  absl::string_view name() const override { return "product-slicer"; }

  absl::Status Run(Module& module, Rewriter& rewriter) const override {
    for (Computation* computation : ExecutedComputations(module)) {
      for (Instruction* instruction : computation->PostOrder()) {
        // Since an earlier run made this, other passes may have changed what it adds.
        if (SlicingRoleOf(*instruction)) {
          SetSlicingRole(*instruction, std::nullopt);
          rewriter.NoteChange();
        }
        if (instruction->opcode() != kDot && instruction->opcode() != kConvolution) continue;
        if (IsProductOfBytes(*instruction) && target_.Objection(*instruction).empty() &&
            rewriter.Permit(name(), *instruction)) {
          Builder builder(*instruction);
          Instruction& sliced = ProductOfBytes(builder, *instruction);
          RETURN_IF_ERROR(builder.status());
          RETURN_IF_ERROR(rewriter.Replace(*instruction, sliced));
          continue;
        }
        const std::optional<Slicing> slicing = target_.SlicingFor(*instruction);
        if (!slicing || !rewriter.Permit(name(), *instruction)) continue;
        Slicer slicer(*instruction);
        Instruction& sliced = slicer.Slice(*slicing);
        RETURN_IF_ERROR(slicer.status());
        RETURN_IF_ERROR(rewriter.Replace(*instruction, sliced));
      }
    }
    return absl::OkStatus();
  }

 private:
  const Target& target_;
};

}  // namespace

std::unique_ptr<Pass> MakeProductSlicer(const Target* target) {
  return std::make_unique<ProductSlicer>(*target);
}

}  // namespace tilewright
