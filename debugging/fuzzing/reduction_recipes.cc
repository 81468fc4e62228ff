#include <algorithm>

#include "debugging/fuzzing/recipes.h"

namespace tilewright::fuzzing {
namespace {

using enum Opcode;
using ElementType::kF32, ElementType::kPred, ElementType::kS32, ElementType::kU32;
using Direction = Comparison::Direction;

constexpr int64_t kMostProducts = 8'000'000;

Instruction* Reduce(Scope& s) {
  Random& r = s.random();
  Instruction& x = s.Any(1);
  const int64_t rank = x.shape().rank();
  const Dims dims = r.Subset(rank, r.OneIn(2) ? 1 : r.Between(0, rank));
  const Opcode combiner = AnyCombiner(r, x.type());
  // The initial value may be applied any number of times.
  const bool absorbs = combiner == kMaximum || combiner == kMinimum;
  Instruction& initial =
      absorbs && r.OneIn(4) ? s.Some(x.type(), {}) : IdentityFor(s.builder(), combiner, x.type());
  return &s.builder().Reduce(x, initial, dims, combiner);
}

// As JAX writes it: a NaN wins, and the lower index among equals.
Instruction* ArgMax(Scope& s) {
  Instruction& x = s.Any(1);
  const bool highest = s.random().OneIn(2);
  Computation& better = s.Function(
      {x.type(), kS32, x.type(), kS32}, [&](Builder& b, const Operands& p) -> Instruction& {
        Instruction& wins =
            b.Binary(kOr, b.Compare(highest ? Direction::kGt : Direction::kLt, *p[0], *p[2]),
                     b.Compare(Direction::kNe, *p[0], *p[0]));
        Instruction& ties = b.Binary(kAnd, b.Compare(Direction::kEq, *p[0], *p[2]),
                                     b.Compare(Direction::kLt, *p[1], *p[3]));
        return b.Tuple(
            {&b.Select(wins, *p[0], *p[2]), &b.Select(b.Binary(kOr, wins, ties), *p[1], *p[3])});
      });
  Builder& b = s.builder();
  const int64_t along = s.random().Below(x.shape().rank());
  return &b.Add({kReduce,
                 {},
                 {&x, &b.Iota(Shape(kS32, x.shape().dims()), along),
                  &b.Constant(Extreme(x.type(), !highest)), &b.FullInteger(Shape(kS32, {}), 0)},
                 Dimensions{{along}},
                 {&better}});
}

WindowDimension AnyWindow(Random& r, bool dilates) {
  WindowDimension w = {.size = r.Choose({1, 2, 3, 3, 3, 4, 5}),
                       .stride = r.Choose({1, 1, 1, 2, 2, 3})};
  if (!r.OneIn(3)) w.padding_low = w.padding_high = w.size / 2;
  if (r.OneIn(3)) w.padding_high = r.Between(dilates ? -1 : 0, w.size - 1);
  if (dilates && r.OneIn(6)) w.padding_low = r.Between(-2, 4);
  if (dilates && r.OneIn(6)) w.base_dilation = r.Between(2, 3);
  if (dilates && r.OneIn(6)) w.window_dilation = r.Between(2, 3);
  return w;
}

Window PoolingWindow(Random& r, int64_t rank, bool dilates) {
  Window window{std::vector<WindowDimension>(rank)};
  for (const int64_t d : r.Subset(rank, std::min(rank, r.Between(1, 2))))
    window.dims[d] = AnyWindow(r, dilates);
  return window;
}

Instruction* ReduceWindow(Scope& s) {
  Random& r = s.random();
  Instruction& x = s.Any(1);
  Window window = PoolingWindow(r, x.shape().rank(), true);
  if (const int64_t d = r.Below(x.shape().rank()), n = x.shape().dim(d); r.OneIn(4) && n <= 300) {
    std::ranges::fill(window.dims, WindowDimension{});
    window.dims[d].size = n;
    (r.OneIn(3) ? window.dims[d].padding_high : window.dims[d].padding_low) = n - 1;
  }
  const Opcode combiner = AnyCombiner(r, x.type());
  Instruction& initial = IdentityFor(s.builder(), combiner, x.type());
  Padding padding{std::vector<PaddingDimension>(x.shape().rank())};
  if (r.OneIn(6)) padding.dims.back() = {r.Between(-1, 2), r.Between(0, 2)};
  return &s.builder().Add({kReduceWindow,
                           {},
                           {&s.builder().Pad(x, initial, padding), &initial},
                           window,
                           {&s.Combiner(combiner, x.type())}});
}

Computation& Comparator(Scope& s, absl::Span<const ElementType> types, Comparison comparison) {
  return s.Function(types, [&](Builder& b, const Operands& p) -> Instruction& {
    return b.Add({kCompare, {}, {p[0], p[1]}, comparison});
  });
}

Instruction* SelectAndScatter(Scope& s) {
  Instruction& x = s.Any(1);
  if (x.type() == kPred) return nullptr;
  const Window window = PoolingWindow(s.random(), x.shape().rank(), false);
  Dims windows;
  for (size_t d = 0; const WindowDimension& w : window.dims) {
    const int64_t room = x.shape().dims()[d++] + w.padding_low + w.padding_high - w.size;
    windows.push_back(room < 0 ? 0 : room / w.stride + 1);
  }
  return &s.builder().Add(
      {kSelectAndScatter,
       {},
       {&x, &s.Some(x.type(), windows), &IdentityFor(s.builder(), kAdd, x.type())},
       window,
       {&Comparator(s, {x.type(), x.type()}, {Direction::kGe}), &s.Combiner(kAdd, x.type())}});
}

Instruction* Sort(Scope& s) {
  Random& r = s.random();
  Instruction& x = s.Any(1);
  if (x.shape().element_count() > 3'000) return nullptr;
  if (r.OneIn(3)) {
    const TopkConfig config = {r.Between(1, x.shape().dims().back()), !r.OneIn(4)};
    return &s.builder().Add({kTopk, {}, {&x}, config});
  }
  Operands operands = {&x};
  if (r.OneIn(2)) operands.push_back(&s.Some(s.AnyType(), x.shape().dims()));
  std::vector<ElementType> types;
  for (const Instruction* operand : operands) types.insert(types.end(), 2, operand->type());
  Comparison comparison = {r.Choose({Direction::kLt, Direction::kGt})};
  if (IsFloat(x.type()) && r.OneIn(2)) comparison.order = Comparison::Order::kTotal;
  return &s.builder().Add({kSort,
                           {},
                           operands,
                           SortConfig{r.Below(x.shape().rank()), true},
                           {&Comparator(s, types, comparison)}});
}

ElementType ProductType(Random& r, ElementType type) {
  if (BitWidth(type) >= 32 || !r.OneIn(3)) return type;
  return IsFloat(type) ? kF32 : IsSignedInteger(type) ? kS32 : kU32;
}

Instruction* Dot(Scope& s) {
  Random& r = s.random();
  Instruction& x = s.Any(r.OneIn(8) ? 0 : 2);
  if (x.type() == kPred) return nullptr;
  const Dims& dims = x.shape().dims();
  const int64_t rank = x.shape().rank();
  Dims order = r.OneIn(2) ? Sequence(rank) : r.Permutation(rank);
  const int64_t contracted = std::min<int64_t>(rank, r.Choose({0, 1, 1, 1, 1, 1, 1, 2}));
  const int64_t batch = r.OneIn(2) ? 0 : r.Between(0, std::min<int64_t>(2, rank - contracted));
  DotDimensions numbers;
  numbers.lhs_batch.assign(order.begin(), order.begin() + batch);
  numbers.lhs_contracting.assign(order.end() - contracted, order.end());

  // Batch, contracting and free sizes, and then where each of them goes.
  Dims sizes = Pick(dims, numbers.lhs_batch);
  for (const int64_t d : numbers.lhs_contracting) sizes.push_back(dims[d]);
  const int64_t count = x.shape().element_count() + 1;
  const int64_t depth = Product(Pick(dims, numbers.lhs_contracting)) + 1;
  const int64_t most = 3 * s.theme().most_elements;
  for (const int64_t size : s.Sizes(
           r.Choose({0, 1, 1, 1, 1, 2}),
           std::min({kMostProducts / count, most * depth / count, most / (Product(sizes) + 1)}))) {
    sizes.push_back(size);
  }
  order = r.OneIn(2) ? Sequence(std::ssize(sizes)) : r.Permutation(std::ssize(sizes));
  numbers.rhs_batch.assign(order.begin(), order.begin() + batch);
  numbers.rhs_contracting.assign(order.begin() + batch, order.begin() + batch + contracted);
  Instruction& y = s.Some(x.type(), Pick(sizes, InversePermutation(order)));
  const ElementType type = ProductType(r, x.type());
  if (!r.OneIn(4)) return &s.builder().Dot(x, y, numbers, type);
  std::swap(numbers.lhs_batch, numbers.rhs_batch);
  std::swap(numbers.lhs_contracting, numbers.rhs_contracting);
  return &s.builder().Dot(y, x, numbers, type);
}

// Places a batch or input feature, the spatial dimensions and a feature, mostly in that order.
void Label(Random& r, int64_t rank, int64_t& first, Dims& spatial, int64_t& last) {
  const Dims order = r.OneIn(3) ? r.Permutation(rank) : Sequence(rank);
  first = order.front();
  spatial.assign(order.begin() + 1, order.end() - 1);
  last = order.back();
}

Instruction* Convolution(Scope& s) {
  Random& r = s.random();
  Instruction& x = s.Any(r.Choose({3, 4, 4}));
  if (x.type() == kPred) return nullptr;
  const int64_t rank = x.shape().rank();
  ConvolutionConfig config;
  ConvolutionLabels& l = config.labels;
  Label(r, rank, l.input_batch, l.input_spatial, l.input_feature);
  Label(r, rank, l.kernel_input_feature, l.kernel_spatial, l.kernel_output_feature);
  Label(r, rank, l.output_batch, l.output_spatial, l.output_feature);

  const int64_t features = x.shape().dim(l.input_feature);
  const bool groups_batch = r.OneIn(8);
  const int64_t grouped = groups_batch ? x.shape().dim(l.input_batch) : features;
  int64_t groups = r.Choose<int64_t>({1, 1, 2, 4, grouped});
  if (groups == 0 || grouped % groups != 0) groups = 1;
  (groups_batch ? config.batch_group_count : config.feature_group_count) = groups;

  Dims kernel(rank, 1);
  kernel[l.kernel_input_feature] = features / config.feature_group_count;
  for (int64_t i = 0; i < rank - 2; ++i) {
    WindowDimension& w = config.window.dims.emplace_back(AnyWindow(r, true));
    w.reversed = r.OneIn(8);
    // As in the gradient of a kernel.
    if (r.OneIn(10)) w.size = std::max<int64_t>(1, x.shape().dim(l.input_spatial[i]));
    kernel[l.kernel_spatial[i]] = w.size;
  }
  const int64_t positions = x.shape().element_count() / std::max<int64_t>(features, 1) + 1;
  const int64_t most = std::min(3 * s.theme().most_elements / positions,
                                kMostProducts / positions / (Product(kernel) + 1));
  kernel[l.kernel_output_feature] = groups * s.Sizes(1, most / groups)[0];
  if (positions * Product(kernel) > kMostProducts) return nullptr;
  return &s.builder().Add(
      {kConvolution, Shape(ProductType(r, x.type()), {}), {&x, &s.Some(x.type(), kernel)}, config});
}

// A dimension is cut short, worked on, and reduced away.
Instruction* DynamicSize(Scope& s) {
  Random& r = s.random();
  Builder& b = s.builder();
  Instruction& x = s.Any(1);
  const int64_t along = r.Below(x.shape().rank());
  if (r.OneIn(8)) return &b.Add({kGetDimensionSize, {}, {&x}, Dimensions{{along}}});
  Instruction& size = s.Input(Literal::FromInteger(kS32, r.Between(0, x.shape().dim(along))));
  Instruction* cut = &b.Add({kSetDimensionSize, {}, {&x, &size}, Dimensions{{along}}});
  if (r.OneIn(2)) cut = &b.Binary(AnyCombiner(r, x.type()), *cut, *cut);
  if (x.type() != kPred && x.shape().rank() == 2 && r.OneIn(2))
    return &b.Dot(*cut, *cut, {{}, {along}, {}, {along}, {}}, x.type());
  const Opcode combiner = AnyCombiner(r, x.type());
  return &b.Reduce(*cut, IdentityFor(b, combiner, x.type()), {along}, combiner);
}

}  // namespace

Opcode AnyCombiner(Random& random, ElementType type) {
  if (type == kPred) return random.Choose({kAnd, kOr, kXor});
  if (IsInteger(type) && random.OneIn(3)) return random.Choose({kMultiply, kAnd, kOr, kXor});
  return random.Choose({kAdd, kAdd, kAdd, kMaximum, kMinimum});
}

Instruction& IdentityFor(Builder& b, Opcode combiner, ElementType type) {
  if (combiner == kMaximum || combiner == kMinimum)
    return b.Constant(Extreme(type, combiner == kMinimum));
  return b.FullInteger(Shape(type, {}), combiner == kAnd ? -1 : combiner == kMultiply ? 1 : 0);
}

absl::Span<const WeightedRecipe> ReductionRecipes() {
  static constexpr WeightedRecipe kRecipes[] = {
      {30, Reduce}, {4, ArgMax}, {10, ReduceWindow}, {3, SelectAndScatter},
      {3, Sort},    {36, Dot},   {20, Convolution},  {3, DynamicSize},
  };
  return kRecipes;
}

}  // namespace tilewright::fuzzing
