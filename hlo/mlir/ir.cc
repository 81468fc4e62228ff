#include "hlo/mlir/ir.h"

#include "absl/strings/strip.h"

namespace tilewright::mlir {
namespace {

const Attribute* FindAmong(const NamedAttributes& entries, absl::string_view name) {
  for (const NamedAttribute& entry : entries) {
    if (entry.name == name) return entry.value;
  }
  return nullptr;
}

}  // namespace

const Attribute* Attribute::Find(absl::string_view name) const { return FindAmong(entries, name); }

const Attribute* Op::Find(absl::string_view attribute) const {
  const Attribute* own = FindAmong(attributes, attribute);
  return own != nullptr || more_attributes == nullptr ? own : more_attributes->Find(attribute);
}

absl::string_view ShortName(absl::string_view dialect_and_name) {
  if (dialect_and_name == "mhlo.topk") return "chlo.top_k";
  for (const absl::string_view dialect : {"stablehlo.", "func.", "builtin.", "mhlo."}) {
    if (absl::ConsumePrefix(&dialect_and_name, dialect)) break;
  }
  return dialect_and_name;
}

}  // namespace tilewright::mlir
