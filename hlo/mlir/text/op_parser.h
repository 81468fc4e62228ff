#ifndef TILEWRIGHT_HLO_MLIR_TEXT_OP_PARSER_H_
#define TILEWRIGHT_HLO_MLIR_TEXT_OP_PARSER_H_

#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "hlo/mlir/ir.h"
#include "hlo/mlir/text/attributes.h"
#include "hlo/text/source_text.h"
#include "xla/limits.h"

namespace tilewright::mlir {

// Reads MLIR text into `program`, which then points into `text`.
absl::Status ParseText(absl::string_view text, absl::string_view file_name, const Limits& limits,
                       Program& program);

// Reads ops, regions and the names of values. An op's custom form is in custom_forms.h.
class OpParser {
 public:
  // The argument of a region, as its op declares it.
  struct Declared {
    absl::string_view name;
    size_t offset = 0;
    TextPosition position = {};
    const Shape* type = nullptr;
    const Attribute* location = nullptr;
    const Attribute* attributes = nullptr;
  };

  OpParser(absl::string_view text, const Limits& limits, Program& program);

  Scanner& in() { return in_; }
  AttributeParser& attributes() { return attributes_; }
  TypeParser& types() { return attributes_.types(); }
  Program& program() { return program_; }

  void ParseFile();
  // `%x` or `%x#1`.
  ValueId ParseUse();
  // Several, in parentheses.
  void ParseUses(Op& op);
  // `%x`, as it is defined.
  Declared ParseName();
  // `%x: type {attributes} loc(...)`.
  Declared ParseArgument();
  std::vector<Declared> ParseArguments();
  // In braces. Without `arguments`, its block may declare some.
  Region ParseRegion(absl::Span<const Declared> arguments = {});
  // Several, in parentheses.
  void ParseRegions(Op& op);
  // `(operands) -> results`. Returns the latter.
  Types ParseFunctionType(const Op& op);
  // Fails at `offset` unless the values have these types.
  void CheckTypes(size_t offset, absl::Span<const ValueId> values, const Types& types);

 private:
  // The values that one name stands for.
  struct Named {
    ValueId first = 0;
    int64_t count = 0;
  };

  Op ParseOp();
  Types ParseGenericForm(Op& op);
  void Define(const Declared& declared, Named values);

  Scanner in_;
  PositionFinder positions_;
  const Limits& limits_;
  Program& program_;
  AttributeParser attributes_;
  absl::flat_hash_map<absl::string_view, Named> names_;
  std::vector<absl::string_view> open_names_;  // Those of the regions that have not ended.
  int64_t depth_ = 0;
};

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_TEXT_OP_PARSER_H_
