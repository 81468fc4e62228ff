#ifndef TILEWRIGHT_JIT_CLIENT_H_
#define TILEWRIGHT_JIT_CLIENT_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "jit/compiler.h"
#include "jit/recording.h"

namespace tilewright {

struct MemoryStatistics {
  int64_t bytes_in_use = 0;
  int64_t peak_bytes = 0;  // With the temporaries of runs.
  int64_t allocations = 0;
  int64_t largest_allocation = 0;
  int64_t capacity = 0;
};

// An array that a client keeps in one chip's memory. It belongs to no program: each lays it out
// as it needs. Copies are the same array, which is freed with the last of them. Thread-safe.
class ResidentArray {
 public:
  const Shape& shape() const;
  int64_t chip() const;
  int64_t device_bytes() const;
  // Also once a run has used it up as a donated argument.
  bool is_deleted() const;
  void Delete() const;

 private:
  friend class Client;
  struct State;
  explicit ResidentArray(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

// A simulated device, as a framework uses it: many programs run on arrays that stay there, and all
// of them share each chip's memory. Copies are the same client. Thread-safe.
class Client {
 public:
  // Hears each thing that the user should, such as a hazard, once.
  using Warn = std::function<void(const std::string&)>;

  struct LaunchOptions {
    absl::Span<const int64_t> not_donated = {};  // Arguments that stay, whatever the program says.
    HostChannels* host = nullptr;
    Watch watch = {};
    // Where it runs. A program on several takes and gives shards: see Program::ByShard().
    std::vector<int64_t> chips = {0};
  };

  Client(Compiler compiler, Warn warn);

  const Compiler& compiler() const;
  std::string device_name() const;
  int64_t chips() const;
  absl::StatusOr<MemoryStatistics> memory(int64_t chip) const;
  void Tell(const std::string& warning) const;

  // While this is set, runs keep time alone. So does a run that takes an array without values.
  // Its results have none either, but for small ones that follow from small arguments. Returns
  // what was set before.
  bool SetTimingOnly(bool timing_only) const;
  // Every run and transfer goes into the recording, until it is stopped.
  void Start(const Recording& recording) const;
  void Stop(const Recording& recording) const;

  absl::StatusOr<ResidentArray> Put(const Literal& value, int64_t chip) const;
  absl::StatusOr<ResidentArray> Copy(const ResidentArray& array, int64_t chip) const;
  // An array without values reads as zeros, with a warning.
  absl::StatusOr<Literal> Read(const ResidentArray& array) const;
  // Tuples are flat. Fails with kResourceExhausted if the run does not fit beside the other arrays.
  absl::StatusOr<std::vector<ResidentArray>> Launch(const Program& program,
                                                    absl::Span<const ResidentArray> arguments,
                                                    const LaunchOptions& options) const;

 private:
  struct State;
  class Run;

  std::shared_ptr<State> state_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_CLIENT_H_
