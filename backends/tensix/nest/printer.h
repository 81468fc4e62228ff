#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_PRINTER_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_PRINTER_H_

#include <string>
#include <vector>

#include "backends/tensix/nest/nest.h"

namespace tilewright::tensix {

// The loops, the inputs, and each stage with its arithmetic.
std::string ToString(const Nest& nest);

// A line for each loop, such as "i0: 100 in 4 tiles, parallel".
std::vector<std::string> DescribeLoops(const Nest& nest);
// "product over i2 for each i0 i1".
std::string Describe(const Stage& stage);
// "face rows".
absl::string_view Name(TileAccess::Mode mode);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_PRINTER_H_
