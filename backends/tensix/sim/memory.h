#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_MEMORY_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <map>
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

  std::byte* At(Place place) const {
    if (place.memory >= first_bank_ && !attached_.empty()) return InBank(place);
    return regions_[place.memory].begin + place.address;
  }
  // Lets other memory stand for a range of the first banks.
  void Attach(int64_t address, int64_t size, std::vector<std::byte*> banks);
  // Whether a range lies in one piece on the host, as it does unless it crosses the edge of those.
  bool IsContiguous(Place place, int64_t size) const;
  // Zeroes a range without touching the whole pages in it.
  void Clear(Place place, int64_t size);

 private:
  struct Region {
    std::byte* begin;
    size_t size;
  };

  struct Attached {
    int64_t address;
    std::vector<std::byte*> banks;
  };

  Memory() = default;
  std::byte* InBank(Place place) const;

  std::vector<Region> regions_;
  int32_t first_bank_ = 0;
  std::map<int64_t, Attached> attached_;  // By the address at which each ends.
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_MEMORY_H_
