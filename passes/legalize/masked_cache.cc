#include <algorithm>
#include <optional>

#include "hlo/index/tiling.h"
#include "passes/legalize/expansions.h"
#include "passes/rules/queries.h"

// A step of decoding reads a long cache, of which a mask rules out all past the position. These
// expansions put zeros in place of that end, under a condition that a reader can test for each
// tile, so it is never read.

namespace tilewright::legalize {
namespace {

using enum Opcode;

constexpr int kBitsOfTileSide = 5;
// A shorter cache is read in about the time that finding its end takes.
constexpr int64_t kShortestCache = 1024;
// With more queries for each key, arithmetic sets the pace.
constexpr int64_t kMostQueries = Tiling::kSide;
// A score this low has no weight beside a real one.
constexpr double kMaskedScore = -1e30;

// An array, and its dimension that runs along the cache.
struct Along {
  Instruction* array;
  int64_t dim;
  int64_t length() const { return array->shape().dim(dim); }
  Opcode opcode() const { return array->opcode(); }
  Along operand(int64_t i) const { return {&array->operand(i), dim}; }
};

int64_t StrideOf(const Shape& shape, int64_t dim) {
  return Product(DimSpan(shape.dims()).subspan(dim + 1));
}

// The same dimension in the first operand, if the instruction only moves or converts that.
std::optional<Along> BeforeMove(Along x) {
  if (x.opcode() == kConvert) return x.operand(0);
  if (x.opcode() == kTranspose) return Along{&x.array->operand(0), x.array->dimensions()[x.dim]};
  if (x.opcode() != kReshape) return std::nullopt;
  for (Along source = {&x.array->operand(0), 0}; source.dim < source.array->shape().rank();
       ++source.dim) {
    if (source.length() == x.length() &&
        StrideOf(source.array->shape(), source.dim) == StrideOf(x.array->shape(), x.dim))
      return source;
  }
  return std::nullopt;
}

Along BeforeMoves(Along x) {
  const std::optional<Along> source = BeforeMove(x);
  return source ? BeforeMoves(*source) : x;
}

// The mask of a select that rules scores out, before it is broadcast.
std::optional<Along> MaskOf(Along select) {
  if (select.opcode() != kSelect || select.length() < kShortestCache ||
      select.length() % Tiling::kSide != 0 ||
      !(rules::SplatNumber(select.array->operand(2)).value_or(0) <= kMaskedScore))
    return std::nullopt;
  Along mask = select.operand(0);
  while (mask.opcode() == kBroadcast) {
    const Dims& kept = mask.array->dimensions();
    const auto* place = std::ranges::find(kept, mask.dim);
    if (place == kept.end()) return std::nullopt;
    mask = {&mask.array->operand(0), place - kept.begin()};
  }
  return mask.length() == select.length() ? std::optional(mask) : std::nullopt;
}

bool IsMaximumAlong(const Instruction& spread, Along scores) {
  if (spread.opcode() != kBroadcast) return false;
  const Instruction& maximum = spread.operand(0);
  return maximum.opcode() == kReduce && &maximum.operand(0) == scores.array &&
         maximum.dimensions() == Dims{scores.dim} &&
         spread.dimensions() == OtherDims(spread.shape().rank(), {scores.dim}) &&
         rules::CombinerOf(maximum.callee()) == kMaximum;
}

// Where this mask is false, the weights of a softmax are 0.
std::optional<Along> MaskOfWeights(Along weights) {
  weights = BeforeMoves(weights);
  if (weights.opcode() != kDivide) return std::nullopt;
  const Along powers = BeforeMoves(weights.operand(0));
  if (powers.opcode() != kExponential) return std::nullopt;
  const Along below = powers.operand(0);
  if (below.opcode() != kSubtract || !IsMaximumAlong(below.array->operand(1), below.operand(0)))
    return std::nullopt;
  return MaskOf(BeforeMoves(below.operand(0)));
}

// For each element, the whole tiles that follow its own.
Instruction& TilesAfter(Builder& b, Along x) {
  const Shape numbers(ElementType::kS32, x.array->shape().dims());
  return With(b, kShiftRightLogical,
              b.Binary(kSubtract, b.FullInteger(numbers, x.length() - 1), b.Iota(numbers, x.dim)),
              kBitsOfTileSide);
}

// It counts from the end, so that a run without values, which takes it for 0, reads everything. A
// row that is all masked weighs every value alike, and so leaves no tile out.
Instruction& TilesRuledOut(Builder& b, Along mask) {
  Dims cut = mask.array->shape().dims();
  cut[mask.dim] /= Tiling::kSide;
  cut.insert(cut.begin() + mask.dim + 1, Tiling::kSide);
  const Shape numbers(ElementType::kS32, cut);
  Instruction& after =
      b.Binary(kSubtract, b.FullInteger(numbers, cut[mask.dim] - 1), b.Iota(numbers, mask.dim));
  Instruction& none = b.FullInteger(Shape(ElementType::kS32, {}), mask.length());
  Instruction& by_row =
      b.Reduce(b.Select(b.Reshape(*mask.array, cut), after, b.Broadcast(none, cut, {})), none,
               {mask.dim, mask.dim + 1}, kMinimum);
  Instruction& counts = b.Select(CompareWith(b, Comparison::Direction::kEq, by_row, mask.length()),
                                 b.FullInteger(by_row.shape(), 0), by_row);
  return counts.shape().rank() == 0
             ? counts
             : b.Reduce(counts, none, Sequence(counts.shape().rank()), kMinimum);
}

// The dot with zeros at the end of one factor, or null if that would not pay.
Instruction* WithoutEnd(Builder& b, const Instruction& dot, int side, int64_t dim, Along mask) {
  const Along cache = {&dot.operand(side), dim};
  const auto& dims = dot.get<DotDimensions>();
  const Instruction& queries = dot.operand(1 - side);
  const Dims rows = side == 1 ? rules::FreeDims(queries, dims.lhs_batch, dims.lhs_contracting)
                              : rules::FreeDims(queries, dims.rhs_batch, dims.rhs_contracting);
  if (cache.opcode() == kSelect || cache.array->type() != ElementType::kBf16 ||
      Product(Pick(queries.shape().dims(), rows)) > kMostQueries ||
      mask.array->shape().element_count() > cache.array->shape().element_count() / Tiling::kSide)
    return nullptr;
  Instruction& is_ruled_out =
      b.Compare(Comparison::Direction::kLt, TilesAfter(b, cache),
                b.Broadcast(TilesRuledOut(b, mask), cache.array->shape().dims(), {}));
  InstructionSpec spec = dot.spec();
  spec.operands[side] = &b.Select(is_ruled_out, b.Full(cache.array->shape(), 0), *cache.array);
  return &b.Add(std::move(spec));
}

// The same scores where the mask holds, from a dot that reads no keys past its end; or null.
Instruction* FromFewerKeys(Builder& b, Along scores, Along mask) {
  Instruction& old = *scores.array;
  if (!rules::HasOneUser(old)) return nullptr;
  if (old.opcode() == kDot) {
    const auto& dims = old.get<DotDimensions>();
    const Dims left = rules::FreeDims(old.operand(0), dims.lhs_batch, dims.lhs_contracting);
    const Dims free =
        Join(left, rules::FreeDims(old.operand(1), dims.rhs_batch, dims.rhs_contracting));
    const int64_t place = scores.dim - std::ssize(dims.lhs_batch);
    return place < 0 ? nullptr
                     : WithoutEnd(b, old, place < std::ssize(left) ? 0 : 1, free[place], mask);
  }
  const std::optional<Along> source =
      rules::IsPointwise(old) ? scores.operand(0) : BeforeMove(scores);
  Instruction* rebuilt = source ? FromFewerKeys(b, *source, mask) : nullptr;
  if (rebuilt == nullptr) return nullptr;
  InstructionSpec spec = old.spec();
  spec.operands[0] = rebuilt;
  return &b.Add(std::move(spec));
}

}  // namespace

Instruction* SkipMaskedKeys(Builder& b, Instruction& select) {
  for (int64_t dim = select.shape().rank(); dim-- > 0;) {
    const std::optional<Along> mask = MaskOf({&select, dim});
    if (Instruction* scores = mask ? FromFewerKeys(b, {&select.operand(1), dim}, *mask) : nullptr)
      return &b.Select(select.operand(0), *scores, select.operand(2));
  }
  return nullptr;
}

Instruction* SkipMaskedValues(Builder& b, Instruction& dot) {
  const auto& dims = dot.get<DotDimensions>();
  if (dims.lhs_contracting.size() != 1) return nullptr;
  const int64_t contracted[] = {dims.lhs_contracting[0], dims.rhs_contracting[0]};
  for (const int side : {0, 1}) {
    if (const std::optional<Along> mask = MaskOfWeights({&dot.operand(side), contracted[side]}))
      return WithoutEnd(b, dot, 1 - side, contracted[1 - side], *mask);
  }
  return nullptr;
}

}  // namespace tilewright::legalize
