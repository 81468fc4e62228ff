// What a compute thread has last set its unit up for.

#pragma once

#include <cstdint>

namespace tw {

// Zero is nothing.
struct Setup {
  uint32_t sources;
  uint32_t operation;
  uint32_t block;  // A product's shape.
  uint32_t output;
  int32_t packing;
};
inline Setup setup;

}  // namespace tw
