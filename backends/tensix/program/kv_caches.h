#ifndef TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_KV_CACHES_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_KV_CACHES_H_

#include <vector>

#include "backends/tensix/program/device_program.h"

// Which tensors hold the keys or values that attention keeps. docs/numerics.md states the rules.

namespace tilewright::tensix {

struct KvCache {
  std::vector<int> tensors;  // As it arrives, as it is updated, and as it is returned.
  // Its parameter, if it has one, and the products that it feeds.
  std::vector<const Instruction*> instructions;
};

std::vector<KvCache> FindKvCaches(const DeviceProgram& program);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PROGRAM_KV_CACHES_H_
