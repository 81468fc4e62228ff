#ifndef TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_JSON_H_
#define TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_JSON_H_

#include <string>

#include "backends/tensix/kernel/kernel.h"
#include "xla/json.h"

// What launch configurations and manifests spell alike.

namespace tilewright::tensix {

inline Json JsonOf(Core core) { return {core.x, core.y}; }

inline Json JsonOf(const CircularBuffer& buffer) {
  Json json = {{"name", buffer.name},
               {"format", std::string(Name(buffer.format))},
               {"address", buffer.address},
               {"pages", buffer.pages},
               {"page_bytes", TileBytes(buffer.format)}};
  if (buffer.address_argument) json["address_argument"] = *buffer.address_argument;
  if (buffer.strip_tiles > 0) json["strip_tiles"] = buffer.strip_tiles;
  return json;
}

template <typename Items, typename Convert>
Json JsonOfEach(const Items& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

template <typename Items>
Json JsonOfEach(const Items& items) {
  return JsonOfEach(items, [](const auto& item) { return JsonOf(item); });
}

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_LISTINGS_JSON_H_
