#ifndef TILEWRIGHT_HLO_MLIR_TEXT_TENSORS_H_
#define TILEWRIGHT_HLO_MLIR_TEXT_TENSORS_H_

#include <optional>
#include <string>

#include "hlo/mlir/ir.h"
#include "hlo/text/scanner.h"

namespace tilewright::mlir {

// What stands between the brackets of `dense<...>`: all elements, or a scalar for all.
std::optional<Literal> ParseElements(Scanner& in, const Shape& shape);

// The bytes of a string such as "0x0A1B".
std::string ParseHexadecimal(Scanner& in);

// As ElementsFromBytes(), with an error at `offset` if the bytes do not suit the shape.
std::optional<Literal> ElementsOrFailure(Scanner& in, size_t offset, const Shape& shape,
                                         absl::string_view bytes);

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_TEXT_TENSORS_H_
