#ifndef TILEWRIGHT_HLO_MLIR_BYTECODE_ATTRIBUTES_H_
#define TILEWRIGHT_HLO_MLIR_BYTECODE_ATTRIBUTES_H_

#include <vector>

#include "hlo/mlir/bytecode/tables.h"
#include "hlo/mlir/bytecode/types.h"
#include "hlo/mlir/ir.h"

namespace tilewright::mlir {

// Decodes every attribute of a file, in the forms that the text gives. The program keeps them.
class AttributeTable {
 public:
  AttributeTable(const Tables& tables, TypeTable& types, Program& program);

  // Each reads the number of an attribute from `in`.
  const Attribute* Read(Cursor& in) const;
  // Null if it is absent.
  const Attribute* ReadOptional(Cursor& in) const;

 private:
  Attribute DecodeVhlo(Cursor& in);
  Attribute DecodeBuiltin(Cursor& in);
  Attribute DecodeShardy(Cursor& in);
  Attribute DecodeNumber(Cursor& in);
  Attribute DecodeTensor(Cursor& in);
  Attribute DecodeAlias(Cursor& in);
  Attribute DecodeAccuracy(Cursor& in);
  Attribute DecodeFileRange(Cursor& in, bool is_counted) const;
  Attribute DecodeList(Cursor& in, Attribute::Kind kind = Attribute::Kind::kList) const;
  Attribute DecodeDictionary(Cursor& in) const;
  Attribute DecodeString(Cursor& in) const;
  absl::string_view TextOf(Cursor& in) const;
  const Attribute* Row(Cursor& in, uint64_t index) const;
  const Attribute* Keep(Attribute attribute) { return &program_.Keep(std::move(attribute)); }

  const Tables& tables_;
  TypeTable& types_;
  Program& program_;
  // All exist before any is decoded, so none has to wait for those that it refers to.
  std::vector<Attribute*> rows_;
  const Attribute& missing_;
};

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_BYTECODE_ATTRIBUTES_H_
