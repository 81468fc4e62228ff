#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_TENSOR_IO_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_TENSOR_IO_H_

#include "absl/status/statusor.h"
#include "backends/tensix/program/device_program.h"
#include "backends/tensix/sim/simulator.h"
#include "xla/literal.h"

// The host's tiling and untiling of tensors.

namespace tilewright::tensix {

// `value` may be smaller than the tensor in its dynamic dimensions. Padding becomes zeros.
absl::Status WriteTensor(Simulator& chip, const Resources& resources, const Tensor& tensor,
                         const Literal& value, int threads);

absl::StatusOr<Literal> ReadTensor(Simulator& chip, const Resources& resources,
                                   const Tensor& tensor, DimSpan sizes, int threads);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_TENSOR_IO_H_
