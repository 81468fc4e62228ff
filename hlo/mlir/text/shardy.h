#ifndef TILEWRIGHT_HLO_MLIR_TEXT_SHARDY_H_
#define TILEWRIGHT_HLO_MLIR_TEXT_SHARDY_H_

#include "hlo/mlir/text/attributes.h"

// Shardy's attributes, as the dictionaries that to_hlo/shardings.h describes.

namespace tilewright::mlir {

// What follows `#name`. Null, with nothing read, if the attribute is of no use to us.
const Attribute* ParseShardyAttribute(AttributeParser& parser, absl::string_view name);

// `<["a"=2, "b"=4]>`.
const Attribute& ParseMesh(AttributeParser& parser);
// `<@mesh, [{"a", ?}, {}]>`.
const Attribute& ParseSharding(AttributeParser& parser);
// Several of those, in square brackets.
const Attribute& ParseShardings(AttributeParser& parser);
// `{"a", "b"}`, as a list of strings.
const Attribute& ParseAxisNames(AttributeParser& parser);

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_TEXT_SHARDY_H_
