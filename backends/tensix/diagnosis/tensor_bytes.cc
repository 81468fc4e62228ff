#include "backends/tensix/diagnosis/tensor_bytes.h"

#include "backends/tensix/program/phases.h"

namespace tilewright::tensix {
namespace {

void Count(const Tensor& tensor, bool is_narrowable, TensorBytes& sums) {
  const double bytes = UnpaddedBytes(tensor);
  const DataFormat format = tensor.placement.format;
  const bool is_scratch = tensor.kind == Tensor::Kind::kScratch;
  sums.all += bytes;
  if (!tensor.placement.in_l1()) sums.in_dram += bytes;
  if (!tensor.placement.in_l1() && is_scratch) sums.spilled += bytes;
  if (format == DataFormat::kF32 && tensor.shape.type() == ElementType::kF32) sums.in_f32 += bytes;
  if (format == DataFormat::kBfp8 && !is_scratch) sums.bfp8_weights += bytes;
  if (is_narrowable && !IsBlockFloat(format))
    (is_scratch ? sums.typed_activations : sums.typed_weights) += bytes;
}

}  // namespace

std::vector<TensorBytes> TensorBytesByStep(const DeviceProgram& program) {
  const std::vector<bool> is_narrowable = NarrowableTensors(program);
  std::vector<TensorBytes> by_step;
  for (const Step& step : program.steps) {
    TensorBytes& sums = by_step.emplace_back();
    for (size_t i = 0; i < step.inputs.size() + step.outputs.size(); ++i)
      Count(program.tensors[step.TensorAt(i)], is_narrowable[step.TensorAt(i)], sums);
  }
  return by_step;
}

double BytesPerElement(const Tensor& tensor) {
  if (!tensor.shape.is_array()) return 0;
  return IsBlockFloat(tensor.placement.format)
             ? static_cast<double>(TileBytes(tensor.placement.format)) / kTileElements
             : ByteWidth(tensor.shape.type());
}

double UnpaddedBytes(const Tensor& tensor) {
  if (!tensor.shape.is_array()) return 0;
  return static_cast<double>(tensor.shape.element_count()) * BytesPerElement(tensor);
}

}  // namespace tilewright::tensix
