#include "passes/layout/preferences.h"

#include <algorithm>
#include <ranges>
#include <tuple>
#include <utility>

namespace tilewright::layout {
namespace {

constexpr int64_t kMostGrowth = 4;
constexpr int64_t kLongRun = 8;
constexpr int64_t kFaceSide = Tiling::kSide / 2;
// The matrix unit reads whole tiles anyway, so a factor this small may grow more.
constexpr int64_t kSmallFactorElements = 1 << 18;

bool Contains(DimSpan dims, int64_t d) { return std::ranges::find(dims, d) != dims.end(); }

// The last dimension that is longer than 1, or -1.
int64_t Fastest(DimSpan dims, DimSpan sizes) {
  for (const int64_t d : std::views::reverse(dims)) {
    if (sizes[d] != 1) return d;
  }
  return -1;
}

Tiling WithColumns(DimSpan order, int64_t columns) {
  return {{order.begin(), order.end()}, std::ssize(order) - columns, columns};
}

// The first tiling whose two sides run along the two sides of the matrices.
std::optional<Tiling> AlongSides(const Matrices& m, DimSpan order) {
  for (int64_t columns = 1; columns < std::ssize(order); ++columns) {
    Tiling tiling = WithColumns(order, columns);
    const int64_t down = Fastest(tiling.rows(), m.sizes);
    const int64_t across = Fastest(tiling.columns(), m.sizes);
    if ((Contains(m.rows, down) && Contains(m.columns, across)) ||
        (m.may_swap_sides && Contains(m.columns, down) && Contains(m.rows, across)))
      return tiling;
  }
  return std::nullopt;
}

// Its windows tile the input, as those that cut an image into tokens do.
bool IsPatchwise(const ConvolutionConfig& config) {
  return std::ranges::all_of(config.window.dims, [](const WindowDimension& w) {
    return w.size > 1 && w.stride == w.size;
  });
}

std::pair<Dims, Dims> ConvolutionSides(const ConvolutionConfig& config, int64_t operand,
                                       const Shape& input) {
  const ConvolutionLabels& labels = config.labels;
  if (operand == 1)
    return {Join(labels.kernel_spatial, {labels.kernel_input_feature}),
            {labels.kernel_output_feature}};
  // With the batch innermost, a pixel is a run of rows that no stride or border cuts.
  auto pixels = [&](int64_t batch, DimSpan spatial) {
    return input.dim(labels.input_batch) >= kLongRun && !IsPatchwise(config)
               ? Join(spatial, {batch})
               : Join({batch}, spatial);
  };
  if (operand == Matrices::kResult)
    return {pixels(labels.output_batch, labels.output_spatial), {labels.output_feature}};
  Dims plain;
  Dims windowed;
  for (size_t i = 0; i < labels.input_spatial.size(); ++i) {
    (config.window.dims[i] == WindowDimension{} ? plain : windowed)
        .push_back(labels.input_spatial[i]);
  }
  // A few features cannot fill a tile's side, but the window's rows can, beside the pixels that no
  // window moves along.
  const Dims unmoved = pixels(labels.input_batch, plain);
  if (HasThinInput(config, input) && FillsFaces(Product(Pick(input.dims(), unmoved)))) {
    return {Join(windowed, {labels.input_feature}), unmoved};
  }
  return {pixels(labels.input_batch, labels.input_spatial), {labels.input_feature}};
}

// Whether the operand ends in a batch of heads and their width, which is no multiple of a face.
bool HasRaggedHeads(const Instruction& dot, int64_t operand) {
  const Matrices m = Matrices::Of(dot, operand);
  const int64_t width = std::ssize(m.sizes) - 1;
  return Contains(m.batch, width - 1) && m.sizes[width - 1] > 1 &&
         m.sizes[width] % kFaceSide != 0 && m.sizes[width] > kFaceSide;
}

}  // namespace

std::optional<Dims> OrderWithHeadsDownRows(const Instruction& product, int64_t operand) {
  const auto* dot = product.attributes_if<DotDimensions>();
  if (dot == nullptr || dot->lhs_batch.empty()) return std::nullopt;
  const Matrices m = Matrices::Of(product, operand);
  if (m.rows.size() != 1 || m.columns.size() != 1) return std::nullopt;
  Dims heads;
  if (operand != Matrices::kResult && HasRaggedHeads(product, operand))
    heads = {std::ssize(m.sizes) - 2, std::ssize(m.sizes) - 1};
  for (const int64_t side : {0, 1}) {
    const int64_t width = product.operand(side).shape().rank() - 1;
    const Dims& batch = side == 0 ? dot->lhs_batch : dot->rhs_batch;
    if (operand == Matrices::kResult && HasRaggedHeads(product, side) &&
        !Contains(side == 0 ? dot->lhs_contracting : dot->rhs_contracting, width))
      heads = {std::ranges::find(batch, width - 1) - batch.begin(),
               side == 0 ? m.rows[0] : m.columns[0]};
  }
  if (heads.empty() || Contains(m.batch, heads[1])) return std::nullopt;
  const int64_t tokens = heads[1] == m.rows[0] ? m.columns[0] : m.rows[0];
  if (m.sizes[tokens] % kFaceSide != 0) return std::nullopt;
  return Join(heads, OtherDims(std::ssize(m.sizes), Join(heads, {tokens})), {tokens});
}

bool StepsThroughRows(const Instruction& windowed, DimSpan order) {
  const Shape& input = windowed.operand(0).shape();
  const int64_t features = Fastest(order, input.dims());
  if (features < 0 || input.dim(features) % Tiling::kSide != 0 || BitWidth(input.type()) != 16)
    return false;
  const int64_t pixels =
      Fastest(order.first(std::ranges::find(order, features) - order.begin()), input.dims());
  const auto* convolution = windowed.attributes_if<ConvolutionConfig>();
  if (convolution == nullptr) {
    const std::vector<WindowDimension>& window = windowed.get<Window>().dims;
    return pixels >= 0 && window[features] == WindowDimension{} && window[pixels].stride > 1;
  }
  const Dims& spatial = convolution->labels.input_spatial;
  if (features != convolution->labels.input_feature || !Contains(spatial, pixels)) return false;
  const WindowDimension& along =
      convolution->window.dims[std::ranges::find(spatial, pixels) - spatial.begin()];
  return along.base_dilation == 1 && along.stride > 1;
}

bool FillsFaces(int64_t elements) { return elements >= Tiling::kSide || elements == kFaceSide; }

bool HasThinInput(const ConvolutionConfig& config, const Shape& input) {
  const int64_t features = input.dim(config.labels.input_feature);
  if (features * kMostGrowth >= Tiling::kSide || config.window.dims.empty() ||
      config.feature_group_count * config.batch_group_count > 1)
    return false;
  // Patches that start at whole faces are quick to read as they lie.
  const WindowDimension& last = config.window.dims.back();
  return last.stride * features % kFaceSide != 0 || last.padding_low * features % kFaceSide != 0;
}

Matrices Matrices::Of(const Instruction& product, int64_t operand) {
  const Shape& shape = operand == kResult ? product.shape() : product.operand(operand).shape();
  Matrices m{shape.dims(), {}, {}, {}};
  if (const auto* config = product.attributes_if<ConvolutionConfig>()) {
    std::tie(m.rows, m.columns) = ConvolutionSides(*config, operand, product.operand(0).shape());
    if (IsPatchwise(*config) ||
        std::ranges::all_of(config->window.dims,
                            [](const WindowDimension& w) { return w == WindowDimension{}; }))
      return m;
    m.may_swap_sides = operand != 0;
    if (operand == 1) m.never_fastest = config->labels.kernel_spatial;
    return m;
  }
  const auto& dot = product.get<DotDimensions>();
  if (operand == kResult) {
    const Dims all = Sequence(shape.rank());
    const auto* rhs_free =
        all.begin() + product.operand(0).shape().rank() - std::ssize(dot.lhs_contracting);
    m.batch = Sequence(std::ssize(dot.lhs_batch));
    m.rows.assign(all.begin() + m.batch.size(), rhs_free);
    m.columns.assign(rhs_free, all.end());
    return m;
  }
  m.batch = operand == 0 ? dot.lhs_batch : dot.rhs_batch;
  m.columns = operand == 0 ? dot.lhs_contracting : dot.rhs_contracting;
  std::ranges::sort(m.columns);
  m.rows = OtherDims(shape.rank(), Join(m.batch, m.columns));
  // The side that has the outermost dimension runs down the rows, as tokens do.
  if (!m.rows.empty() && !m.columns.empty() && m.columns[0] < m.rows[0])
    std::swap(m.rows, m.columns);
  return m;
}

Dims Matrices::PreferredOrder() const { return Join(batch, rows, columns); }

bool Matrices::Suits(DimSpan order) const {
  if (Contains(never_fastest, Fastest(order, sizes)) && Fastest(columns, sizes) >= 0) return false;
  if (Fastest(rows, sizes) < 0 || Fastest(columns, sizes) < 0) return true;
  // Where the two sides interleave, a tile would hold scattered parts of each.
  Dims sides;
  for (const int64_t d : order) {
    if (sizes[d] != 1 && !Contains(batch, d)) sides.push_back(Contains(rows, d) ? 0 : 1);
  }
  return std::ranges::unique(sides).begin() - sides.begin() <= 2 && AlongSides(*this, order);
}

std::optional<Tiling> Matrices::PreferredTiling(DimSpan order) const {
  std::optional<Tiling> tiling = AlongSides(*this, order);
  if (!tiling) return std::nullopt;
  // Each matrix of a batch starts a new tile, if that costs little.
  Tiling apart = *tiling;
  while (apart.row_count > 1 && (Contains(batch, apart.rows()[0]) || sizes[apart.rows()[0]] == 1))
    --apart.row_count;
  if (Product(Pick(sizes, apart.rows())) % Tiling::kSide != 0 &&
      2 * apart.PaddedElements(sizes) <= 3 * tiling->PaddedElements(sizes))
    tiling = apart;
  if (PadsLittle(*tiling, sizes) || tiling->PaddedElements(sizes) <= kSmallFactorElements)
    return tiling;
  return std::nullopt;
}

bool PadsLittle(const Tiling& tiling, DimSpan sizes) {
  return tiling.PaddedElements(sizes) <= kMostGrowth * Product(sizes);
}

Tiling DefaultTiling(DimSpan order, DimSpan sizes) {
  std::optional<Tiling> best;
  for (int64_t columns = 1; columns < std::ssize(order); ++columns) {
    const Tiling tiling = WithColumns(order, columns);
    // Fewer merged dimensions suit more readers, so more of them have to save a fifth.
    if (PadsLittle(tiling, sizes) &&
        (!best || 5 * tiling.PaddedElements(sizes) < 4 * best->PaddedElements(sizes)))
      best = tiling;
  }
  return best.value_or(Tiling{{order.begin(), order.end()}});
}

}  // namespace tilewright::layout
