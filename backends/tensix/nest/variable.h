#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_VARIABLE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_VARIABLE_H_

#include <bit>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/container/inlined_vector.h"
#include "backends/tensix/kernel/tile.h"
#include "xla/division.h"

// The variables of a kernel's loops.

namespace tilewright::tensix {

// A set of variables, as bits.
using VarSet = uint64_t;
inline constexpr int kMaxVariables = 64;
inline constexpr int kNoVariable = -1;

constexpr VarSet Only(int variable) { return variable < 0 ? 0 : VarSet{1} << variable; }
constexpr bool Has(VarSet set, int variable) { return (set & Only(variable)) != 0; }
constexpr bool Includes(VarSet set, VarSet part) { return (part & ~set) == 0; }
using VarList = absl::InlinedVector<int, 8>;

inline VarList Members(VarSet set) {
  VarList members;
  for (; set != 0; set &= set - 1) members.push_back(std::countr_zero(set));
  return members;
}

// What listings and pins call a loop, or a lookup.
inline std::string LoopName(int variable) {
  return variable < kMaxVariables ? "i" + std::to_string(variable)
                                  : "lookup" + std::to_string(variable - kMaxVariables);
}

struct Variable {
  // At run time the size is `factor` times that of a dimension of an input.
  struct Dynamic {
    int tensor = -1;
    int64_t dim = 0;
    int64_t factor = 1;
  };

  // The elements in one iteration of its loop, and the number of those iterations.
  int64_t step_size() const { return tiled ? kTileSide : 1; }
  int64_t steps() const { return tiled ? CeilDivide(size, kTileSide) : size; }
  // Whether its last tile may hold lanes past the end.
  bool ragged() const { return tiled && (dynamic.has_value() || size % kTileSide != 0); }

  int64_t size = 1;
  std::optional<Dynamic> dynamic = {};
  bool tiled = false;     // Runs along the rows or columns of tiles.
  bool serial = false;    // Each value may read what the one before wrote.
  bool one_core = false;  // Cores that shared it could write the same element.
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_VARIABLE_H_
