#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_LAUNCH_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_LAUNCH_H_

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/base/attributes.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "absl/types/span.h"
#include "backends/tensix/device/device.h"
#include "backends/tensix/kernel/kernel.h"
#include "backends/tensix/sim/bytecode.h"

// The state of a kernel's programs, buffers and semaphores, which is the same whether values or
// times are being worked out.

namespace tilewright::tensix {

enum Role : uint8_t { kReader, kWriter, kCompute };
inline constexpr int kRoleCount = 3;

absl::string_view Name(Role role);

// A verified and decoded kernel with its arguments.
struct Launch {
  static absl::StatusOr<Launch> Prepare(const Device& device, const Kernel& kernel,
                                        absl::Span<const std::vector<int64_t>> arguments);

  const Bytecode& CodeOf(int32_t core, Role role) const {
    return code[kernel.workers[core].duty.job][role];
  }

  const Device& device;
  const Kernel& kernel;
  absl::Span<const std::vector<int64_t>> arguments;
  std::vector<std::array<Bytecode, kRoleCount>> code = {};  // By job.
  std::vector<int> routine_scalars = {};                    // How many each routine reads.
};

// Memories are numbered: the cores' L1s row by row, and then the DRAM banks.
inline int32_t L1Memory(const Device& device, int64_t x, int64_t y) {
  return y * device.grid_x + x;
}
inline int32_t BankMemory(const Device& device, int64_t bank) {
  return device.grid_x * device.grid_y + bank;
}
inline int32_t MemoryCount(const Device& device) { return BankMemory(device, device.dram_banks); }
inline bool IsBank(const Device& device, int32_t memory) { return memory >= BankMemory(device, 0); }
inline int64_t MemoryBytes(const Device& device, int32_t memory) {
  return IsBank(device, memory) ? device.dram_bank_bytes : device.l1_bytes;
}

struct Place {
  int32_t memory = 0;
  int64_t address = 0;
};

// Of cores, with both corners.
struct Rectangle {
  int64_t x0 = 0;
  int64_t y0 = 0;
  int64_t x1 = 0;
  int64_t y1 = 0;
  bool operator==(const Rectangle&) const = default;
};

struct BufferState;

// One program on one core. Host threads work on neighbours, so each has its own cache lines.
struct alignas(64) Thread {
  enum State : uint8_t { kReady, kBlocked, kAtSemaphore, kDone, kFaulted };
  enum DstOwner : uint8_t { kNobody, kMath, kPack };

  // Stops the thread. Returns false, as a statement that cannot go on does.
  template <typename... Args>
  ABSL_ATTRIBUTE_COLD ABSL_ATTRIBUTE_NOINLINE bool Fault(const absl::FormatSpec<Args...>& format,
                                                         Args... args) {
    state = kFaulted;
    fault = absl::StrFormat(format, args...);
    return false;
  }

  const Instruction* next = nullptr;
  int64_t ticks = 0;  // Of all its scalar code so far.
  std::vector<int64_t> registers;
  BufferState* buffers = nullptr;  // Its core's.
  int32_t index = 0;               // Among all threads.
  int32_t core = 0;                // Among the kernel's cores.
  int32_t memory = 0;
  Role role = kReader;
  State state = kReady;
  DstOwner dst = kNobody;
  bool has_reads_in_flight = false;
  bool has_writes_in_flight = false;
  bool has_overflowed = false;  // That is its fault.
  std::string fault;
};

// One circular buffer on one core. Positions and counts are in pages.
struct BufferState {
  struct End {
    int32_t position = 0;
    int32_t held = 0;    // Reserved, or waited for.
    int32_t wanted = 0;  // By its thread, if that is blocked here.
    Thread* thread = nullptr;
  };

  int64_t AddressOf(const End& end, int64_t page) const {
    return address + (end.position + page) * page_bytes;
  }

  End back;
  End front;
  int32_t published = 0;
  int32_t capacity = 0;
  int32_t address = 0;
  int32_t page_bytes = 0;
  int32_t first_page = 0;  // In a numbering of the pages of all buffers on all cores.
  DataFormat format = DataFormat::kBf16;
  const CircularBuffer* declaration = nullptr;
};

struct SemaphoreUpdate {
  int32_t semaphore = 0;
  Rectangle cores;
  int32_t skipped_memory = -1;
  bool adds = false;  // Otherwise it sets.
  uint32_t value = 0;
};

// What each thread's kLoad statements read, in order.
using LoadedValues = std::vector<std::vector<int64_t>>;

// The threads, buffers and semaphores of one run of a launch.
class LaunchState {
 public:
  explicit LaunchState(const Launch& launch);
  LaunchState(const LaunchState&) = delete;
  LaunchState& operator=(const LaunchState&) = delete;

  const Launch& launch() const { return launch_; }
  absl::Span<Thread> threads() { return absl::MakeSpan(threads_); }
  absl::Span<Thread> ThreadsOf(int32_t core) {
    return threads().subspan(core * kRoleCount, kRoleCount);
  }
  int32_t page_count() const { return page_count_; }
  // The position among the kernel's cores of the one with this L1, or -1.
  int32_t CoreOf(int32_t memory) const { return core_of_memory_[memory]; }

  uint32_t Semaphore(int32_t core, int64_t semaphore) const {
    return semaphores_[core * launch_.kernel.semaphore_count + semaphore];
  }
  // Makes the threads that wait at a semaphore of a changed core ready, and reports each.
  void Apply(const SemaphoreUpdate& update, absl::FunctionRef<void(Thread&)> woken);

  // Once no thread can go on: the first fault, or else the deadlock, if there is one.
  absl::Status Outcome() const;

 private:
  std::string Position(const Thread& thread) const;
  std::string Awaited(const Thread& thread) const;
  absl::Status Deadlock() const;

  const Launch& launch_;
  std::vector<Thread> threads_;
  std::vector<BufferState> buffers_;
  std::vector<uint32_t> semaphores_;
  std::vector<int32_t> core_of_memory_;
  int32_t page_count_ = 0;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_LAUNCH_H_
