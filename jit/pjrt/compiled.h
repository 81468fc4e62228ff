#ifndef TILEWRIGHT_JIT_PJRT_COMPILED_H_
#define TILEWRIGHT_JIT_PJRT_COMPILED_H_

#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/spmd/partitioned.h"
#include "jit/pjrt/handles.h"

namespace tilewright::pjrt {

// A program, with all that PJRT borrows of it. Thread-safe.
class Compiled {
 public:
  Compiled(Program compiled, Program for_shards, std::vector<int64_t> assigned);

  DeviceGrid grid() const {
    return program.boundary() != nullptr ? program.boundary()->grid() : DeviceGrid();
  }

  // These are worked out when they are first asked for.
  const absl::StatusOr<std::vector<PJRT_NamedValue>>& Costs();
  // As XLA's HloModuleProtoWithConfig.
  const absl::StatusOr<std::string>& Module();

  const Program program;
  const Program by_shard;
  const std::vector<int64_t> chips;  // For each of the program's devices.
  // For each result of one chip.
  std::vector<PJRT_Buffer_Type> types;
  std::vector<size_t> ranks;
  std::vector<const char*> memory_kinds;
  std::vector<size_t> memory_kind_sizes;
  std::vector<int64_t> dims;  // Of all results, end to end.

 private:
  std::once_flag has_costs_;
  std::once_flag has_module_;
  absl::StatusOr<std::vector<PJRT_NamedValue>> costs_;
  absl::StatusOr<std::string> module_;
};

}  // namespace tilewright::pjrt

#endif  // TILEWRIGHT_JIT_PJRT_COMPILED_H_
