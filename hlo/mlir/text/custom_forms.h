#ifndef TILEWRIGHT_HLO_MLIR_TEXT_CUSTOM_FORMS_H_
#define TILEWRIGHT_HLO_MLIR_TEXT_CUSTOM_FORMS_H_

#include <cstdint>

#include "hlo/mlir/text/op_parser.h"

namespace tilewright::mlir {

// Reads an op from its name up to its location, and returns the types of its results, of which the
// text has named `result_count`.
Types ParseCustomForm(OpParser& parser, Op& op, int64_t result_count);

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_TEXT_CUSTOM_FORMS_H_
