#ifndef TILEWRIGHT_JIT_COMPILATION_H_
#define TILEWRIGHT_JIT_COMPILATION_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/backend.h"
#include "jit/program.h"
#include "jit/source.h"

namespace tilewright {

class CacheStore;

// How a module is called.
struct Interface {
  static Interface Of(const Module& module);

  std::string name;
  ProgramShape signature;
  std::vector<std::optional<int64_t>> donations;
};

// What a Program is a handle to.
struct Compilation {
  Source source;
  Interface interface = {};
  std::unique_ptr<const CompiledModule> compiled = {};
  Program::Origin origin = Program::Origin::kCompiled;
  double seconds = 0;
  int64_t stored_bytes = 0;  // Of `compiled`, if it has been serialized.
  // The signature's leaves.
  std::vector<Shape> argument_shapes = {};
  std::vector<Shape> result_shapes = {};
  MemoryUse memory_use = {};
  int64_t argument_lists = 1;
  // Counts the runs with values, so that each draws other random numbers.
  std::unique_ptr<std::atomic<uint64_t>> runs = std::make_unique<std::atomic<uint64_t>>(0);
};

// `cache` may be null.
absl::StatusOr<Compilation> CompileSource(const Source& source, CacheStore* cache,
                                          const Watch& watch);

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_COMPILATION_H_
