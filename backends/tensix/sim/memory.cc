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
  memory->first_bank_ = BankMemory(device, 0);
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

void Memory::Attach(int64_t address, int64_t size, std::vector<std::byte*> banks) {
  attached_[address + size] = {address, std::move(banks)};
}

std::byte* Memory::InBank(Place place) const {
  const auto next = attached_.upper_bound(place.address);
  const int32_t bank = place.memory - first_bank_;
  if (next == attached_.end() || place.address < next->second.address ||
      bank >= std::ssize(next->second.banks))
    return regions_[place.memory].begin + place.address;
  return next->second.banks[bank] + (place.address - next->second.address);
}

bool Memory::IsContiguous(Place place, int64_t size) const {
  if (place.memory < first_bank_) return true;
  const auto next = attached_.upper_bound(place.address);
  if (next == attached_.end()) return true;
  const int64_t edge = place.address < next->second.address ? next->second.address : next->first;
  return place.address + size <= edge;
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
