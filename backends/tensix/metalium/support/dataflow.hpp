// What readers and writers need beside Metalium's own calls.

#pragma once

#include <cstdint>

#include "dataflow_api.h"
#include "scalar.hpp"

namespace tw {

// Where the NoC has each logical column and row. That depends on the card, so the host defines it.
constexpr uint8_t kColumns[] = {TILEWRIGHT_COLUMNS};
constexpr uint8_t kRows[] = {TILEWRIGHT_ROWS};

inline uint64_t in_dram(uint32_t bank, uint32_t address) {
  return get_noc_addr_from_bank_id<true>(bank, address);
}

inline uint64_t in_core(int32_t x, int32_t y, uint32_t address) {
  return get_noc_addr(kColumns[x], kRows[y], address);
}

template <typename T>
volatile tt_l1_ptr T* in_l1(uint32_t address) {
  return reinterpret_cast<volatile tt_l1_ptr T*>(uintptr_t{address});
}

inline volatile tt_l1_ptr uint32_t* semaphore(uint32_t id) {
  return in_l1<uint32_t>(get_semaphore(id));
}

// For sizes that are known only at run time: the NoC takes no empty transfer.
inline void read(uint64_t from, uint32_t to, uint32_t bytes) {
  if (bytes != 0) noc_async_read(from, to, bytes);
}

inline void write(uint32_t from, uint64_t to, uint32_t bytes) {
  if (bytes != 0) noc_async_write(from, to, bytes);
}

// Logical cores, both corners included.
struct Rectangle {
  // The sender may be inside, and is not counted.
  uint32_t receivers() const {
    const int32_t x = get_absolute_logical_x();
    const int32_t y = get_absolute_logical_y();
    return (x1 - x0 + 1) * (y1 - y0 + 1) - (x0 <= x && x <= x1 && y0 <= y && y <= y1);
  }

  // NoC 1 runs the other way, and so starts from the other corner.
  uint64_t at(uint32_t address) const {
    return noc_index == 0
               ? get_noc_multicast_addr(kColumns[x0], kRows[y0], kColumns[x1], kRows[y1], address)
               : get_noc_multicast_addr(kColumns[x1], kRows[y1], kColumns[x0], kRows[y0], address);
  }

  int32_t x0, y0, x1, y1;
};

inline void multicast(uint32_t from, const Rectangle& cores, uint32_t to, uint32_t bytes,
                      bool linked) {
  const uint32_t receivers = cores.receivers();
  if (receivers != 0 && bytes != 0)
    noc_async_write_multicast(from, cores.at(to), bytes, receivers, linked);
}

inline void multicast_semaphore(uint32_t id, const Rectangle& cores) {
  const uint32_t receivers = cores.receivers();
  if (receivers == 0) return;
#ifdef ARCH_BLACKHOLE
  // Data leaves from another command buffer, which this one could overtake.
  noc_async_writes_flushed();
#endif
  noc_semaphore_set_multicast(get_semaphore(id), cores.at(get_semaphore(id)), receivers);
}

// A transfer that is issued next could overtake a store, but not a load that has been used.
template <typename T>
void await_store(uint32_t address) {
  const T value = *in_l1<T>(address);
  asm volatile("" : : "r"(value + 1) : "memory");
}

inline void fill_words(uint32_t address, int32_t count, uint32_t word) {
  for (int32_t i = 0; i < count; ++i) in_l1<uint32_t>(address)[i] = word;
  if (count > 0) await_store<uint32_t>(address + 4 * (count - 1));
}

// Steps are in bytes.
template <typename T>
void copy_elements(uint32_t to, uint32_t from, int32_t count, int32_t to_step, int32_t from_step) {
  for (int32_t i = 0; i < count; ++i) *in_l1<T>(to + i * to_step) = *in_l1<T>(from + i * from_step);
  if (count > 0) await_store<T>(to + (count - 1) * to_step);
}

}  // namespace tw
