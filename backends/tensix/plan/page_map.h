#ifndef TILEWRIGHT_BACKENDS_TENSIX_PLAN_PAGE_MAP_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PLAN_PAGE_MAP_H_

#include <optional>

#include "absl/container/inlined_vector.h"
#include "backends/tensix/plan/plan.h"

// Between the parts of loops that cores take, and the parts of a tensor that they reach.

namespace tilewright::tensix {

// How an access moves through its tensor's pages as the loops advance.
struct PageMap {
  // Pages for each step of a loop. Where the access is not linear, they are averages.
  struct Slope {
    int loop = kNoVariable;
    double rows = 0;
    double columns = 0;
  };

  static PageMap Of(const Graph& graph, const Access& access, const TileAccess& how);

  PageGrid pages = {};
  PageBox first = {};  // Under the first step of every loop.
  absl::InlinedVector<Slope, 6> slopes = {};
  // Each tile is one page, and the loops count through the rows and through the columns of all of
  // them as the digits of a number do. The slopes then ascend.
  bool is_exact = false;
};

// A loop of which each core takes `share` steps. The core's number is the sum, over all cuts, of
// the number of its share times `weight`.
struct Cut {
  int loop = kNoVariable;
  int64_t share = 1;
  int64_t weight = 1;
};
using Cuts = absl::InlinedVector<Cut, 4>;

// The shards with which each core holds just the pages that it reaches, if there are such.
std::optional<Shards> ShardsFor(const Graph& graph, const PageMap& map, const Cuts& cuts);
// The reverse. The cuts are in the order of their weights.
std::optional<Cuts> CutsFor(const Graph& graph, const PageMap& map, const Shards& shards);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PLAN_PAGE_MAP_H_
