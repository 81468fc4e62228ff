#include <algorithm>
#include <vector>

#include "hlo/index/index_expr.h"
#include "hlo/module.h"
#include "passes/legalize/expansions.h"
#include "passes/rules/queries.h"
#include "xla/strided_copy.h"

// The gradient of a pool. Each input element gathers from the windows that chose it, so that
// nothing is scattered.

namespace tilewright::legalize {
namespace {

using enum Opcode;
using enum Comparison::Direction;

constexpr ElementType kS32 = ElementType::kS32;
constexpr int64_t kMostTaps = 4096;

Instruction& Truth(Builder& b, DimSpan dims, bool value) {
  return b.FullInteger(Shape(ElementType::kPred, dims), value ? 1 : 0);
}

// Takes a value and its place for the best so far, and then for a candidate. Place -1 is none.
Computation& Chooser(const Computation& select) {
  Builder b(select.parent().AddComputation("chooser"));
  Values arguments;
  for (int64_t i = 0; i < 4; ++i)
    arguments.push_back(
        &b.Parameter(i, i % 2 == 0 ? select.parameters()[0]->shape() : Shape(kS32, {})));
  Instruction& keeps = b.Binary(kOr, CompareWith(b, kLt, *arguments[3], 0),
                                b.Binary(kAnd, CompareWith(b, kGe, *arguments[1], 0),
                                         b.Inline(select, {arguments[0], arguments[2]})));
  b.computation().set_root(b.Tuple({&b.Select(keeps, *arguments[0], *arguments[2]),
                                    &b.Select(keeps, *arguments[1], *arguments[3])}));
  return b.computation();
}

// Numbers the places along the dimensions that the windows span. `place_along` gives each one's.
Instruction& Places(Builder& b, const Window& window, const Dims& sizes, const Shape& shape,
                    absl::FunctionRef<Instruction&(int64_t)> place_along) {
  Instruction* places = &b.FullInteger(shape, 0);
  for (int64_t d = 0; d < std::ssize(sizes); ++d) {
    if (window.dims[d].size > 1)
      places = &b.Binary(kAdd, With(b, kMultiply, *places, sizes[d]), place_along(d));
  }
  return *places;
}

// Element (c, q) of each pair of the result's dimensions is element c + q of that dimension of `x`.
// Copies of a row, read at a pitch that is one longer, each start one element later.
Instruction& Unfolded(Builder& b, Instruction& x, const Dims& offsets) {
  Dims copies, kept, flat, pitched, pairs;
  SliceBounds first_rows, first_columns;
  const auto keep = [](SliceBounds& bounds, int64_t size) {
    bounds.starts.push_back(0);
    bounds.limits.push_back(size);
    bounds.strides.push_back(1);
  };
  for (int64_t d = 0; d < x.shape().rank(); ++d) {
    const int64_t size = x.shape().dim(d);
    const int64_t more = offsets[d] > 1 ? 1 : 0;
    copies.insert(copies.end(), {offsets[d] + more, size});
    kept.push_back(2 * d + 1);
    flat.push_back((offsets[d] + more) * size);
    keep(first_rows, offsets[d] * (size + more));
    pitched.insert(pitched.end(), {offsets[d], size + more});
    keep(first_columns, offsets[d]);
    keep(first_columns, size - offsets[d] + 1);
  }
  Instruction& lines = b.Slice(b.Reshape(b.Broadcast(x, copies, kept), flat), first_rows);
  return b.Slice(b.Reshape(lines, pitched), first_columns);
}

// Element q * stride + phase, counted with the padding, lies only in windows q, q - 1 and so on.
// The work and the number of instructions therefore do not grow with the taps that miss it.
Instruction& SummedByWindow(Builder& b, Instruction& instruction) {
  const auto& window = instruction.get<Window>();
  Instruction& input = instruction.operand(0);
  Instruction& source = instruction.operand(1);
  const Dims& sizes = input.shape().dims();
  const int64_t rank = std::ssize(sizes);
  const Shape numbers(kS32, sizes);
  Instruction& none = b.FullInteger(Shape(kS32, {}), -1);
  Instruction& places = Places(b, window, sizes, numbers,
                               [&](int64_t d) -> Instruction& { return b.Iota(numbers, d); });
  Instruction& chosen = b.GetTupleElement(
      b.Add({.opcode = kReduceWindow,
             .operands = {&input, &places, &b.FullInteger(Shape(input.type(), {}), 0), &none},
             .attributes = window,
             .callees = {&Chooser(instruction.callee(0))}}),
      1);
  Dims offsets, terms, from_windows, over_offsets, padded;
  Padding to_windows, to_input;
  for (int64_t d = 0; d < rank; ++d) {
    const WindowDimension& w = window.dims[d];
    const int64_t steps = std::max<int64_t>(CeilDivide(sizes[d] + w.padding_low, w.stride), 1);
    offsets.push_back(CeilDivide(w.size, w.stride));
    to_windows.dims.push_back({offsets[d] - 1, steps - source.shape().dim(d), 0});
    terms.insert(terms.end(), {offsets[d], steps, w.stride});
    from_windows.insert(from_windows.end(), {3 * d, 3 * d + 1});
    over_offsets.push_back(3 * d);
    padded.push_back(steps * w.stride);
    to_input.dims.push_back({-w.padding_low, sizes[d] + w.padding_low - padded[d], 0});
  }
  const Shape each(kS32, terms);
  Instruction& own = Places(b, window, sizes, each, [&](int64_t d) -> Instruction& {
    Instruction& start = With(b, kMultiply, b.Iota(each, 3 * d + 1), window.dims[d].stride);
    return With(b, kSubtract, b.Binary(kAdd, start, b.Iota(each, 3 * d + 2)),
                window.dims[d].padding_low);
  });
  Instruction& nothing = b.Full(Shape(source.type(), {}), -0.0);
  const auto at_terms = [&](Instruction& of_windows, Instruction& padding) -> Instruction& {
    return b.Broadcast(Unfolded(b, b.Pad(of_windows, padding, to_windows), offsets), terms,
                       from_windows);
  };
  Instruction* is_chosen = &b.Compare(kEq, at_terms(chosen, none), own);
  for (int64_t d = 0; d < rank; ++d) {
    // The places leave such a dimension out, and only its first phase lies in a window.
    if (window.dims[d].size == 1 && window.dims[d].stride > 1)
      is_chosen = &b.Binary(kAnd, *is_chosen, CompareWith(b, kEq, b.Iota(each, 3 * d + 2), 0));
  }
  Instruction& parts = b.Select(*is_chosen, at_terms(source, b.Full(nothing.shape(), 0)),
                                b.Broadcast(nothing, terms, {}));
  Instruction& sums =
      b.Reshape(b.Reduce(parts, instruction.operand(2), over_offsets, kAdd), padded);
  return padded == sizes && std::ranges::count(to_input.dims, PaddingDimension{}) == rank
             ? sums
             : b.Pad(sums, instruction.operand(2), to_input);
}

bool SuitsSumByWindow(const Instruction& instruction) {
  const Shape& source = instruction.operand(1).shape();
  const auto is_plain = [](const WindowDimension& w) {
    return w.base_dilation == 1 && w.window_dilation == 1 && w.padding_low >= 0;
  };
  return rules::CombinerOf(instruction.callee(1)) == kAdd && source.type() != ElementType::kPred &&
         IsElementwiseFormula(instruction.callee(0)) && source.element_count() > 0 &&
         instruction.shape().element_count() > 0 &&
         instruction.shape().element_count() < INT32_MAX && source.rank() <= 5 &&
         std::ranges::all_of(instruction.get<Window>().dims, is_plain);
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
  if (SuitsSumByWindow(instruction)) return &SummedByWindow(b, instruction);
  const auto all_of = [&](Instruction& x) { return Partial{x, Truth(b, x.shape().dims(), true)}; };
  return SelectAndScatterOf(b, instruction, all_of(instruction.operand(0)),
                            all_of(instruction.operand(1)));
}

// Tap by tap, which serves any computations and any mask.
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
    Instruction& keeps = b.Binary(kAnd, CompareWith(b, kGe, *chosen, 0),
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
    result = &b.Select(CompareWith(b, kEq, choice, t),
                       *ApplyToArrays(b, instruction.callee(1), {result, &value})[0], *result);
  }
  return result;
}

}  // namespace tilewright::legalize
