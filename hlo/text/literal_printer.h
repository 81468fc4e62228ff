#ifndef TILEWRIGHT_HLO_TEXT_LITERAL_PRINTER_H_
#define TILEWRIGHT_HLO_TEXT_LITERAL_PRINTER_H_

#include <string>

#include "xla/literal.h"

namespace tilewright {

// What stands between a constant's parentheses. XLA reads back the same bits.
void AppendLiteral(const Literal& literal, std::string& out);
// With the shape before each array.
void AppendShapedLiteral(const Literal& literal, std::string& out);
// In the fewest digits that give `value` back as a `type`.
void AppendFloat(ElementType type, double value, std::string& out);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_TEXT_LITERAL_PRINTER_H_
