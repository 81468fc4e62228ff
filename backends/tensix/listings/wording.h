#ifndef TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_WORDING_H_
#define TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_WORDING_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "backends/tensix/program/device_program.h"

// What several listings say in the same way.

namespace tilewright::tensix {

struct NamedKernel {
  std::string name;
  const Step* step = nullptr;
  std::string same_as;  // An earlier kernel with the same plan and code, if there is one.
};
std::vector<NamedKernel> KernelsOf(const DeviceProgram& program);

// A heading for each kernel, and what `list` says of it unless it is as an earlier one.
std::string ListEachKernel(const DeviceProgram& program,
                           absl::FunctionRef<std::string(const Step&)> list);

// "%x f32[2,3]".
std::string Describe(const Tensor& tensor);
absl::string_view MemoryName(const Tensor& tensor);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_WORDING_H_
