#ifndef TILEWRIGHT_BACKENDS_TENSIX_VECTOR_ROUTINE_MEMORY_H_
#define TILEWRIGHT_BACKENDS_TENSIX_VECTOR_ROUTINE_MEMORY_H_

#include <cstdint>
#include <mutex>
#include <optional>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "backends/tensix/vector/assembler.h"

namespace tilewright::tensix::lanes {

// The routines that have been assembled. The kernels that fusion weighs against each other have
// most of theirs in common. It is thread-safe.
class RoutineMemory {
 public:
  // As lanes::Assemble().
  std::optional<Assembled> Assemble(const Code& code, uint32_t spare_slots);

 private:
  using Key = std::tuple<std::vector<Definition>, std::vector<ValueId>, uint32_t, Architecture>;

  std::mutex mutex_;
  absl::flat_hash_map<Key, std::optional<Assembled>> known_;
};

}  // namespace tilewright::tensix::lanes

#endif  // TILEWRIGHT_BACKENDS_TENSIX_VECTOR_ROUTINE_MEMORY_H_
