#ifndef TILEWRIGHT_XLA_JSON_H_
#define TILEWRIGHT_XLA_JSON_H_

#include <nlohmann/json.hpp>
#include <string>

namespace tilewright {

using Json = nlohmann::ordered_json;

// For people and golden files: each object of a list has a line, and a list of numbers stays on
// one.
std::string ToText(const Json& document);

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_JSON_H_
