#ifndef TILEWRIGHT_BACKENDS_TENSIX_NEST_TILING_SLIDING_H_
#define TILEWRIGHT_BACKENDS_TENSIX_NEST_TILING_SLIDING_H_

#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "backends/tensix/nest/graph.h"

namespace tilewright::tensix {

// Two untiled loops that an address sees only as `stride * along + taps`, as it sees a
// convolution's output rows and its window's rows. Neighbouring windows overlap, so a block is read
// once with its halo, and they share its tiles in L1.
struct Slide {
  // The values of the sum, in a block with these many steps of each loop.
  template <typename T>
  T Extent(T along_steps, T tap_steps) const {
    return (along_steps - 1) * stride + tap_steps;
  }

  int along = kNoVariable;
  int taps = kNoVariable;
  int64_t stride = 1;
};

using Slides = absl::InlinedVector<Slide, 2>;

Slides FindSlides(const Graph& graph, const Access& access);

// The access without `along`, in which `taps` counts the whole sum.
Access WithSums(const Graph& graph, Access access, const Slides& slides);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_NEST_TILING_SLIDING_H_
