#include "backends/tensix/vector/routine_memory.h"

#include <utility>

namespace tilewright::tensix::lanes {

std::optional<Assembled> RoutineMemory::Assemble(const Code& code, uint32_t spare_slots) {
  constexpr size_t kMostRoutines = 4096;  // A memory may serve a long-lived process.
  Key key = {code.definitions(), code.milestones(), spare_slots, code.architecture()};
  {
    const std::lock_guard lock(mutex_);
    if (const auto known = known_.find(key); known != known_.end()) return known->second;
  }
  std::optional<Assembled> assembled = lanes::Assemble(code, spare_slots);
  const std::lock_guard lock(mutex_);
  if (known_.size() == kMostRoutines) known_.clear();
  known_.try_emplace(std::move(key), assembled);
  return assembled;
}

}  // namespace tilewright::tensix::lanes
