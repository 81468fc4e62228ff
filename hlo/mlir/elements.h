#ifndef TILEWRIGHT_HLO_MLIR_ELEMENTS_H_
#define TILEWRIGHT_HLO_MLIR_ELEMENTS_H_

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "xla/literal.h"

// How MLIR spells element types, and stores the elements of a tensor.

namespace tilewright::mlir {

// Of "i1", "ui8", "f8E4M3FN", "index" and the like.
std::optional<ElementType> ScalarTypeSpelt(absl::string_view spelling);
// Of `complex<part>`.
std::optional<ElementType> ComplexOf(ElementType part);

// The low bits that `type` has, extended as a Literal holds them.
uint64_t Extended(ElementType type, uint64_t bits);

// All elements of `shape`, or a scalar if the bytes hold one for all. Nothing if they hold neither.
std::optional<Literal> ElementsFromBytes(const Shape& shape, absl::string_view bytes);

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_ELEMENTS_H_
