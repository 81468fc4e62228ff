#include "backends/tensix/program/phases.h"

namespace tilewright::tensix {

void ChooseFormats(DeviceProgram& program) {
  for (Tensor& tensor : program.tensors) {
    tensor.placement.format =
        tensor.shape.is_array() ? WordFormat(tensor.shape.type()) : DataFormat::kU8;
    tensor.placement.zero_padded =
        tensor.kind == Tensor::Kind::kArgument || tensor.kind == Tensor::Kind::kConstant;
  }
  for (const Step& step : program.steps) {
    for (const int output : step.outputs) program.tensors[output].placement.zero_padded = false;
  }
}

}  // namespace tilewright::tensix
