#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_ACCESS_CHECKER_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_ACCESS_CHECKER_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "backends/tensix/sim/launch.h"
#include "backends/tensix/sim/memory.h"

namespace tilewright::tensix {

// Follows each byte's state in `shadow`, to catch what only happens to work. Bytes that were never
// written may be copied about, and stay unwritten; it is a fault to compute with them. As in Rules,
// a function that returns false has faulted the thread.
class AccessChecker {
 public:
  AccessChecker(LaunchState& state, Memory& data, Memory& shadow)
      : state_(state), data_(data), shadow_(shadow), in_flight_(state.threads().size()) {}

  // Turns the unwritten bytes of a range into NaNs, and counts all of it as written from now on.
  static void ShowToHost(Memory& data, Memory& shadow, Place place, int64_t bytes);

  // Scalar code, unpack and pack, in the thread's own L1.
  bool Use(Thread& thread, int64_t address, int64_t bytes, bool may_be_unwritten = false);
  bool Store(Thread& thread, int64_t address, int64_t bytes);
  bool Copy(Thread& thread, Place to, Place from, int64_t bytes);

  // After the Copy that a transfer makes, these hold its local end until the barrier.
  void StartRead(const Thread& thread, int64_t address, int64_t bytes);
  void StartWrite(const Thread& thread, int64_t address, int64_t bytes);
  void Barrier(const Thread& thread, Op op);

  // Before a push or a pop.
  bool HandOn(Thread& thread, const BufferState& buffer, const BufferState::End& end,
              int64_t pages);

 private:
  struct Range {
    int64_t address;
    int64_t bytes;
  };
  struct InFlight {
    std::vector<Range> reads;
    std::vector<Range> writes;
  };

  bool IsSettled(Thread& thread, Place place, int64_t bytes, std::byte flags) const;
  bool RespectsBuffers(Thread& thread, Place place, int64_t bytes) const;
  void Mark(const Thread& thread, Range range, std::byte flag, bool on);

  LaunchState& state_;
  Memory& data_;
  Memory& shadow_;
  std::vector<InFlight> in_flight_;  // By thread.
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_ACCESS_CHECKER_H_
