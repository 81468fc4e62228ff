#ifndef TILEWRIGHT_PASSES_CLUSTER_H_
#define TILEWRIGHT_PASSES_CLUSTER_H_

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "xla/shape.h"

namespace tilewright {

// Like devices in a grid, numbered row by row. The rates are rough, and are one device's: they only
// rank ways of sharing a module out.
struct Cluster {
  int64_t rows = 1;
  int64_t columns = 1;
  double memory_bytes = 0;
  double memory_bytes_per_second = 0;
  double flops_per_second = 0;
  double f32_flops_per_second = 0;
  double elements_per_second = 0;               // Of any operation but a product.
  double kernel_seconds = 0;                    // The least that a product takes.
  int64_t tile_side = 1;                        // A product's sizes count as multiples of this.
  std::optional<double> bytes_per_weight = {};  // If the options narrow them.
  // For every group at once to gather an array of that size from its members.
  std::function<double(const std::vector<Dims>& groups, int64_t bytes)> gather_seconds = {};
};

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_CLUSTER_H_
