#include "passes/spmd/factors.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "absl/functional/function_ref.h"
#include "hlo/computation.h"
#include "hlo/index/index_map.h"
#include "hlo/size_rules.h"
#include "passes/rules/queries.h"

namespace tilewright::spmd {
namespace {

using enum Opcode;

bool IsPlainWindow(const WindowDimension& window) { return window == WindowDimension(); }

// Such as an argmax: it returns one of its operands, so it may meet its initial value twice.
bool OnlySelects(const Computation& reducer) {
  constexpr Opcode kSelecting[] = {kParameter, kCompare, kSelect, kAnd, kOr, kTuple};
  return std::ranges::all_of(reducer.PostOrder(), [&](const Instruction* step) {
    return std::ranges::count(kSelecting, step->opcode()) > 0 &&
           (step->type() == ElementType::kPred ||
            (step->opcode() != kAnd && step->opcode() != kOr));
  });
}

class RuleBuilder {
 public:
  explicit RuleBuilder(const Instruction& instruction) : instruction_(instruction) {
    for (const Instruction* operand : instruction.operands()) shapes_.push_back(&operand->shape());
    for (const Shape* leaf : instruction.shape().Leaves()) shapes_.push_back(leaf);
    for (const Shape* shape : shapes_) rule_.arrays.emplace_back(shape->rank(), kNoFactor);
    indices_.resize(shapes_.size());
  }

  FactorRule Build() && {
    const auto has_elements = [](const Shape* s) {
      return s->is_array() && s->element_count() > 0;
    };
    if (std::ssize(shapes_) > operand_count() && std::ranges::all_of(shapes_, has_elements))
      Derive();
    return std::move(rule_);
  }

 private:
  int64_t operand_count() const { return instruction_.operand_count(); }
  const Shape& result() const { return *shapes_.back(); }

  void Derive() {
    const Opcode opcode = instruction_.opcode();
    const int64_t rank = result().rank();
    if (Has(opcode, kElementwise) || opcode == kMap || opcode == kIota) {
      rule_.passes_through = true;
      return ShareAlike([](int64_t) { return true; });
    }
    switch (opcode) {
      case kReshape:
        return Reshape();
      case kBroadcast:
      case kTranspose:
      case kReverse:
      case kSlice:
      case kPad:
      case kConcatenate:
        return Movement();
      case kDot:
      case kConvolution:
        return Multiplication();
      case kReduce:
        return Reduction();
      case kGather:
        return Indirect(GatherIndex(instruction_, Variables(result().dims())), result().dims());
      case kScatter:
        if (operand_count() != 3) return;
        return Indirect(ScatterIndex(instruction_, Variables(shapes_[2]->dims())),
                        shapes_[2]->dims());
      case kReduceWindow:
      case kSelectAndScatter: {
        const std::vector<WindowDimension>& window = instruction_.get<Window>().dims;
        ShareAlike([&](int64_t d) { return IsPlainWindow(window[d]); });
        for (int64_t d = 0; d < rank && CombinerFor(instruction_); ++d)
          AddWindowed(window[d], d, d, d);
        return;
      }
      case kDynamicSlice:
      case kDynamicUpdateSlice:
        return ShareAlike([](int64_t) { return true; });
      case kSort:
        return ShareAlike([&](int64_t d) { return d != instruction_.get<SortConfig>().dimension; });
      case kTopk:
        return ShareAlike([&](int64_t d) { return d < rank - 1; });
      case kFft:
        return ShareAlike([&](int64_t d) {
          return d < rank - std::ssize(instruction_.get<FftConfig>().lengths);
        });
      case kCholesky:
      case kTriangularSolve:
        return ShareAlike([&](int64_t d) { return d < rank - 2; });
      default:
        return;
    }
  }

  int64_t Add(const Factor& factor) {
    rule_.factors.push_back(factor);
    return std::ssize(rule_.factors) - 1;
  }

  // The dimensions that `may_share` allows, and that have one size in all arrays but the scalars.
  void ShareAlike(absl::FunctionRef<bool(int64_t)> may_share) {
    for (int64_t d = 0; d < result().rank(); ++d) {
      const auto agrees = [&](const Shape* shape) {
        return shape->is_scalar() ||
               (shape->rank() == result().rank() && shape->dim(d) == result().dim(d));
      };
      const bool has_scalar_for_elements =
          instruction_.opcode() == kBitcastConvert && shapes_[0]->is_scalar();
      if (!may_share(d) || has_scalar_for_elements || !std::ranges::all_of(shapes_, agrees))
        continue;
      const int64_t factor = Add({});
      for (Dims& array : rule_.arrays) {
        if (!array.empty()) array[d] = factor;
      }
    }
  }

  // Each run of dimensions can be cut along its first.
  void Reshape() {
    rule_.passes_through = true;
    const Dims& from = shapes_[0]->dims();
    const Dims& to = result().dims();
    for (ReshapeGroup run : ReshapeGroups(from, result())) {
      while (run.from_begin < run.from_end && from[run.from_begin] == 1) ++run.from_begin;
      while (run.to_begin < run.to_end && to[run.to_begin] == 1) ++run.to_begin;
      if (run.from_begin == run.from_end || run.to_begin == run.to_end) continue;
      const int64_t before = from[run.from_begin];
      const int64_t after = to[run.to_begin];
      rule_.arrays[0][run.from_begin] = rule_.arrays[1][run.to_begin] =
          Add({.multiple = before == after ? 0 : std::gcd(before, after)});
    }
  }

  static Index Variables(DimSpan sizes, int64_t first = 0) {
    Index index;
    for (const int64_t size : sizes)
      index.push_back(IndexExpr::Variable(static_cast<int32_t>(first + std::ssize(index)), size));
    return index;
  }

  // A variable is a factor if it is all of each index that uses it, over the whole dimension.
  void ShareVariable(int64_t variable, int64_t size, Factor factor = {}) {
    std::vector<int64_t*> places;
    factor.is_in_result = false;
    for (size_t a = 0; a < indices_.size(); ++a) {
      for (size_t d = 0; d < indices_[a].size(); ++d) {
        if (!indices_[a][d].Uses(static_cast<int32_t>(variable))) continue;
        if (indices_[a][d].AsVariable() != variable || shapes_[a]->dim(d) != size) return;
        places.push_back(&rule_.arrays[a][d]);
        factor.is_in_result |= a + 1 == indices_.size();
      }
    }
    if (size == 1 || (!factor.is_in_result && !HasPartialResults())) return;
    const int64_t number = Add(factor);
    for (int64_t* place : places) *place = number;
  }

  bool HasPartialResults() const {
    return CombinerFor(instruction_) ||
           (instruction_.opcode() == kReduce && operand_count() > 2 &&
            instruction_.dimensions().size() == 1 && OnlySelects(instruction_.callee()));
  }

  void Movement() {
    rule_.passes_through = instruction_.opcode() == kTranspose;
    indices_.back() = Variables(result().dims());
    for (int64_t i = 0; i < (instruction_.opcode() == kPad ? 1 : operand_count()); ++i)
      indices_[i] = OperandIndex(instruction_, i, indices_.back()).index;
    for (int64_t d = 0; d < result().rank(); ++d) {
      // Along this one, an operand of one element has a constant index.
      if (instruction_.opcode() == kConcatenate && d == instruction_.dimensions()[0]) continue;
      if (instruction_.opcode() == kPad &&
          instruction_.get<Padding>().dims[d] != PaddingDimension())
        continue;
      ShareVariable(d, result().dim(d));
    }
  }

  void Multiplication() {
    const int64_t rank = result().rank();
    const Dims contracted = ContractedSizes(instruction_);
    indices_[2] = Variables(result().dims());
    FactorIndices factors = FactorsOf(instruction_, indices_[2], Variables(contracted, rank));
    indices_[0] = std::move(factors.lhs.index);
    indices_[1] = std::move(factors.rhs);
    const auto* convolution = instruction_.attributes_if<ConvolutionConfig>();
    const Dims spatial = convolution != nullptr ? convolution->labels.output_spatial : Dims();
    for (const int64_t d : OtherDims(rank, spatial)) ShareVariable(d, result().dim(d));
    for (int64_t i = std::ssize(spatial); i < std::ssize(contracted); ++i)
      ShareVariable(rank + i, contracted[i]);
    for (int64_t i = 0; i < std::ssize(spatial); ++i)
      AddWindowed(convolution->window.dims[i], i, convolution->labels.input_spatial[i], spatial[i]);
  }

  // Only where each shard of the result starts at the start of a shard of the input, and the halo
  // lies within the next shard.
  void AddWindowed(const WindowDimension& window, int64_t place, int64_t input, int64_t output) {
    const int64_t size = shapes_[0]->dim(input);
    const Halo halo = HaloOf(window);
    if (rule_.arrays[0][input] != kNoFactor || window.base_dilation != 1 || halo.before < 0 ||
        size != result().dim(output) * window.stride)
      return;
    rule_.arrays[0][input] = rule_.arrays.back()[output] =
        Add({.kind = Factor::Kind::kWindowed,
             .multiple = result().dim(output),
             .most = size / std::max<int64_t>({halo.before, halo.after, 1}),
             .place = place});
  }

  void Reduction() {
    const Dims& sizes = shapes_[0]->dims();
    const Index all = Variables(sizes);
    const Index kept = Pick(all, OtherDims(std::ssize(sizes), instruction_.dimensions()));
    std::fill_n(indices_.begin(), operand_count() / 2, all);
    std::fill(indices_.begin() + operand_count(), indices_.end(), kept);
    for (int64_t d = 0; d < std::ssize(sizes); ++d) ShareVariable(d, sizes[d]);
  }

  // The variables run over `sizes`, which are those of the result or of the updates.
  void Indirect(const IndirectIndex& index, const Dims& sizes) {
    if (index.starts.empty()) return;
    const bool is_scatter = instruction_.opcode() == kScatter;
    indices_[0] = index.offsets;
    indices_[1] = index.starts[0].in_indices;
    indices_[2] = Variables(sizes);
    if (is_scatter) indices_[3] = index.offsets;
    for (int64_t v = 0; v < std::ssize(sizes); ++v) {
      const bool moves = std::ranges::any_of(index.starts, [&](const IndirectIndex::Start& start) {
        return index.offsets[start.operand_dim].Uses(static_cast<int32_t>(v));
      });
      // Padding would be scattered too.
      if (!moves) ShareVariable(v, sizes[v], {.multiple = is_scatter ? sizes[v] : 0});
    }
    if (shapes_[1]->type() != ElementType::kS32 || (!is_scatter && !HasPartialResults())) return;
    for (int64_t i = 0; i < std::ssize(index.starts); ++i) {
      const int64_t d = index.starts[i].operand_dim;
      if (index.starts[i].window != 1 || shapes_[0]->dim(d) > INT32_MAX) continue;
      rule_.arrays[0][d] = Add({.kind = Factor::Kind::kIndexed,
                                .is_in_result = is_scatter,
                                .multiple = shapes_[0]->dim(d),
                                .place = i});
      if (is_scatter) rule_.arrays[3][d] = rule_.arrays[0][d];
    }
  }

  const Instruction& instruction_;
  std::vector<const Shape*> shapes_;  // As the rule's arrays are listed, as is the next.
  std::vector<Index> indices_;
  FactorRule rule_;
};

}  // namespace

FactorRule RuleOf(const Instruction& instruction) { return RuleBuilder(instruction).Build(); }

FactorRule IdentityRule(const Shape& array) {
  return {
      std::vector<Factor>(array.rank()), {Sequence(array.rank()), Sequence(array.rank())}, true};
}

std::optional<Opcode> CombinerFor(const Instruction& instruction) {
  using enum ElementType;
  constexpr ElementType kFloats[] = {kBf16, kF16, kF32, kF64};
  constexpr Opcode kCombiners[] = {kAdd, kMultiply, kMaximum, kMinimum, kAnd, kOr, kXor};
  const ElementType type = instruction.type();
  const bool is_number = IsInteger(type) || std::ranges::count(kFloats, type) > 0;
  switch (instruction.opcode()) {
    case kDot:
    case kConvolution:
    case kGather:
      return is_number ? std::optional(kAdd) : std::nullopt;
    case kReduce:
    case kReduceWindow:
    case kScatter: {
      const std::optional<Opcode> combiner = rules::CombinerOf(instruction.callee());
      const bool suits = (is_number || type == kPred) && instruction.operand(0).type() == type &&
                         combiner && std::ranges::count(kCombiners, *combiner) > 0;
      return suits ? combiner : std::nullopt;
    }
    default:
      return std::nullopt;
  }
}

Halo HaloOf(const WindowDimension& window) {
  const int64_t extent = (window.size - 1) * window.window_dilation + 1;
  return {window.padding_low, extent - window.stride - window.padding_low};
}

}  // namespace tilewright::spmd
