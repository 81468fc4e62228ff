// Reductions, windows and dots.

#include <algorithm>

#include "passes/algsimp/sensitivity.h"
#include "passes/algsimp/topics.h"
#include "passes/rules/queries.h"

namespace tilewright::rules {
namespace {

bool ReducesOneArray(const Instruction& reduce) { return reduce.operand_count() == 2; }

// Whether order, grouping and repeats of the initial value make no difference but for rounding.
bool IsPlainReduction(const Instruction& reduce) {
  if (!ReducesOneArray(reduce)) return false;
  const std::optional<Opcode> combiner = CombinerOf(reduce.callee());
  // A product of floats in another order overflows in other cases.
  if (!combiner || (combiner == Opcode::kMultiply && !IsInteger(reduce.type()))) return false;
  return IsIdentityOf(*combiner, reduce.operand(1));
}

// Of x, into each element of the result.
int64_t ReducedCount(const Match& m) {
  return Product(Pick(m[x].shape().dims(), m.root().dimensions()));
}

// The reduction at the root, applied to other dimensions of x.
Instruction& ReduceOther(const Match& m, Builder& b, Dims dimensions) {
  std::ranges::sort(dimensions);
  return b.Add({.opcode = Opcode::kReduce,
                .operands = {&m[x], &m.root().operand(1)},
                .attributes = Dimensions{std::move(dimensions)},
                .callees = m.root().callees()});
}

Instruction* CombineWithInitial(const Match& m, Builder& b) {
  const std::optional<Opcode> combiner = CombinerOf(m.root().callee());
  if (!combiner || m[x].type() != m.root().type()) return nullptr;
  Instruction& elements = b.Reshape(m[x], Sizes(m));
  return &b.Binary(*combiner, elements, b.Broadcast(m[y], Sizes(m), {}));
}

Instruction* ReduceBeforeReshape(const Match& m, Builder& b) {
  const Dims dimensions = DimsBeforeReshape(m[inner], m.root().dimensions());
  return dimensions.empty() ? nullptr : &b.Reshape(ReduceOther(m, b, dimensions), Sizes(m));
}

Instruction* ReduceWithoutTranspose(const Match& m, Builder& b) {
  const Dims& permutation = m[inner].dimensions();
  const Dims kept = OtherDims(std::ssize(permutation), m.root().dimensions());
  if (!std::ranges::is_sorted(Pick(permutation, kept))) return nullptr;
  return &ReduceOther(m, b, Pick(permutation, m.root().dimensions()));
}

Instruction* ReduceOnce(const Match& m, Builder& b) {
  if (!HasOneUser(m[inner]) || m[x].type() != m.root().type() ||
      CombinerOf(m[inner].callee()) != CombinerOf(m.root().callee())) {
    return nullptr;
  }
  Dims dimensions = m[inner].dimensions();
  const Dims kept = OtherDims(m[x].shape().rank(), dimensions);
  for (const int64_t dimension : m.root().dimensions()) dimensions.push_back(kept[dimension]);
  return &ReduceOther(m, b, std::move(dimensions));
}

// A crop must stay: the window's own padding would bring the cropped elements back.
Instruction* PadInWindow(const Match& m, Builder& b) {
  if (!SameElements(m[y], m[z])) return nullptr;
  Window window = m.root().get<Window>();
  for (size_t i = 0; i < window.dims.size(); ++i) {
    const PaddingDimension& padding = m[inner].get<Padding>().dims[i];
    WindowDimension& dimension = window.dims[i];
    if (padding.low < 0 || padding.high < 0 || padding.interior != 0 ||
        dimension.base_dilation != 1) {
      return nullptr;
    }
    dimension.padding_low += padding.low;
    dimension.padding_high += padding.high;
  }
  return &b.Add({.opcode = Opcode::kReduceWindow,
                 .operands = {&m[x], &m[z]},
                 .attributes = std::move(window),
                 .callees = m.root().callees()});
}

// Products in each element of the dot at the root.
int64_t TermCount(const Match& m) {
  return Product(Pick(m[x].shape().dims(), m.root().get<DotDimensions>().lhs_contracting));
}

// An operand of a dot with one term, in the result's shape. Its free dimensions start at `first`.
Instruction& Broadcasted(Builder& b, Instruction& operand, const Dims& batch,
                         const Dims& contracting, int64_t first, DimSpan sizes) {
  Dims order = batch;
  Dims targets = Sequence(std::ssize(batch));
  for (const int64_t free : FreeDims(operand, batch, contracting)) {
    order.push_back(free);
    targets.push_back(first++);
  }
  Instruction* arranged = &operand;
  if (!std::ranges::is_sorted(order)) {
    order.insert(order.end(), contracting.begin(), contracting.end());
    arranged = &b.Transpose(operand, order);
  }
  return b.Broadcast(b.Reshape(*arranged, Pick(sizes, targets)), sizes, targets);
}

Instruction* OuterProduct(const Match& m, Builder& b) {
  const auto& dot = m.root().get<DotDimensions>();
  const ElementType type = m.root().type();
  const int64_t lhs_end = m[x].shape().rank() - std::ssize(dot.lhs_contracting);
  Instruction& lhs = Broadcasted(b, b.Convert(m[x], type), dot.lhs_batch, dot.lhs_contracting,
                                 std::ssize(dot.lhs_batch), Sizes(m));
  Instruction& rhs =
      Broadcasted(b, b.Convert(m[y], type), dot.rhs_batch, dot.rhs_contracting, lhs_end, Sizes(m));
  return &b.Binary(type == ElementType::kPred ? Opcode::kAnd : Opcode::kMultiply, lhs, rhs);
}

bool IsOuterProduct(const Match& m) {
  const ElementType type = m.root().type();
  return TermCount(m) == 1 && HoldsEveryValue(type, m[x].type()) &&
         HoldsEveryValue(type, m[y].type()) && !(IsFloat(type) && SignOfZeroShows(m.root()));
}

// Elsewhere the rule would only trade a reshape before the dot for one after it.
bool IsRearrangedAnyway(const Match& m) {
  if (!HasOneUser(m.root())) return false;
  const Opcode user = m.root().users()[0]->opcode();
  return user == Opcode::kReshape || user == Opcode::kTranspose;
}

// Batch and contracting dimensions of size 1 become free ones, on both sides.
Instruction* DotBeforeReshape(const Match& m, Builder& b) {
  DotDimensions dot = m.root().get<DotDimensions>();
  Operands operands = m.root().operands();
  const auto rewrite = [](Instruction*& operand, Dims& batch, Dims& contracting) {
    const bool absorbed = IsUnitReshape(*operand) && !IsPinned(*operand);
    for (Dims* dims : {&batch, &contracting}) {
      *dims = absorbed ? DimsBeforeReshape(*operand, *dims)
                       : Pick(*dims, NonUnitDims(Pick(operand->shape().dims(), *dims)));
    }
    if (absorbed) operand = &operand->operand(0);
  };
  rewrite(operands[0], dot.lhs_batch, dot.lhs_contracting);
  rewrite(operands[1], dot.rhs_batch, dot.rhs_contracting);
  if (operands == m.root().operands()) return nullptr;
  return &b.Reshape(b.Dot(*operands[0], *operands[1], std::move(dot), m.root().type()), Sizes(m));
}

}  // namespace

std::vector<Rule> ReductionRules() {
  const auto reduce = [](const Pattern& operand, Pattern::Test test) {
    return Such(Op(Opcode::kReduce, operand), test);
  };
  const Pattern any_reduce = Such(Op(Opcode::kReduce, x, y), ReducesOneArray);
  return {
      {.name = "reduce-nothing",
       .about = "a reduction of no elements is its initial value",
       .from = any_reduce,
       .when = [](const Match& m) { return ReducedCount(m) == 0; },
       .build = [](const Match& m, Builder& b) { return &b.Broadcast(m[y], Sizes(m), {}); }},
      {.name = "reduce-one",
       .about = "a reduction over dimensions of size 1 is an elementwise operation",
       .from = any_reduce,
       .when = [](const Match& m) { return ReducedCount(m) == 1; },
       .build = CombineWithInitial},
      {.name = "reduce-of-reshape",
       .about = "a reduction goes before a reshape that adds or drops dimensions of size 1",
       .from = reduce(Bind(inner, Such(Reshape(x), IsUnitReshape)), ReducesOneArray),
       .build = ReduceBeforeReshape},
      {.name = "reduce-of-transpose",
       .about = "a reduction absorbs a transpose that keeps the remaining dimensions in order",
       .numerics = Numerics::kRounding,
       .from = reduce(Bind(inner, Transpose(x)), IsPlainReduction),
       .build = ReduceWithoutTranspose},
      {.name = "reduce-of-reduce",
       .about = "two reductions of one kind are one",
       .numerics = Numerics::kRounding,
       .from = reduce(Bind(inner, reduce(x, IsPlainReduction)), IsPlainReduction),
       .build = ReduceOnce},
      {.name = "reduce-window-of-pad",
       .about = "a window absorbs padding with its reducer's identity, but never a crop",
       .from = Such(Op(Opcode::kReduceWindow, Bind(inner, Pad(x, y)), z), IsPlainReduction),
       .build = PadInWindow},
      {.name = "dot-of-nothing",
       .about = "a dot with no terms is 0",
       .from = Op(Opcode::kDot, x, y),
       .when = [](const Match& m) { return TermCount(m) == 0; },
       .to = 0},
      {.name = "dot-to-multiply",
       .about = "a dot with one term is a product, unless the sign of a zero would show",
       .numerics = Numerics::kRounding,
       .from = Op(Opcode::kDot, x, y),
       .when = IsOuterProduct,
       .build = OuterProduct},
      {.name = "dot-of-reshape",
       .about = "a dot whose result is rearranged anyway absorbs reshapes that add or drop "
                "dimensions of size 1",
       .from = Op(Opcode::kDot),
       .when = IsRearrangedAnyway,
       .build = DotBeforeReshape},
  };
}

}  // namespace tilewright::rules
