#ifndef TILEWRIGHT_XLA_LANES_H_
#define TILEWRIGHT_XLA_LANES_H_

#include <complex>
#include <cstddef>
#include <cstdint>

#include "xla/element_type.h"

// Arithmetic on the many element types goes through four wide ones: a run of elements is loaded
// into lanes that hold each of them exactly, worked on there, and rounded once as it is stored.

namespace tilewright {

using Complex = std::complex<double>;

// The length of a run: long enough to hide a dispatch, short enough to stay in the first cache.
inline constexpr int64_t kLanes = 256;

// Calls `visit` with a zero of the lane type of `type`.
template <typename Visitor>
auto WithLaneType(ElementType type, Visitor&& visit) {
  if (IsFloat(type)) return visit(double{});
  if (IsComplex(type)) return visit(Complex{});
  if (IsSignedInteger(type)) return visit(int64_t{});
  return visit(uint64_t{});
}

// Lane is one of the four, or float. Integer lanes take only integers and pred.
template <typename Lane>
void LoadLanes(ElementType type, const std::byte* from, int64_t count, Lane* lanes);

// Converts as HLO's convert does: floats round, integers wrap, a float saturates in an integer
// type, where NaN is 0, and a real type takes the real part.
template <typename Lane>
void StoreLanes(ElementType type, const Lane* lanes, int64_t count, std::byte* to);

// Room for a run, left uninitialized even if Lane has a constructor.
template <typename Lane>
class LaneBuffer {
 public:
  Lane* data() { return reinterpret_cast<Lane*>(bytes_); }

 private:
  alignas(64) std::byte bytes_[kLanes * sizeof(Lane)];
};

void ConvertElements(ElementType from_type, const std::byte* from, int64_t count,
                     ElementType to_type, std::byte* to);

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_LANES_H_
