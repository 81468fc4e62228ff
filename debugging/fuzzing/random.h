#ifndef TILEWRIGHT_DEBUGGING_FUZZING_RANDOM_H_
#define TILEWRIGHT_DEBUGGING_FUZZING_RANDOM_H_

#include <cstdint>
#include <initializer_list>
#include <random>
#include <utility>

#include "xla/shape.h"

namespace tilewright::fuzzing {

// The standard's distributions differ between libraries, so only its engine is used.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  uint64_t Bits() { return engine_(); }
  int64_t Below(int64_t limit) { return limit <= 1 ? 0 : static_cast<int64_t>(Bits() % limit); }
  int64_t Between(int64_t least, int64_t most) { return least + Below(most - least + 1); }
  bool OneIn(int64_t n) { return Below(n) == 0; }
  // From -1 to 1.
  double Signed() { return static_cast<double>(Bits() >> 11) * 0x1p-52 - 1; }

  template <typename T>
  T Choose(std::initializer_list<T> choices) {
    return choices.begin()[Below(std::ssize(choices))];
  }
  template <typename List>
  auto Among(const List& choices) {
    return choices[Below(std::ssize(choices))];
  }

  Dims Permutation(int64_t count) {
    Dims order = Sequence(count);
    for (int64_t i = count - 1; i > 0; --i) std::swap(order[i], order[Below(i + 1)]);
    return order;
  }
  // Ascending.
  Dims Subset(int64_t count, int64_t size) {
    const Dims order = Permutation(count);
    return OtherDims(count, DimSpan(order).subspan(size));
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace tilewright::fuzzing

#endif  // TILEWRIGHT_DEBUGGING_FUZZING_RANDOM_H_
