#ifndef TILEWRIGHT_HLO_MLIR_BYTECODE_TYPES_H_
#define TILEWRIGHT_HLO_MLIR_BYTECODE_TYPES_H_

#include <optional>
#include <vector>

#include "hlo/mlir/bytecode/tables.h"
#include "hlo/mlir/ir.h"
#include "xla/limits.h"

namespace tilewright::mlir {

// Decodes each type when it is first used. The program keeps them.
class TypeTable {
 public:
  TypeTable(const Tables& tables, const Limits& limits, Program& program);

  // The type with that number, which `in` has just given.
  const Shape& ValueType(Cursor& in, uint64_t index);
  const Shape& ValueType(Cursor& in) { return ValueType(in, in.Number()); }
  // Reads the number of a scalar type, and spells that as text does: "ui8". Empty for `none`, and
  // for a type of another kind.
  absl::string_view Spelling(Cursor& in) const;

 private:
  struct Decoded {
    const Shape* shape = nullptr;
    int64_t parts = 1;
  };

  Decoded Decode(Cursor& in, uint64_t index, int64_t depth);
  Decoded DecodeTuple(Cursor& in, int64_t depth);
  Shape DecodeTensor(Cursor& in, bool has_bounds) const;
  Dims DecodeBounds(Cursor& in) const;
  ElementType DecodeElementType(Cursor& in) const;
  std::optional<Tables::Entry> Row(Cursor& in) const;

  const Tables& tables_;
  const Limits& limits_;
  Program& program_;
  std::vector<Decoded> decoded_;
  // Tuples share their elements in the file, and not in memory.
  int64_t tuple_parts_left_ = 1 << 18;
};

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_BYTECODE_TYPES_H_
