#ifndef TILEWRIGHT_TESTS_METALIUM_STANDIN_DATAFLOW_API_H_
#define TILEWRIGHT_TESTS_METALIUM_STANDIN_DATAFLOW_API_H_

#include <algorithm>
#include <cstring>

#include "chip.h"

// Transfers end as they are issued. A NoC address has the first and the last memory that it names
// above its offset.

#define tt_l1_ptr
#define noc_index standin::here.noc

namespace standin {

inline uint64_t NocAddress(uint64_t first, uint64_t last, uint32_t offset) {
  return last << 48 | first << 32 | offset;
}

inline uint32_t CoreAt(uint32_t x, uint32_t y) {
  return (y - kFirstLine) * here.chip->columns + x - kFirstLine;
}

inline char* Far(uint64_t address) {
  return here.chip->Memory(address >> 32 & 0xffff) + static_cast<uint32_t>(address);
}

inline void Transfer(char* to, const char* from, uint32_t bytes) {
  Require(bytes > 0 && (to - from) % 16 == 0, "a transfer is empty or misaligned");
  std::memmove(to, from, bytes);
  std::atomic_thread_fence(std::memory_order_seq_cst);
}

}  // namespace standin

inline uint32_t get_absolute_logical_x() {
  return standin::here.core % standin::here.chip->columns;
}
inline uint32_t get_absolute_logical_y() {
  return standin::here.core / standin::here.chip->columns;
}
inline uint32_t get_write_ptr(uint32_t buffer) { return standin::AddressOf(buffer, true); }
inline uint32_t get_read_ptr(uint32_t buffer) { return standin::AddressOf(buffer, false); }
inline uint32_t get_semaphore(uint32_t id) { return standin::kSemaphoresAt + 16 * id; }

template <bool>
uint64_t get_noc_addr_from_bank_id(uint32_t bank, uint32_t offset) {
  return standin::NocAddress(standin::kMostCores + bank, 0, offset);
}

inline uint64_t get_noc_addr(uint32_t x, uint32_t y, uint32_t offset) {
  return standin::NocAddress(standin::CoreAt(x, y), 0, offset);
}

inline uint64_t get_noc_multicast_addr(uint32_t x0, uint32_t y0, uint32_t x1, uint32_t y1,
                                       uint32_t offset) {
  const uint32_t start = standin::CoreAt(x0, y0);
  const uint32_t end = standin::CoreAt(x1, y1);
  standin::Require(noc_index == 0 ? start <= end : end <= start,
                   "a multicast runs against its NoC");
  return standin::NocAddress(std::min(start, end), std::max(start, end), offset);
}

inline void noc_async_read(uint64_t from, uint32_t to, uint32_t bytes) {
  standin::Transfer(standin::InL1<char>(to), standin::Far(from), bytes);
}

inline void noc_async_write(uint32_t from, uint64_t to, uint32_t bytes) {
  standin::Transfer(standin::Far(to), standin::InL1<char>(from), bytes);
}

inline void noc_async_write_multicast(uint32_t from, uint64_t to, uint32_t bytes,
                                      uint32_t receivers, bool /*linked*/ = false) {
  const uint32_t columns = standin::here.chip->columns;
  const uint32_t first = to >> 32 & 0xffff;
  const uint32_t last = to >> 48;
  for (uint32_t core = first; core <= last; ++core) {
    const uint32_t x = core % columns;
    if (core == standin::here.core || x < first % columns || x > last % columns) continue;
    noc_async_write(from, standin::NocAddress(core, 0, to), bytes);
    --receivers;
  }
  standin::Require(receivers == 0, "a multicast miscounts its receivers");
}

inline void noc_semaphore_set_multicast(uint32_t from, uint64_t to, uint32_t receivers) {
  noc_async_write_multicast(from, to, 4, receivers);
}

inline void noc_semaphore_inc(uint64_t address, uint32_t amount) {
  *reinterpret_cast<std::atomic<uint32_t>*>(standin::Far(address)) += amount;
}

inline void noc_semaphore_set(volatile uint32_t* word, uint32_t value) { *word = value; }

inline void noc_semaphore_wait(const volatile uint32_t* word, uint32_t value) {
  standin::Await([&] { return *word == value; });
}

inline void noc_semaphore_wait_min(const volatile uint32_t* word, uint32_t value) {
  standin::Await([&] { return *word >= value; });
}

inline void noc_async_read_barrier() {}
inline void noc_async_write_barrier() {}
inline void noc_async_writes_flushed() {}
inline void noc_async_atomic_barrier() {}

STANDIN_ENTRY

#endif  // TILEWRIGHT_TESTS_METALIUM_STANDIN_DATAFLOW_API_H_
