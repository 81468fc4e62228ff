#ifndef TILEWRIGHT_HLO_MLIR_TO_HLO_ATTRIBUTE_READER_H_
#define TILEWRIGHT_HLO_MLIR_TO_HLO_ATTRIBUTE_READER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "hlo/mlir/ir.h"

namespace tilewright::mlir {

// Of a list, a tensor, a single integer or a list of lists, in order. Nothing for anything else.
std::optional<Dims> IntegersIn(const Attribute& attribute);

// Reads the attributes of an op, or the entries of a dictionary. It keeps the first fault, and the
// call that met it gives a harmless value.
class AttributeReader {
 public:
  explicit AttributeReader(const Op& op) : op_(&op), fault_(own_fault_) {}
  AttributeReader(const AttributeReader&) = delete;
  AttributeReader& operator=(const AttributeReader&) = delete;
  // Of a dictionary, or of none if it is null. Its faults count as this reader's.
  AttributeReader Within(const Attribute* dictionary) { return {dictionary, fault_}; }

  // Empty if there is none.
  const std::string& fault() const { return fault_; }
  void Fail(absl::string_view name, absl::string_view complaint);

  const Attribute* Find(absl::string_view name) const;
  int64_t Integer(absl::string_view name);
  int64_t Integer(absl::string_view name, int64_t otherwise);
  // The rest give nothing, or 0, if the attribute is absent.
  double Real(absl::string_view name);
  absl::string_view Text(absl::string_view name);
  Dims Integers(absl::string_view name);
  // There must be `count` of them, or else none, which stands for `otherwise` in each place.
  Dims Integers(absl::string_view name, size_t count, int64_t otherwise);
  // Of a matrix.
  std::vector<Dims> Rows(absl::string_view name);
  absl::Span<const Attribute* const> Items(absl::string_view name);

 private:
  AttributeReader(const Attribute* dictionary, std::string& fault)
      : dictionary_(dictionary), fault_(fault) {}

  const Op* op_ = nullptr;
  const Attribute* dictionary_ = nullptr;
  std::string own_fault_;
  std::string& fault_;
};

// As MLIR prints it: `{uplo = 76 : ui8}`. Nothing if it is vast, or holds itself.
std::optional<std::string> Print(const Attribute& attribute);

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_TO_HLO_ATTRIBUTE_READER_H_
