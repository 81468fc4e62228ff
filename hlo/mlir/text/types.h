#ifndef TILEWRIGHT_HLO_MLIR_TEXT_TYPES_H_
#define TILEWRIGHT_HLO_MLIR_TEXT_TYPES_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "hlo/mlir/ir.h"
#include "hlo/text/scanner.h"

namespace tilewright::mlir {

using Types = absl::InlinedVector<const Shape*, 4>;

// Reads the types of values. The program keeps them.
class TypeParser {
 public:
  TypeParser(Scanner& in, Program& program) : in_(in), program_(program) {}

  bool AtType() const;
  const Shape& Parse();
  // With commas between them.
  Types ParseSeveral();
  // In parentheses, or a single one without.
  Types ParseGroup();

 private:
  Shape ParseTensor();
  ElementType ParseElementType();
  void ParseBounds(Dims& sizes, Dims& bounded);

  Scanner& in_;
  Program& program_;
  absl::flat_hash_map<absl::string_view, const Shape*> by_spelling_;
};

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_TEXT_TYPES_H_
