#ifndef TILEWRIGHT_HLO_TEXT_FIELD_PARSER_H_
#define TILEWRIGHT_HLO_TEXT_FIELD_PARSER_H_

#include "hlo/attributes.h"
#include "hlo/syntax.h"
#include "hlo/text/scanner.h"

namespace tilewright {

// Reads the value that follows `field`'s key into its place in `attributes`.
void ParseField(Scanner& in, const Field& field, Attributes& attributes);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_TEXT_FIELD_PARSER_H_
