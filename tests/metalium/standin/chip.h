#ifndef TILEWRIGHT_TESTS_METALIUM_STANDIN_CHIP_H_
#define TILEWRIGHT_TESTS_METALIUM_STANDIN_CHIP_H_

#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdio>

// A stand-in for a card, on which tests run an export. Each program of each core is a process, and
// all share one mapping: this struct, then each core's L1, then the DRAM banks. It knows Metalium
// only as we read it, so it finds our slips and not our misreadings.

namespace standin {

inline constexpr uint32_t kMostCores = 16;
inline constexpr uint32_t kL1Bytes = 2 << 20;
inline constexpr uint32_t kBankBytes = 64 << 20;
// A process also sees its own L1 at its true addresses, from here up.
inline constexpr uint32_t kSemaphoresAt = 1 << 16;
// The NoC's coordinates differ from the logical ones, as on a card.
inline constexpr uint32_t kFirstLine = 18;

struct Buffer {
  uint32_t address, pages, page_bytes;
  std::atomic<uint32_t> pushed, popped;
};

struct Core {
  Buffer buffers[32];
  uint32_t arguments[256];
};

struct Chip {
  // Cores come first.
  char* Memory(uint64_t number) {
    const uint64_t bank = number < kMostCores ? 0 : number - kMostCores;
    return reinterpret_cast<char*>(this) + (1 + number - bank) * kL1Bytes + bank * kBankBytes;
  }

  uint32_t columns;
  Core cores[kMostCores];
};

// Of this process.
struct Place {
  Chip* chip;
  uint32_t core;
  uint32_t noc;
};
inline Place here;

inline void Require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "core %u: %s\n", here.core, what);
  _exit(1);
}

template <typename Holds>
void Await(Holds holds) {
  while (!holds()) usleep(50);
}

inline Buffer& BufferAt(uint32_t index) { return here.chip->cores[here.core].buffers[index]; }

inline uint32_t AddressOf(uint32_t index, bool at_back, uint32_t page = 0) {
  const Buffer& buffer = BufferAt(index);
  page += (at_back ? buffer.pushed : buffer.popped) % buffer.pages;
  Require(page < buffer.pages, "a tile is beyond its buffer");
  return buffer.address + page * buffer.page_bytes;
}

template <typename T>
T* InL1(uint32_t address) {
  return reinterpret_cast<T*>(here.chip->Memory(here.core) + address);
}

}  // namespace standin

template <typename T>
T get_arg_val(int position) {
  return standin::here.chip->cores[standin::here.core].arguments[position];
}

inline void cb_reserve_back(uint32_t index, uint32_t pages) {
  const standin::Buffer& buffer = standin::BufferAt(index);
  standin::Await([&] { return buffer.pushed - buffer.popped + pages <= buffer.pages; });
}

inline void cb_wait_front(uint32_t index, uint32_t pages) {
  const standin::Buffer& buffer = standin::BufferAt(index);
  standin::Await([&] { return buffer.pushed - buffer.popped >= pages; });
}

inline void cb_push_back(uint32_t index, uint32_t pages) {
  standin::BufferAt(index).pushed += pages;
}
inline void cb_pop_front(uint32_t index, uint32_t pages) {
  standin::BufferAt(index).popped += pages;
}

// A program's library has this, which the card calls.
void kernel_main();
#define STANDIN_ENTRY                                 \
  extern "C" void standin_run(standin::Place place) { \
    standin::here = place;                            \
    kernel_main();                                    \
  }

#endif  // TILEWRIGHT_TESTS_METALIUM_STANDIN_CHIP_H_
