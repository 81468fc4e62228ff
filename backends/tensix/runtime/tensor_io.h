#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_TENSOR_IO_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_TENSOR_IO_H_

#include <cstddef>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/tensix/program/device_program.h"
#include "backends/tensix/sim/simulator.h"
#include "xla/literal.h"

// The host's tiling and untiling of tensors.

namespace tilewright::tensix {

// Where a tensor starts in each place of its distribution.
using Places = std::vector<std::byte*>;
absl::StatusOr<Places> PlacesOf(Simulator& chip, const Tensor& tensor);

// `value` may be smaller than the tensor in its dynamic dimensions. Padding becomes zeros.
void WritePages(const Places& places, const Tensor& tensor, const Literal& value, int threads);
Literal ReadPages(const Places& places, const Tensor& tensor, DimSpan sizes, int threads);

// The same, on a chip.
absl::Status WriteTensor(Simulator& chip, const Tensor& tensor, const Literal& value, int threads);
absl::StatusOr<Literal> ReadTensor(Simulator& chip, const Tensor& tensor, DimSpan sizes,
                                   int threads);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_TENSOR_IO_H_
