#ifndef TILEWRIGHT_BACKENDS_TENSIX_ACCESS_RELATION_H_
#define TILEWRIGHT_BACKENDS_TENSIX_ACCESS_RELATION_H_

#include <string>
#include <vector>

#include "backends/tensix/nest/nest.h"

namespace tilewright::tensix {

// One place where a stage reads or writes a tensor.
struct StageAccess {
  int stage = 0;
  int value = -1;  // The input, or -1 for the stage's store.
  const Access* access = nullptr;
};

std::vector<StageAccess> AccessesOf(const Nest& nest);

// The lookups that an address takes, directly or through others. With any, it depends on data.
VarList LookupsOf(const Graph& graph, const Access& access);

// A loop, or for a lookup its value less the lowest that it may have.

// From the elements of `loops` to those of the tensor, in isl's notation:
//
//   { [i0, i1] -> [2*i0 + i1 - 1] : 0 <= i0 < 14 and 0 <= i1 < 3 and 0 <= 2*i0 + i1 - 1 < 28 }
//
// It is exact, but that a lookup takes every value that it may. The size of a dynamic loop is a
// parameter.
std::string RelationOf(const Graph& graph, const Access& access, VarSet loops);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_ACCESS_RELATION_H_
