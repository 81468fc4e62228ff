#include <algorithm>
#include <utility>

#include "hlo/index/index_expr.h"
#include "passes/legalize/expansions.h"
#include "xla/strided_copy.h"

namespace tilewright::legalize {
namespace {

using enum Opcode;

constexpr int64_t kMostTaps = 4096;
// A window or an ordered reduction up to these lengths is quickest as it stands.
constexpr int64_t kShortWindow = 16;
constexpr int64_t kShortReduction = 128;

Instruction& Truth(Builder& b, DimSpan dims, bool value) {
  return b.FullInteger(Shape(ElementType::kPred, dims), value ? 1 : 0);
}

// Where tap `tap` of each window lies: the slice of the padded input, and the padding that puts a
// value for each window back at its place in the input.
struct Tap {
  SliceBounds slice;
  Padding padding;
};

Tap TapOf(const Window& window, DimSpan tap, DimSpan input, DimSpan windows) {
  Tap result;
  for (size_t d = 0; d < tap.size(); ++d) {
    const WindowDimension& w = window.dims[d];
    const int64_t start = tap[d] * w.window_dilation;
    const int64_t span = (windows[d] - 1) * w.stride + 1;
    result.slice.starts.push_back(start);
    result.slice.limits.push_back(start + span);
    result.slice.strides.push_back(w.stride);
    result.padding.dims.push_back(
        {start - w.padding_low, input[d] - (start - w.padding_low) - span, w.stride - 1});
  }
  return result;
}

}  // namespace

Instruction* ExpandSelectAndScatter(Builder& b, Instruction& instruction) {
  const auto all_of = [&](Instruction& x) { return Partial{x, Truth(b, x.shape().dims(), true)}; };
  return SelectAndScatterOf(b, instruction, all_of(instruction.operand(0)),
                            all_of(instruction.operand(1)));
}

// Each input element gathers from the windows that chose it, so that nothing is scattered.
Instruction* SelectAndScatterOf(Builder& b, Instruction& instruction, Partial input,
                                Partial source) {
  const auto& window = instruction.get<Window>();
  Instruction& initial = instruction.operand(2);
  const Dims& dims = input.values.shape().dims();
  const Dims& windows = source.values.shape().dims();
  Dims sizes;
  Padding padding;
  for (const WindowDimension& w : window.dims) {
    if (w.base_dilation != 1) return nullptr;
    sizes.push_back(w.size);
    padding.dims.push_back({w.padding_low, w.padding_high, 0});
  }
  if (Product(sizes) > kMostTaps || !IsElementwiseFormula(instruction.callee(0)) ||
      !IsElementwiseFormula(instruction.callee(1)))
    return nullptr;
  Instruction* result = &b.Broadcast(initial, dims, {});
  if (Product(windows) == 0) return result;

  std::vector<Tap> taps;
  Dims position(sizes.size());
  do taps.push_back(TapOf(window, position, dims, windows));
  while (NextIndex(position, sizes));

  Instruction& zero = b.FullInteger(initial.shape(), 0);
  Instruction& padded = b.Pad(input.values, zero, padding);
  Instruction& inside = b.Pad(input.counts, Truth(b, {}, false), padding);
  const Shape numbers(ElementType::kS32, windows);
  Instruction* best = &b.Slice(padded, taps[0].slice);
  Instruction* chosen = &b.Select(b.Slice(inside, taps[0].slice), b.FullInteger(numbers, 0),
                                  b.FullInteger(numbers, -1));
  for (int64_t t = 1; t < std::ssize(taps); ++t) {
    Instruction& candidate = b.Slice(padded, taps[t].slice);
    Instruction& keeps = b.Binary(kAnd, CompareWith(b, Comparison::Direction::kGe, *chosen, 0),
                                  *ApplyToArrays(b, instruction.callee(0), {best, &candidate})[0]);
    Instruction& takes = b.Binary(kAnd, b.Slice(inside, taps[t].slice), b.Unary(kNot, keeps));
    best = &b.Select(takes, candidate, *best);
    chosen = &b.Select(takes, b.FullInteger(numbers, t), *chosen);
  }
  chosen = &b.Select(source.counts, *chosen, b.FullInteger(numbers, -1));
  // An earlier window reaches an element with a later tap.
  for (int64_t t = std::ssize(taps); t-- > 0;) {
    Instruction& choice =
        b.Pad(*chosen, b.FullInteger(Shape(ElementType::kS32, {}), -1), taps[t].padding);
    Instruction& value = b.Pad(source.values, zero, taps[t].padding);
    result = &b.Select(CompareWith(b, Comparison::Direction::kEq, choice, t),
                       *ApplyToArrays(b, instruction.callee(1), {result, &value})[0], *result);
  }
  return result;
}

// JAX writes a running sum as a window as long as the array. Doubling takes log n steps, not n.
Instruction* ExpandCumulativeWindow(Builder& b, Instruction& reduce) {
  const std::vector<WindowDimension>& window = reduce.get<Window>().dims;
  const auto real =
      std::ranges::find_if(window, [](const WindowDimension& w) { return w != WindowDimension{}; });
  if (real == window.end() ||
      std::ranges::count(window, WindowDimension{}) + 1 != std::ssize(window))
    return nullptr;
  const int64_t along = real - window.begin();
  const int64_t length = reduce.operand(0).shape().dim(along);
  const bool forward = *real == WindowDimension{.size = length, .padding_low = length - 1};
  if (length <= kShortWindow || !IsElementwiseFormula(reduce.callee()) ||
      (!forward && *real != WindowDimension{.size = length, .padding_high = length - 1})) {
    return nullptr;
  }
  const int64_t inputs = reduce.operand_count() / 2;
  Values totals(reduce.operands().begin(), reduce.operands().begin() + inputs);
  // Sums accumulate in f32, so that they are rounded once and not at each doubling.
  const Instruction& root = reduce.callee().root();
  const bool widens = root.opcode() == kAdd && IsFloat(root.type()) && BitWidth(root.type()) < 32 &&
                      std::ranges::is_permutation(root.operands(), reduce.callee().parameters());
  const auto accumulated = [&](Instruction& x) -> Instruction& {
    return widens ? b.Convert(x, ElementType::kF32) : x;
  };
  totals[0] = &accumulated(*totals[0]);
  for (int64_t distance = 1; distance < length; distance *= 2) {
    Padding shift{std::vector<PaddingDimension>(window.size())};
    shift.dims[along] = forward ? PaddingDimension{distance, -distance, 0}
                                : PaddingDimension{-distance, distance, 0};
    Values arguments;
    for (int64_t i = 0; i < inputs; ++i)
      arguments.push_back(&b.Pad(*totals[i], accumulated(reduce.operand(inputs + i)), shift));
    arguments.insert(forward ? arguments.end() : arguments.begin(), totals.begin(), totals.end());
    totals = widens ? Values{&b.Binary(kAdd, *arguments[0], *arguments[1])}
                    : ApplyToArrays(b, reduce.callee(), arguments);
  }
  if (widens) return &b.Convert(*totals[0], reduce.type());
  return &Packed(b, totals);
}

// A reducer such as argmax's takes one element at a time. Folding a long dimension into a matrix
// first lets each lane and core take a column of it.
Instruction* ShortenOrderedReduce(Builder& b, Instruction& reduce) {
  const int64_t inputs = reduce.operand_count() / 2;
  const Dims& dims = reduce.operand(0).shape().dims();
  const Dims kept = OtherDims(std::ssize(dims), reduce.dimensions());
  const int64_t length = Product(Pick(dims, reduce.dimensions()));
  if (inputs == 1 || length <= kShortReduction || !reduce.operand(0).shape().is_static())
    return nullptr;

  const int64_t columns = std::max<int64_t>(RoundUp(CeilDivide(length, kShortReduction), 32), 32);
  const int64_t rows = CeilDivide(length, columns);
  Dims order = kept;
  order.insert(order.end(), reduce.dimensions().begin(), reduce.dimensions().end());
  std::sort(order.begin() + std::ssize(kept), order.end());
  Dims flat = Pick(dims, kept);
  Dims folded = flat;
  flat.push_back(length);
  folded.insert(folded.end(), {rows, columns});
  Padding padding{std::vector<PaddingDimension>(flat.size())};
  padding.dims.back().high = rows * columns - length;

  InstructionSpec spec = reduce.spec();
  spec.attributes = Dimensions{{std::ssize(kept)}};
  for (int64_t i = 0; i < inputs; ++i) {
    Instruction& in_line = b.Reshape(b.Transpose(reduce.operand(i), order), flat);
    spec.operands[i] = &b.Reshape(b.Pad(in_line, reduce.operand(inputs + i), padding), folded);
  }
  Instruction& by_column = b.Add(spec);
  for (int64_t i = 0; i < inputs; ++i) spec.operands[i] = &b.GetTupleElement(by_column, i);
  return &b.Add(std::move(spec));
}

}  // namespace tilewright::legalize
