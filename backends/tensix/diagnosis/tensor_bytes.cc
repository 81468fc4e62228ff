#include "backends/tensix/diagnosis/tensor_bytes.h"

#include "backends/tensix/program/device_program.h"

namespace tilewright::tensix {
namespace {

void Count(const Tensor& tensor, TensorBytes& sums) {
  const double bytes = UnpaddedBytes(tensor);
  sums.all += bytes;
  if (tensor.placement.in_l1()) return;
  sums.in_dram += bytes;
  if (tensor.kind == Tensor::Kind::kScratch) sums.spilled += bytes;
}

}  // namespace

std::vector<TensorBytes> TensorBytesByStep(const DeviceProgram& program) {
  std::vector<TensorBytes> by_step;
  for (const Step& step : program.steps) {
    TensorBytes& sums = by_step.emplace_back();
    for (const int tensor : step.AllTensors()) Count(program.tensors[tensor], sums);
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
