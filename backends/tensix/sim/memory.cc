#include "backends/tensix/sim/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "xla/status.h"

namespace tilewright::tensix {

absl::StatusOr<std::unique_ptr<Memory>> Memory::Map(const Device& device) {
  std::unique_ptr<Memory> memory(new Memory);
  for (int32_t index = 0; index < MemoryCount(device); ++index) {
    const size_t size = MemoryBytes(device, index);
    void* begin = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (begin == MAP_FAILED) {
      return Error(absl::StatusCode::kResourceExhausted, device.name,
                   absl::StrCat("the host has no address space for the chip's memory: ",
                                std::generic_category().message(errno)),
                   "raise the limit on virtual memory (ulimit -v), or use --timing_only");
    }
    // Tensors are spread over all banks, so small pages would cost many faults and TLB misses.
    if (IsBank(device, index)) madvise(begin, size, MADV_HUGEPAGE);
    memory->regions_.push_back({static_cast<std::byte*>(begin), size});
  }
  return memory;
}

Memory::~Memory() {
  for (const Region& region : regions_) munmap(region.begin, region.size);
}

void Memory::Clear(Place place, int64_t size) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  const int64_t head = std::min(size, (page - place.address % page) % page);
  const int64_t whole = (size - head) / page * page;
  std::memset(At(place), 0, head);
  madvise(At(place) + head, whole, MADV_DONTNEED);
  std::memset(At(place) + head + whole, 0, size - head - whole);
}

}  // namespace tilewright::tensix
