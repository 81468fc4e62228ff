#ifndef TILEWRIGHT_HLO_MLIR_BYTECODE_TABLES_H_
#define TILEWRIGHT_HLO_MLIR_BYTECODE_TABLES_H_

#include <vector>

#include "hlo/mlir/bytecode/cursor.h"

namespace tilewright::mlir {

inline constexpr absl::string_view kBytecodeMagic = "ML\xefR";

// The sections of a file, and the tables in them to which everything else refers by number.
class Tables {
 public:
  struct OpName {
    absl::string_view dialect;
    absl::string_view name;
  };
  // The bytes of an attribute or a type, which begin with a code of their dialect.
  struct Entry {
    absl::string_view dialect;
    Cursor bytes;
  };

  explicit Tables(BytecodeFile& file);

  absl::string_view producer() const { return producer_; }
  Cursor ops() const { return sections_[kOps]; }
  const std::vector<Entry>& attributes() const { return attributes_; }
  const std::vector<Entry>& types() const { return types_; }

  // Each reads a number from `in`, and gives that row.
  absl::string_view String(Cursor& in) const;
  OpName NameOfOp(Cursor& in) const;
  Cursor Properties(Cursor& in) const;

 private:
  enum Section { kStrings, kDialects, kEntries, kOffsets, kOps, kProperties = 8, kSectionCount };

  void ReadHeader(Cursor& in);
  void ReadStrings(Cursor in);
  void ReadDialects(Cursor in);
  void ReadEntries(Cursor offsets, Cursor entries);
  absl::string_view FlaggedString(Cursor& in, bool& flag) const;
  absl::string_view Dialect(Cursor& in) const;

  absl::string_view producer_;
  std::vector<Cursor> sections_;
  std::vector<absl::string_view> strings_;
  std::vector<absl::string_view> dialects_;
  std::vector<OpName> op_names_;
  std::vector<Entry> attributes_;
  std::vector<Entry> types_;
  std::vector<Cursor> properties_;
};

// The remedy for bytecode of a kind that we do not read.
inline constexpr absl::string_view kWritePortableBytecode =
    "give the module as text, or as a portable artifact of StableHLO 1.0 to 1.20";

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_BYTECODE_TABLES_H_
