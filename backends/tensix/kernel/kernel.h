#ifndef TILEWRIGHT_BACKENDS_TENSIX_KERNEL_KERNEL_H_
#define TILEWRIGHT_BACKENDS_TENSIX_KERNEL_KERNEL_H_

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "backends/tensix/kernel/tile.h"
#include "backends/tensix/kernel/vector_routine.h"

// Kernels as data. Every statement stands for a line of C++ or a Metalium call; the `_init` and
// `reconfig` calls that a change of operation or format needs are implied, and paid for.

namespace tilewright::tensix {

// The comments list the arguments in order; "r =" marks those with a result.
enum class Op : uint8_t {
  // Integer arithmetic, in any program: r = a, b.
  kAdd,
  kSubtract,
  kMultiply,
  kFloorDiv,  // b is positive, here and in kMod.
  kMod,
  kMin,
  kMax,
  kAnd,
  kXor,
  kLess,      // 1 or 0.
  kEqual,     // 1 or 0.
  kSelect,    // r = condition, a, b
  kMove,      // r = a. The only way in which a register is written twice.
  kArgument,  // r = position among this core's runtime arguments

  // Control. kEnd closes the nearest open kFor or kIf.
  kFor,  // r = begin, end, step. The step is read at kEnd, so the body may set it.
  kIf,   // condition
  kElse,
  kEnd,

  // Circular buffers, in any program.
  kReserveBack,   // buffer, pages
  kPushBack,      // buffer, pages
  kWaitFront,     // buffer, pages
  kPopFront,      // buffer, pages
  kWritePointer,  // r = buffer
  kReadPointer,   // r = buffer

  // Scalar code on L1, in a reader or a writer.
  kLoad,          // r = address, bytes, is_signed, the value to assume when only time is kept
  kFillWords,     // address, count, 32-bit value
  kCopyElements,  // to, from, count, element bytes, step of `to` in bytes, step of `from`

  // Transfers, in a reader or a writer. Cores have logical coordinates, and may name themselves.
  // The two addresses must leave the same remainder by the alignment; any size will do.
  kReadDram,        // bank, address, local address, bytes
  kWriteDram,       // bank, address, local address, bytes
  kReadCore,        // x, y, address, local address, bytes
  kWriteCore,       // x, y, address, local address, bytes
  kWriteMulticast,  // x0, y0, x1, y1, address, local address, bytes, linked. Skips the sender.
  kReadBarrier,
  kWriteBarrier,
  kWritesFlushed,
  kSemaphoreSet,        // semaphore, value
  kSemaphoreWait,       // semaphore, value
  kSemaphoreWaitMin,    // semaphore, value
  kSemaphoreIncrement,  // semaphore, x, y, amount
  // semaphore, x0, y0, x1, y1. Copies the local value to the others; it arrives after the
  // multicasts that this program has already sent to the same rectangle.
  kSemaphoreMulticast,

  // Compute. Tile indices count from the front of a buffer, or from the back when packing.
  kAcquireDst,  // The slots start as zeros.
  kCommitDst,   // tile_regs_commit, then tile_regs_wait.
  kReleaseDst,
  // buffer, tile, slot, Broadcast, transpose (after the broadcast), raw. It loses no bit. A raw
  // copy of
  // 16-bit elements is only for Packing::kRaw to take.
  kCopyTile,
  kMatmulBlock,  // a, b, tile of a, tile of b, slot, rows, columns, row stride of a, transpose b
  kAddTiles,  // a, b, tile of a, tile of b, slot, Broadcast of b. On the matrix unit, as the next
              // two.
  kSubtractTiles,
  kMultiplyTiles,
  // As kAddTiles and kMultiplyTiles, but they add their result to what the slot holds. The product
  // takes all four phases whatever the kernel's fidelity, since unpacking takes longer anyway.
  kAccumulateSums,
  kAccumulateProducts,
  // routine, then up to kMaxRoutineScalars scalars. Once DST is committed the pack thread runs it,
  // while math goes on in the other half. There is one vector unit, so math's own next routine
  // waits until pack has released DST.
  kRunRoutine,
  // rows, columns. How much of the next results is data, from their corner on. It is no code for
  // the chip: it keeps the simulator from reporting the hazards that only padding meets.
  kNoteExtent,
  kPackTile,  // slot, buffer, tile, PackMode
};

inline constexpr int kOpCount = static_cast<int>(Op::kPackTile) + 1;

absl::string_view Name(Op op);
int Arity(Op op);  // For kRunRoutine, without the scalars.
bool HasResult(Op op);
constexpr bool IsArithmetic(Op op) { return op <= Op::kArgument; }
constexpr bool IsDataMovement(Op op) { return op >= Op::kLoad && op < Op::kAcquireDst; }
constexpr bool IsCompute(Op op) { return op >= Op::kAcquireDst; }

// A register, or a number known when the kernel is built.
struct Argument {
  int64_t value = 0;
  bool is_register = false;
  bool operator==(const Argument&) const = default;
};

inline constexpr int kMaxStatementArguments = 9;
inline constexpr int kMaxRoutineScalars = kMaxStatementArguments - 1;

struct Statement {
  Op op = Op::kEnd;
  int32_t result = -1;
  int32_t argument_count = 0;
  std::array<Argument, kMaxStatementArguments> arguments = {};
};

struct Program {
  std::vector<Statement> statements;
  int32_t register_count = 0;
};

struct CircularBuffer {
  std::string name;
  DataFormat format = DataFormat::kBf16;  // A page is one tile of it.
  int64_t pages = 0;
  int64_t address = 0;
  // Its producer may leave parts of a page unwritten, which the kernel masks or never uses.
  bool partly_written = false;
  // One program keeps it for itself, and picks what it wants from the bytes that it reads into it.
  bool is_scratch = false;
  // If it is a tensor's shard, the runtime argument that takes the place of `address`.
  std::optional<int32_t> address_argument = {};
  // If not 0, each so many pages hold a strip of 32 plain rows. The unpacker tilizes a tile of it
  // as it copies that to DST, and the packer untilizes.
  int64_t strip_tiles = 0;
};

// On a core that has these runtime arguments.
inline int64_t AddressOf(const CircularBuffer& buffer, const std::vector<int64_t>& arguments) {
  return buffer.address_argument ? arguments[*buffer.address_argument] : buffer.address;
}

struct Core {
  int32_t x = 0;
  int32_t y = 0;
  bool operator==(const Core&) const = default;
};

// The three programs of a core. Its runtime arguments give it its part.
struct Job {
  Program reader;
  Program compute;
  Program writer;
};

// What one core of a kernel does.
struct Duty {
  Duty OnOtherNocs() const { return {job, reader_noc ^ 1, writer_noc ^ 1}; }
  auto operator<=>(const Duty&) const = default;

  int32_t job = 0;
  int32_t reader_noc = 0;
  int32_t writer_noc = 1;
};

struct Worker {
  Core core;
  Duty duty = {};
};

// All workers have the same buffers and semaphores, so that each knows the others' addresses.
struct Kernel {
  std::vector<Worker> workers;  // In the order in which they start.
  std::vector<Job> jobs = std::vector<Job>(1);
  std::vector<CircularBuffer> buffers;
  int32_t semaphore_count = 0;  // All start at 0.
  std::vector<VectorRoutine> routines;
  Fidelity fidelity = Fidelity::kHiFi4;
  bool wide_dst = true;    // 32-bit slots.
  bool full_sync = false;  // Twice the slots, but math and pack take turns.
};

// The workers that have one duty. The host sends each such set its own message.
struct CoreSet {
  Duty duty;
  std::vector<int32_t> workers;
};
std::vector<CoreSet> CoreSetsOf(const Kernel& kernel);

// The DST slots that a compute program may use at once.
inline int DstSlots(const Kernel& kernel) {
  return (kernel.wide_dst ? 4 : 8) * (kernel.full_sync ? 2 : 1);
}

// A listing, in which arithmetic that is used once stands where it is used.
std::string ToString(const Kernel& kernel);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_KERNEL_KERNEL_H_
