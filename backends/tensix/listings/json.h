#ifndef TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_JSON_H_
#define TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_JSON_H_

#include <string>
#include <vector>

#include "backends/tensix/kernel/kernel.h"

// JSON is written directly, since a core to a line reads far better than a number to a line.

namespace tilewright::tensix {

std::string Json(const std::string& text);
std::string Json(Core core);
std::string Json(const CircularBuffer& buffer);

// Arrays of items that are JSON already. `indent` is that of the closing bracket.
std::string OnOneLine(const std::vector<std::string>& items);
std::string OnLines(const std::vector<std::string>& items, size_t indent);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_JSON_H_
