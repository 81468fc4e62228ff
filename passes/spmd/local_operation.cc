#include "passes/spmd/local_operation.h"

#include <algorithm>
#include <utility>

#include "passes/rules/queries.h"

namespace tilewright::spmd {
namespace {

using enum Opcode;
using Direction = Comparison::Direction;

class LocalOperation {
 public:
  LocalOperation(const AssignedOperation& operation, Operands operands, ShardBuilder& builder)
      : op_(operation),
        b_(builder),
        spec_(operation.instruction.spec()),
        first_result_(operands.size()),
        split_(operation.assignment.SplitOf(first_result_)),
        partial_(operation.assignment.PartialAxes()),
        combiner_(CombinerFor(operation.instruction)) {
    spec_.operands = std::move(operands);
    std::vector<Shape> leaves;
    for (size_t a = first_result_; a < op_.arrays.size(); ++a)
      leaves.push_back(b_.mesh().ShardShape(op_.arrays[a]->shape, split_));
    sizes_ = leaves[0].dims();
    spec_.shape = spec_.shape.is_tuple() ? Shape::Tuple(std::move(leaves)) : leaves[0];
  }

  std::vector<Shard> Build() && {
    const Operands given = spec_.operands;
    for (size_t a = 0; a < first_result_; ++a) {
      for (int64_t d = 0; d < std::ssize(op_.rule.arrays[a]); ++d) PrepareDimension(a, d);
    }
    ResizeAttributes();
    if (!partial_.empty() && combiner_) CountOnce(*combiner_);
    Instruction& result = b_.Add(spec_);
    KeepAnnotations(result);
    if (spec_.shape.is_tuple()) return Unpacked(partial_.empty() ? result : ReduceAgain(result));
    if (spec_.opcode == kIota) return {{&Continued(result), split_}};
    if (partial_.empty() || !combiner_) return {{&result, split_}};
    return {Combined(result, *combiner_, given)};
  }

 private:
  const Value& whole_result() const { return *op_.arrays[first_result_]; }

  void PrepareDimension(size_t operand, int64_t d) {
    const int64_t number = op_.rule.arrays[operand][d];
    if (number == kNoFactor || op_.assignment.of(number).empty()) return;
    const Factor& factor = op_.rule.factors[number];
    const Axes& axes = op_.assignment.of(number);
    if (factor.kind == Factor::Kind::kWindowed) return AddHalo(d, axes, factor.place);
    if (factor.kind == Factor::Kind::kIndexed) return ShiftIndices(d, axes, factor.place);
    const int64_t size = op_.arrays[operand]->shape.dim(d);
    if (factor.is_in_result || size % b_.mesh().Count(axes) == 0) return;
    Instruction*& x = spec_.operands[operand];
    Instruction& fill = combiner_ ? b_.Identity(*combiner_, x->type())
                                  : *spec_.operands[first_result_ / 2 + operand];
    x = &b_.FillPadding(*x, d, axes, size, fill);
  }

  void AddHalo(int64_t d, const Axes& axes, int64_t place) {
    auto* convolution = std::get_if<ConvolutionConfig>(&spec_.attributes);
    WindowDimension& window =
        (convolution != nullptr ? convolution->window : std::get<Window>(spec_.attributes))
            .dims[place];
    const Halo halo = HaloOf(window);
    window.padding_low = window.padding_high = 0;
    Instruction& x = *spec_.operands[0];
    const int64_t size = x.shape().dim(d);
    // The devices at the ends receive zeros, which is right only for a convolution.
    const auto fetch = [&](int64_t start, int64_t limit, int64_t distance) {
      Instruction& piece = b_.Shift(b_.SliceInDim(x, d, start, limit), axes, distance);
      if (convolution != nullptr || !combiner_) return &piece;
      const Dims& sizes = piece.shape().dims();
      Instruction& is_end = b_.IsAt(axes, distance > 0 ? 0 : b_.mesh().Count(axes) - 1, sizes);
      return &b_.Select(is_end, b_.Broadcast(b_.Identity(*combiner_, x.type()), sizes, {}), piece);
    };
    Operands pieces = {&x};
    if (halo.before > 0) pieces.insert(pieces.begin(), fetch(size - halo.before, size, 1));
    if (halo.after > 0) pieces.push_back(fetch(0, halo.after, -1));
    spec_.operands[0] =
        &b_.SliceInDim(b_.Concatenate(pieces, d), d, 0, halo.before + size + halo.after);
  }

  // A scatter drops what falls outside its shard. A gather clamps, so its results need a mask.
  void ShiftIndices(int64_t d, const Axes& axes, int64_t place) {
    const auto* gather = std::get_if<GatherDimensions>(&spec_.attributes);
    const int64_t along = gather != nullptr
                              ? gather->index_vector_dim
                              : std::get<ScatterDimensions>(spec_.attributes).index_vector_dim;
    Instruction& indices = *spec_.operands[1];
    const Shape& shape = indices.shape();
    const int64_t own = spec_.operands[0]->shape().dim(d);
    const auto clamped = [&](Instruction& x, int64_t size) -> Instruction& {
      Instruction& least = b_.FullInteger(x.shape(), 0);
      return b_.Add({kClamp, {}, {&least, &x, &b_.FullInteger(x.shape(), size - 1)}});
    };
    Instruction& within =
        gather != nullptr ? clamped(indices, op_.arrays[0]->shape.dim(d)) : indices;
    Instruction* shifted =
        &b_.Binary(kSubtract, within,
                   b_.Broadcast(b_.Convert(b_.Offset(axes, own), shape.type()), shape.dims(), {}));
    spec_.operands[1] = shifted;
    if (along < shape.rank()) {
      if (shape.dim(along) > 1) {
        Instruction& places = b_.Iota(shape, along);
        spec_.operands[1] = &b_.Select(
            b_.Compare(Direction::kEq, places, b_.FullInteger(shape, place)), *shifted, indices);
      }
      if (gather == nullptr) return;
      shifted = &b_.Reshape(b_.SliceInDim(*shifted, along, place, place + 1),
                            Pick(shape.dims(), OtherDims(shape.rank(), {along})));
    }
    if (gather == nullptr) return;
    masks_.push_back(&b_.Broadcast(b_.Compare(Direction::kEq, clamped(*shifted, own), *shifted),
                                   sizes_, OtherDims(std::ssize(sizes_), gather->offset_dims)));
  }

  void ResizeAttributes() {
    Attributes& attributes = spec_.attributes;
    const auto operand = [&](int64_t i) -> const Shape& { return spec_.operands[i]->shape(); };
    if (auto* bounds = std::get_if<SliceBounds>(&attributes)) {
      for (size_t d = 0; d < split_.size(); ++d) {
        if (!split_[d].empty()) bounds->limits[d] = sizes_[d];
      }
    } else if (auto* slice = std::get_if<SliceSizes>(&attributes)) {
      slice->sizes = sizes_;
    } else if (auto* gather = std::get_if<GatherDimensions>(&attributes)) {
      for (int64_t d = 0; d < operand(0).rank(); ++d)
        gather->slice_sizes[d] = std::min(gather->slice_sizes[d], operand(0).dim(d));
    } else if (auto* convolution = std::get_if<ConvolutionConfig>(&attributes)) {
      const ConvolutionLabels& labels = convolution->labels;
      convolution->feature_group_count =
          operand(0).dim(labels.input_feature) / operand(1).dim(labels.kernel_input_feature);
      convolution->batch_group_count =
          operand(0).dim(labels.input_batch) / sizes_[labels.output_batch];
    }
  }

  // What the whole operation starts from must not be in every partial result.
  void CountOnce(Opcode combiner) {
    const ElementType type = spec_.shape.type();
    if (spec_.opcode == kReduce && !rules::IsIdentityOf(combiner, *spec_.operands[1]))
      spec_.operands[1] = &b_.Identity(combiner, type);
    if (spec_.opcode == kScatter) {
      Instruction& is_first = b_.IsAt(partial_, 0, sizes_);
      spec_.operands[0] = &b_.Select(is_first, *spec_.operands[0],
                                     b_.Broadcast(b_.Identity(combiner, type), sizes_, {}));
    }
    // A part of a sum may overflow f16 where the whole does not.
    if (type == ElementType::kF16 && (spec_.opcode == kDot || spec_.opcode == kConvolution))
      spec_.shape = spec_.shape.WithType(ElementType::kF32);
  }

  void KeepAnnotations(Instruction& result) const {
    if (!op_.instruction.has_annotations()) return;
    Annotations annotations = op_.instruction.annotations();
    annotations.sharding = {};
    result.set_annotations(std::move(annotations));
  }

  Shard Combined(Instruction& partial, Opcode combiner, const Operands& given) {
    Instruction* own = &partial;
    for (Instruction* mask : masks_)
      own = &b_.Select(*mask, *own, b_.Broadcast(b_.Identity(combiner, own->type()), sizes_, {}));
    const Value& whole = whole_result();
    Shard total = b_.Combine({own, split_}, partial_, combiner, whole.shape, whole.split);
    total.value = &b_.Convert(*total.value, whole.shape.type());
    if (spec_.opcode == kReduce && spec_.operands[1] != given[1])
      total.value = &b_.Binary(combiner, b_.Broadcast(*given[1], total.value->shape().dims(), {}),
                               *total.value);
    return total;
  }

  // For a reducer that no all-reduce can apply.
  Instruction& ReduceAgain(Instruction& partial) {
    InstructionSpec again = spec_;
    again.attributes = Dimensions{{0}};
    for (size_t i = 0; i < first_result_ / 2; ++i)
      again.operands[i] =
          &b_.AllGather(b_.Reshape(b_.GetTupleElement(partial, i), Join({1}, sizes_)), 0, partial_);
    return b_.Add(std::move(again));
  }

  std::vector<Shard> Unpacked(Instruction& tuple) {
    std::vector<Shard> shards;
    shards.reserve(spec_.shape.elements().size());
    for (int64_t i = 0; i < std::ssize(spec_.shape.elements()); ++i)
      shards.push_back({&b_.GetTupleElement(tuple, i), split_});
    return shards;
  }

  // Each shard counts on from the one before. Narrow types could not do that exactly.
  Instruction& Continued(Instruction& iota) {
    const int64_t d = op_.instruction.dimensions()[0];
    if (split_[d].empty()) return iota;
    Instruction& offsets = b_.Broadcast(b_.Offset(split_[d], sizes_[d]), sizes_, {});
    return b_.Convert(b_.Binary(kAdd, b_.Iota(offsets.shape(), d), offsets), iota.type());
  }

  const AssignedOperation& op_;
  ShardBuilder& b_;
  InstructionSpec spec_;
  size_t first_result_;  // Among the rule's arrays.
  Split split_;          // Of the results, as are the sizes.
  Dims sizes_;
  Axes partial_;
  std::optional<Opcode> combiner_;
  Operands masks_;  // Of the gathered elements that are this device's.
};

}  // namespace

std::vector<Shard> BuildLocally(const AssignedOperation& operation, Operands operands,
                                ShardBuilder& builder) {
  return LocalOperation(operation, std::move(operands), builder).Build();
}

}  // namespace tilewright::spmd
