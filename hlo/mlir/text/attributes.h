#ifndef TILEWRIGHT_HLO_MLIR_TEXT_ATTRIBUTES_H_
#define TILEWRIGHT_HLO_MLIR_TEXT_ATTRIBUTES_H_

#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "hlo/mlir/ir.h"
#include "hlo/mlir/text/types.h"
#include "hlo/text/scanner.h"

namespace tilewright::mlir {

// Reads attributes and locations. The program keeps them.
class AttributeParser {
 public:
  AttributeParser(Scanner& in, Program& program)
      : in_(in), program_(program), types_(in, program) {}

  Scanner& in() const { return in_; }
  TypeParser& types() { return types_; }

  const Attribute& Parse();
  // In braces. They are added to `entries`, and a bundle gives its own entries.
  void ParseEntries(NamedAttributes& entries);
  // `<key = value, ...>`, likewise.
  void ParseBundle(NamedAttributes& entries);
  // `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`, likewise.
  void ParseConvolutionLabels(NamedAttributes& entries);
  const Attribute& ParseList(char open, char close, absl::FunctionRef<const Attribute&()> item);
  absl::string_view ParseString();
  // After an `@`.
  absl::string_view ParseSymbol();
  // Null unless `loc(...)` stands here.
  const Attribute* ParseLocationIfAny();
  // `#name = ...`, which may come after its uses.
  void ParseAlias();
  // `{-# ... #-}`, which has the values of each `dense_resource`.
  void ParseResources();

  const Attribute& Integer(int64_t value, absl::string_view type = "i64");
  const Attribute& Integers(Dims values);
  const Attribute& Word(absl::string_view word);
  const Attribute& String(absl::string_view text);
  const Attribute& List(std::vector<const Attribute*> items);
  const Attribute& Dictionary(NamedAttributes entries);

 private:
  const Attribute& ParseNumber();
  const Attribute& ParseKeyword();
  const Attribute& ParseDense(bool is_resource);
  const Attribute& ParseOfDialect();
  const Attribute& ParseLocation();
  const Attribute& ParseFileRange(const Attribute& file);
  void ParseEntry(NamedAttributes& entries);
  void ParseResource();
  void SkipAngled();
  Attribute& Alias(absl::string_view name);

  Scanner& in_;
  Program& program_;
  TypeParser types_;
  absl::flat_hash_map<absl::string_view, Attribute*> aliases_;
  absl::flat_hash_map<absl::string_view, std::vector<Tensor*>> awaiting_resources_;
};

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_TEXT_ATTRIBUTES_H_
