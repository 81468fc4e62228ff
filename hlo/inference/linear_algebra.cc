#include <algorithm>

#include "hlo/inference/checks.h"
#include "hlo/inference/rules.h"

namespace tilewright::infer {
namespace {

// A product may mix types, and gives whichever its result names.
absl::StatusOr<ElementType> ProductType(const Operation& op) {
  const ElementType lhs = op.operand(0).type();
  const ElementType rhs = op.operand(1).type();
  const ElementType wider = BitWidth(rhs) > BitWidth(lhs) ? rhs : lhs;
  const ElementType result = op.declared.is_array() ? op.declared.type() : wider;
  REQUIRE(IsComplex(result) || !(IsComplex(lhs) || IsComplex(rhs)),
          "a product of complex numbers cannot be %s", Name(result));
  return result;
}

absl::Status CheckPrecision(const Operation& op, const PrecisionConfig& precision) {
  REQUIRE(std::ssize(precision.operands) <= op.operand_count(),
          "operand_precision has more entries than there are operands");
  return absl::OkStatus();
}

// Appends the batch dimensions and the free ones. `rhs_omitted` are in neither.
absl::StatusOr<Shape> Contract(const Operation& op, const DotDimensions& dot, DimSpan rhs_omitted,
                               ArrayBuilder result) {
  const Shape& lhs = op.operand(0);
  const Shape& rhs = op.operand(1);
  const Dims lhs_bound = Join(dot.lhs_batch, dot.lhs_contracting);
  const Dims rhs_bound = Join(dot.rhs_batch, dot.rhs_contracting, rhs_omitted);
  RETURN_IF_ERROR(
      CheckDimensions("lhs_batch_dims with lhs_contracting_dims", lhs_bound, lhs.rank()));
  RETURN_IF_ERROR(
      CheckDimensions("rhs_batch_dims with rhs_contracting_dims", rhs_bound, rhs.rank()));
  REQUIRE(Pick(lhs.dims(), dot.lhs_contracting) == Pick(rhs.dims(), dot.rhs_contracting),
          "the contracting dimensions differ in size: %s of %s and %s of %s",
          Braced(dot.lhs_contracting), lhs.ToString(), Braced(dot.rhs_contracting), rhs.ToString());
  REQUIRE(Pick(lhs.dims(), dot.lhs_batch) == Pick(rhs.dims(), dot.rhs_batch),
          "the batch dimensions differ in size: %s of %s and %s of %s", Braced(dot.lhs_batch),
          lhs.ToString(), Braced(dot.rhs_batch), rhs.ToString());
  RETURN_IF_ERROR(CheckPrecision(op, dot.precision));
  ASSIGN_OR_RETURN(const ElementType type, ProductType(op));
  result.Take(lhs, dot.lhs_batch);
  result.Take(lhs, OtherDims(lhs.rank(), lhs_bound));
  result.Take(rhs, OtherDims(rhs.rank(), rhs_bound));
  return result.Build(type);
}

// One scale serves all of `array`, or each serves a block of it.
absl::Status CheckScales(const Shape& array, const Shape& scales) {
  if (scales.is_scalar()) return absl::OkStatus();
  const auto divides = [](int64_t blocks, int64_t size) {
    return blocks == 0 ? size == 0 : size % blocks == 0;
  };
  REQUIRE(std::ranges::equal(scales.dims(), array.dims(), divides),
          "scales of %s do not cut %s into equal blocks", scales.ToString(), array.ToString());
  return absl::OkStatus();
}

absl::Status CheckLabels(absl::string_view what, int64_t first, int64_t second, DimSpan spatial,
                         int64_t rank) {
  // A label is one digit.
  constexpr size_t kMostSpatialDims = 10;
  REQUIRE(spatial.size() <= kMostSpatialDims && std::ssize(spatial) + 2 == rank &&
              IsPermutation(Join({first, second}, spatial)),
          "dim_labels does not name each of the %d dimensions of the %s once", rank, what);
  return absl::OkStatus();
}

absl::Status CheckGroups(const ConvolutionConfig& config, const Shape& input, const Shape& kernel) {
  const int64_t feature_groups = config.feature_group_count;
  const int64_t batch_groups = config.batch_group_count;
  const int64_t features = input.dim(config.labels.input_feature);
  const int64_t kernel_inputs = kernel.dim(config.labels.kernel_input_feature);
  const int64_t outputs = kernel.dim(config.labels.kernel_output_feature);
  const int64_t batch = input.dim(config.labels.input_batch);
  REQUIRE(std::min(feature_groups, batch_groups) == 1,
          "the group counts must be positive, and only one may exceed 1");
  REQUIRE(features % feature_groups == 0 && features / feature_groups == kernel_inputs,
          "the input has %d features, but the kernel takes %d in each of %d groups", features,
          kernel_inputs, feature_groups);
  REQUIRE(outputs % (feature_groups * batch_groups) == 0,
          "%d output features do not divide into %d groups", outputs,
          feature_groups * batch_groups);
  REQUIRE(batch % batch_groups == 0, "a batch of %d does not divide into %d groups", batch,
          batch_groups);
  return absl::OkStatus();
}

absl::Status CheckSquare(const Shape& a) {
  REQUIRE(a.rank() >= 2 && a.dim(a.rank() - 1) == a.dim(a.rank() - 2),
          "%s is no square matrix, nor a batch of them", a.ToString());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Shape> Dot(const Operation& op) {
  return Contract(op, op.get<DotDimensions>(), {}, {});
}

absl::StatusOr<Shape> ScaledDot(const Operation& op) {
  RETURN_IF_ERROR(CheckScales(op.operand(0), op.operand(2)));
  RETURN_IF_ERROR(CheckScales(op.operand(1), op.operand(3)));
  return Dot(op);
}

absl::StatusOr<Shape> RaggedDot(const Operation& op) {
  const auto& [dot, lhs_ragged, rhs_group] = op.get<RaggedDotDimensions>();
  const Shape& sizes = op.operand(2);
  RETURN_IF_ERROR(CheckCount("lhs_ragged_dims", lhs_ragged.size(), 1));
  RETURN_IF_ERROR(CheckDimensions("lhs_ragged_dims", lhs_ragged, op.operand(0).rank()));
  RETURN_IF_ERROR(CheckDimensions("rhs_group_dims", rhs_group, op.operand(1).rank()));
  REQUIRE(IsInteger(sizes.type()) && sizes.rank() >= 1, "the group sizes cannot be %s",
          sizes.ToString());
  const int64_t groups = sizes.dims().back();
  const auto is_in = [ragged = lhs_ragged[0]](const Dims& dims) {
    return std::count(dims.begin(), dims.end(), ragged) != 0;
  };
  const bool is_free = !is_in(dot.lhs_contracting) && !is_in(dot.lhs_batch);
  RETURN_IF_ERROR(CheckCount("rhs_group_dims", rhs_group.size(), is_free ? 1 : 0));
  REQUIRE(!is_free || op.operand(1).dim(rhs_group[0]) == groups, "%s does not hold %d groups",
          op.operand(1).ToString(), groups);
  ArrayBuilder result;
  if (is_in(dot.lhs_contracting)) result.Add(groups);
  return Contract(op, dot, rhs_group, result);
}

absl::StatusOr<Shape> Convolution(const Operation& op) {
  const Shape& input = op.operand(0);
  const Shape& kernel = op.operand(1);
  const auto& config = op.get<ConvolutionConfig>();
  const ConvolutionLabels& labels = config.labels;
  REQUIRE(input.rank() == kernel.rank(), "the input %s and the kernel %s differ in rank",
          input.ToString(), kernel.ToString());
  RETURN_IF_ERROR(CheckLabels("input", labels.input_batch, labels.input_feature,
                              labels.input_spatial, input.rank()));
  RETURN_IF_ERROR(CheckLabels("kernel", labels.kernel_input_feature, labels.kernel_output_feature,
                              labels.kernel_spatial, input.rank()));
  RETURN_IF_ERROR(CheckLabels("output", labels.output_batch, labels.output_feature,
                              labels.output_spatial, input.rank()));
  RETURN_IF_ERROR(CheckGroups(config, input, kernel));
  RETURN_IF_ERROR(CheckPrecision(op, config.precision));
  ASSIGN_OR_RETURN(const Dims positions,
                   WindowPositions(Pick(input.dims(), labels.input_spatial), config.window));
  ASSIGN_OR_RETURN(const ElementType type, ProductType(op));

  Dims sizes(input.rank());
  sizes[labels.output_batch] = input.dim(labels.input_batch) / config.batch_group_count;
  sizes[labels.output_feature] = kernel.dim(labels.kernel_output_feature);
  for (size_t i = 0; i < positions.size(); ++i) {
    REQUIRE(config.window.dims[i].size == kernel.dim(labels.kernel_spatial[i]),
            "the window's size is not that of the kernel %s", kernel.ToString());
    sizes[labels.output_spatial[i]] = positions[i];
  }
  Shape result(type, sizes);
  result.set_dynamic(labels.output_batch, input.is_dynamic(labels.input_batch));
  for (size_t i = 0; i < positions.size(); ++i) {
    result.set_dynamic(labels.output_spatial[i], input.is_dynamic(labels.input_spatial[i]));
  }
  return result;
}

absl::StatusOr<Shape> Fft(const Operation& op) {
  using enum ElementType;
  const Shape& x = op.operand(0);
  const auto& [type, lengths] = op.get<FftConfig>();
  const int64_t count = std::ssize(lengths);
  REQUIRE(count >= 1 && count <= std::min<int64_t>(3, x.rank()),
          "%s cannot be transformed over %d dimensions", x.ToString(), count);
  const bool from_real = type == FftConfig::Type::kRfft;
  const bool to_real = type == FftConfig::Type::kIrfft;
  REQUIRE(from_real ? x.type() == kF32 || x.type() == kF64 : IsComplex(x.type()),
          "this transform does not take %s", Name(x.type()));

  Dims whole = x.dims();
  std::copy(lengths.begin(), lengths.end(), whole.end() - count);
  Dims half = whole;
  if (half.back() != 0) half.back() = half.back() / 2 + 1;
  const bool empty_from_one = to_real && whole.back() == 0 && x.dims().back() == 1;
  if (empty_from_one) half.back() = 1;
  REQUIRE(lengths.back() >= 0 && x.dims() == (to_real ? half : whole),
          "fft_length %s does not suit %s", Braced(lengths), x.ToString());
  if (from_real) return Resized(x, half).WithType(x.type() == kF32 ? kC64 : kC128);
  return Resized(x, whole).WithType(to_real ? RealPartType(x.type()) : x.type());
}

absl::StatusOr<Shape> Cholesky(const Operation& op) {
  RETURN_IF_ERROR(CheckSquare(op.operand(0)));
  return op.operand(0);
}

absl::StatusOr<Shape> TriangularSolve(const Operation& op) {
  const Shape& a = op.operand(0);
  const Shape& b = op.operand(1);
  RETURN_IF_ERROR(CheckSquare(a));
  const int64_t shared = a.rank() - (op.get<TriangularSolveConfig>().left_side ? 2 : 1);
  REQUIRE(a.type() == b.type() && a.rank() == b.rank() && a.dim(shared) == b.dim(shared) &&
              std::equal(a.dims().begin(), a.dims().end() - 2, b.dims().begin()),
          "the matrix %s does not suit the right-hand side %s", a.ToString(), b.ToString());
  return b;
}

absl::StatusOr<Shape> BatchNorm(const Operation& op) {
  const Shape& x = op.operand(0);
  const int64_t feature = op.get<BatchNormConfig>().feature_index;
  RETURN_IF_ERROR(CheckDimension("feature_index", feature, x.rank()));
  const Shape features(x.type(), {x.dim(feature)});
  for (int64_t i = 1; i < op.operand_count(); ++i) {
    const bool is_gradient = op.opcode == Opcode::kBatchNormGrad && i == 4;
    RETURN_IF_ERROR(CheckSame(op.operands[i]->name(), op.operand(i), is_gradient ? x : features));
  }
  if (op.opcode == Opcode::kBatchNormInference) return x;
  return Shape::Tuple({x, features, features});
}

}  // namespace tilewright::infer
