#include "hlo/index/index_map.h"

#include <algorithm>
#include <utility>

#include "hlo/size_rules.h"

namespace tilewright {
namespace {

// `position` counts in an array whose elements stand `spacing` apart.
void AppendSpaced(const IndexExpr& position, int64_t spacing, int64_t size, GuardedIndex& input) {
  input.index.push_back(position.FloorDiv(spacing));
  for (Constraint constraint :
       {Constraint{input.index.back(), size}, Constraint{position.Mod(spacing), 1}}) {
    if (!constraint.AlwaysHolds()) input.constraints.push_back(std::move(constraint));
  }
}

// The entries of `dims` take `values` in order.
void Place(const Index& values, DimSpan dims, Index& index) {
  for (size_t i = 0; i < dims.size(); ++i) index[dims[i]] = values[i];
}

// Runs of dimensions that hold equally many elements are mapped apart. The expressions then stay
// simple where an index may be out of range, as under a concatenation.
Index Reshaped(const Index& index, DimSpan sizes, const Shape& other) {
  Index reshaped(other.rank());
  for (const ReshapeGroup& group : ReshapeGroups(sizes, Shape(other.type(), other.dims()))) {
    const Index run(index.begin() + group.from_begin, index.begin() + group.from_end);
    std::ranges::move(
        Delinearize(Linearize(run, sizes.subspan(group.from_begin, run.size())),
                    DimSpan(other.dims()).subspan(group.to_begin, group.to_end - group.to_begin)),
        reshaped.begin() + group.to_begin);
  }
  return reshaped;
}

FactorIndices DotFactors(const Instruction& dot, const Index& result, const Index& contracted) {
  const auto& dims = dot.get<DotDimensions>();
  size_t next_free = dims.lhs_batch.size();
  auto factor = [&](int64_t rank, const Dims& batch, const Dims& contracting) {
    Index index(rank);
    Place(result, batch, index);
    Place(contracted, contracting, index);
    for (const int64_t d : OtherDims(rank, Join(batch, contracting)))
      index[d] = result[next_free++];
    return index;
  };
  Index lhs = factor(dot.operand(0).shape().rank(), dims.lhs_batch, dims.lhs_contracting);
  return {{std::move(lhs)},
          factor(dot.operand(1).shape().rank(), dims.rhs_batch, dims.rhs_contracting)};
}

FactorIndices ConvolutionFactors(const Instruction& convolution, const Index& result,
                                 const Index& contracted) {
  const auto& config = convolution.get<ConvolutionConfig>();
  const ConvolutionLabels& labels = config.labels;
  const Shape& input = convolution.operand(0).shape();
  const Shape& kernel = convolution.operand(1).shape();
  FactorIndices factors{{Index(input.rank())}, Index(kernel.rank())};

  GuardedIndex spatial;
  for (size_t i = 0; i < config.window.dims.size(); ++i) {
    const WindowDimension& window = config.window.dims[i];
    AppendWindowPosition(window, input.dim(labels.input_spatial[i]),
                         result[labels.output_spatial[i]], contracted[i], spatial);
    factors.rhs[labels.kernel_spatial[i]] =
        window.reversed ? IndexExpr(window.size - 1) - contracted[i] : contracted[i];
  }
  Place(spatial.index, labels.input_spatial, factors.lhs.index);
  factors.lhs.constraints = std::move(spatial.constraints);

  const IndexExpr& feature = result[labels.output_feature];
  auto group = [&](int64_t count) {
    return feature.FloorDiv(kernel.dim(labels.kernel_output_feature) / count);
  };
  IndexExpr& batch = factors.lhs.index[labels.input_batch] = result[labels.output_batch];
  IndexExpr& channel = factors.lhs.index[labels.input_feature] = contracted.back();
  if (config.batch_group_count > 1) {
    batch = batch + group(config.batch_group_count) * convolution.shape().dim(labels.output_batch);
  }
  if (config.feature_group_count > 1) {
    channel = channel + group(config.feature_group_count) * kernel.dim(labels.kernel_input_feature);
  }
  factors.rhs[labels.kernel_input_feature] = contracted.back();
  factors.rhs[labels.kernel_output_feature] = feature;
  return factors;
}

// Gather's dimension numbers; a scatter's are the same under other names.
IndirectIndex Indirect(const GatherDimensions& dims, int64_t operand_rank, int64_t indices_rank,
                       const Shape& windows, const Index& position) {
  const auto rank = static_cast<int64_t>(position.size());
  Index in_indices(indices_rank);
  Place(Pick(position, OtherDims(rank, dims.offset_dims)),
        OtherDims(indices_rank,
                  dims.index_vector_dim < indices_rank ? Dims{dims.index_vector_dim} : Dims{}),
        in_indices);

  IndirectIndex result{Index(operand_rank), {}};
  const Dims window_dims =
      OtherDims(operand_rank, Join(dims.collapsed_slice_dims, dims.operand_batching_dims));
  Place(Pick(position, dims.offset_dims), window_dims, result.offsets);
  Place(Pick(in_indices, dims.start_indices_batching_dims), dims.operand_batching_dims,
        result.offsets);

  Dims window(operand_rank, 1);
  for (size_t i = 0; i < window_dims.size(); ++i)
    window[window_dims[i]] = windows.dim(dims.offset_dims[i]);
  for (size_t i = 0; i < dims.start_index_map.size(); ++i) {
    if (dims.index_vector_dim < indices_rank)
      in_indices[dims.index_vector_dim] = static_cast<int64_t>(i);
    result.starts.push_back({dims.start_index_map[i], in_indices, window[dims.start_index_map[i]]});
  }
  return result;
}

}  // namespace

bool IsIndexMap(Opcode opcode) {
  switch (opcode) {
    case Opcode::kBroadcast:
    case Opcode::kCopy:
    case Opcode::kReshape:
    case Opcode::kReverse:
    case Opcode::kSlice:
    case Opcode::kTranspose:
      return true;
    default:
      return false;
  }
}

GuardedIndex OperandIndex(const Instruction& instruction, int64_t operand, const Index& result) {
  const Shape& from = instruction.operand(operand).shape();
  GuardedIndex input{result};
  switch (instruction.opcode()) {
    case Opcode::kBroadcast:
      input.index = Pick(result, instruction.dimensions());
      for (int64_t d = 0; d < from.rank(); ++d) {
        if (from.dim(d) == 1 && !from.is_dynamic(d)) input.index[d] = 0;
      }
      return input;
    case Opcode::kReshape:
      return {Reshaped(result, instruction.shape().dims(), from)};
    case Opcode::kTranspose:
      return {Pick(result, InversePermutation(instruction.dimensions()))};
    case Opcode::kReverse:
      for (const int64_t d : instruction.dimensions())
        input.index[d] = IndexExpr(from.dim(d) - 1) - result[d];
      return input;
    case Opcode::kSlice: {
      const auto& bounds = instruction.get<SliceBounds>();
      for (int64_t d = 0; d < from.rank(); ++d)
        input.index[d] = result[d] * bounds.strides[d] + bounds.starts[d];
      return input;
    }
    case Opcode::kPad:
      input.index.clear();
      for (int64_t d = 0; d < from.rank(); ++d) {
        const PaddingDimension& padding = instruction.get<Padding>().dims[d];
        AppendSpaced(result[d] - padding.low, padding.interior + 1, from.dim(d), input);
      }
      return input;
    case Opcode::kConcatenate: {
      const int64_t d = instruction.dimensions()[0];
      int64_t before = 0;
      for (int64_t i = 0; i < operand; ++i) before += instruction.operand(i).shape().dim(d);
      input.index[d] = result[d] - before;
      input.constraints.push_back({input.index[d], from.dim(d)});
      return input;
    }
    default:
      return input;
  }
}

void AppendWindowPosition(const WindowDimension& window, int64_t size, const IndexExpr& output,
                          const IndexExpr& tap, GuardedIndex& input) {
  AppendSpaced(output * window.stride + tap * window.window_dilation - window.padding_low,
               window.base_dilation, size, input);
}

Dims ContractedSizes(const Instruction& dot_or_convolution) {
  if (const auto* dims = dot_or_convolution.attributes_if<DotDimensions>()) {
    return Pick(dot_or_convolution.operand(0).shape().dims(), dims->lhs_contracting);
  }
  const ConvolutionLabels& labels = dot_or_convolution.get<ConvolutionConfig>().labels;
  return Pick(dot_or_convolution.operand(1).shape().dims(),
              Join(labels.kernel_spatial, {labels.kernel_input_feature}));
}

FactorIndices FactorsOf(const Instruction& dot_or_convolution, const Index& result,
                        const Index& contracted) {
  return dot_or_convolution.opcode() == Opcode::kDot
             ? DotFactors(dot_or_convolution, result, contracted)
             : ConvolutionFactors(dot_or_convolution, result, contracted);
}

IndirectIndex GatherIndex(const Instruction& gather, const Index& result) {
  return Indirect(gather.get<GatherDimensions>(), gather.operand(0).shape().rank(),
                  gather.operand(1).shape().rank(), gather.shape(), result);
}

IndirectIndex ScatterIndex(const Instruction& scatter, const Index& update) {
  const auto& dims = scatter.get<ScatterDimensions>();
  GatherDimensions mirrored;
  mirrored.offset_dims = dims.update_window_dims;
  mirrored.collapsed_slice_dims = dims.inserted_window_dims;
  mirrored.start_index_map = dims.scatter_dims_to_operand_dims;
  mirrored.operand_batching_dims = dims.input_batching_dims;
  mirrored.start_indices_batching_dims = dims.scatter_indices_batching_dims;
  mirrored.index_vector_dim = dims.index_vector_dim;
  const int64_t inputs = scatter.operand_count() / 2;
  return Indirect(mirrored, scatter.operand(0).shape().rank(),
                  scatter.operand(inputs).shape().rank(), scatter.operand(inputs + 1).shape(),
                  update);
}

}  // namespace tilewright
