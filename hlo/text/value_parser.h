#ifndef TILEWRIGHT_HLO_TEXT_VALUE_PARSER_H_
#define TILEWRIGHT_HLO_TEXT_VALUE_PARSER_H_

#include "hlo/attributes.h"
#include "hlo/text/scanner.h"
#include "xla/literal.h"
#include "xla/shape.h"

namespace tilewright {

bool AtShape(Scanner& in);
// A valid shape, unless the scanner fails.
Shape ParseShape(Scanner& in);

// What stands between the parentheses of a constant of `shape`.
ConstantValue ParseConstant(Scanner& in, const Shape& shape);
// Values after their shapes: `s32[2]{0} {1,2}`, or several such in parentheses.
Literal ParseShapedLiteral(Scanner& in);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_TEXT_VALUE_PARSER_H_
