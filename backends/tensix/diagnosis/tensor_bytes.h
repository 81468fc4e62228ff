#ifndef TILEWRIGHT_BACKENDS_TENSIX_DIAGNOSIS_TENSOR_BYTES_H_
#define TILEWRIGHT_BACKENDS_TENSIX_DIAGNOSIS_TENSOR_BYTES_H_

#include <vector>

namespace tilewright::tensix {

struct DeviceProgram;
struct Tensor;

// The bytes of a step's operands and results: all of them, and then parts of that.
struct TensorBytes {
  double all = 0;
  double in_dram = 0;
  double spilled = 0;  // Between kernels, and in DRAM.
};

std::vector<TensorBytes> TensorBytesByStep(const DeviceProgram& program);

// In the format in which it is held.
double BytesPerElement(const Tensor& tensor);
// Dynamic sizes are taken at their bounds.
double UnpaddedBytes(const Tensor& tensor);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_DIAGNOSIS_TENSOR_BYTES_H_
