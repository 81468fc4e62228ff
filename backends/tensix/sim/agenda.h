#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_AGENDA_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_AGENDA_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

namespace tilewright::tensix {

// When each of a fixed set of threads is next to run, if it is. A tournament tree: unlike a heap it
// has no branch to mispredict, and threads take turns at almost every transfer.
class Agenda {
 public:
  explicit Agenda(size_t threads)
      : leaves_(std::bit_ceil(threads)),
        thread_bits_(std::countr_zero(leaves_)),
        keys_(2 * leaves_, kNever) {}

  bool empty() const { return keys_[1] == kNever; }
  // Of the earliest; among equals, the lowest thread. Times are rounded up to whole cycles.
  double time() const { return static_cast<double>(keys_[1] >> thread_bits_); }
  int32_t thread() const { return static_cast<int32_t>(keys_[1] & (leaves_ - 1)); }

  void Add(int32_t thread, double time) {
    const auto floor = static_cast<int64_t>(time);
    Set(thread, (floor + (static_cast<double>(floor) < time ? 1 : 0)) << thread_bits_ | thread);
  }
  void RemoveEarliest() { Set(thread(), kNever); }

 private:
  static constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

  void Set(int32_t thread, int64_t key) {
    int64_t* const keys = keys_.data();
    size_t node = leaves_ + thread;
    for (; node > 1; node /= 2) {
      keys[node] = key;
      key = std::min(key, keys[node ^ 1]);
    }
    keys[node] = key;
  }

  // A key is a time above a thread's number, so that one comparison orders by both.
  size_t leaves_;
  int thread_bits_;
  std::vector<int64_t> keys_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_AGENDA_H_
