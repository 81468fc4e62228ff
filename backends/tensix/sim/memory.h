#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_MEMORY_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/tensix/sim/launch.h"

namespace tilewright::tensix {

// The bytes of a chip's L1s and DRAM banks, all zero at first. The host provides a page only when
// it is touched.
class Memory {
 public:
  static absl::StatusOr<std::unique_ptr<Memory>> Map(const Device& device);
  ~Memory();
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  std::byte* At(Place place) const { return regions_[place.memory].begin + place.address; }
  // Zeroes a range without touching the whole pages in it.
  void Clear(Place place, int64_t size);

 private:
  struct Region {
    std::byte* begin;
    size_t size;
  };

  Memory() = default;

  std::vector<Region> regions_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_MEMORY_H_
