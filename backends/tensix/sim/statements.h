#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_STATEMENTS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_STATEMENTS_H_

#include <algorithm>
#include <array>
#include <cstdint>

#include "backends/tensix/sim/launch.h"
#include "backends/tensix/sim/rules.h"

namespace tilewright::tensix {

// A statement's arguments, with their values of the moment.
struct Operands {
  int64_t operator[](int i) const { return registers[instruction->operands[i]]; }

  const int64_t* registers;
  const Instruction* instruction;
};

// A tile in the thread's L1, on its way to or from DST.
struct TileRef {
  static TileRef At(const BufferState& buffer, const BufferState::End& end, int64_t tile) {
    const int64_t strip = buffer.declaration->strip_tiles;
    const int64_t column = strip > 0 ? tile % strip : 0;
    return {&buffer, buffer.AddressOf(end, tile - column) + column * buffer.page_bytes / kTileSide};
  }

  bool is_in_strip() const { return buffer->declaration->strip_tiles > 0; }
  // Of a tile in a strip.
  int64_t row_bytes() const { return buffer->page_bytes / kTileSide; }
  int64_t AddressOfRow(int64_t row) const {
    return address + row * row_bytes() * buffer->declaration->strip_tiles;
  }

  const BufferState* buffer;
  int64_t address;
};

struct MatmulBlock {
  TileRef a;
  TileRef b;
  int64_t slot;
  int64_t rows;
  int64_t columns;
  int64_t a_stride;  // In tiles.
  bool transpose_b;
};

struct ElementCopy {
  int64_t to;
  int64_t from;
  int64_t count;
  int64_t bytes;
  int64_t to_step;
  int64_t from_step;
};

// Runs the statements that reach beyond registers: checks each against the rules, keeps the state
// of buffers and DST, and leaves the rest to a machine, which moves values or keeps time. Every
// function here returns whether the thread may go on, as do those of a machine that return a bool.
template <typename Machine>
class Statements {
 public:
  Statements(LaunchState& state, Machine& machine)
      : state_(state), device_(state.launch().device), rules_(state), machine_(machine) {}

  bool Execute(Thread& thread, Operands x, int64_t& result) {
    switch (const auto op = static_cast<Op>(x.instruction->code)) {
      case Op::kArgument:
        return rules_.ReadArgument(thread, x[0], result);
      case Op::kReserveBack:
        return rules_.IsBuffer(thread, x[0]) && Reserve(thread, thread.buffers[x[0]], x[1]);
      case Op::kPushBack:
        return rules_.IsBuffer(thread, x[0]) && Push(thread, thread.buffers[x[0]], x[1]);
      case Op::kWaitFront:
        return rules_.IsBuffer(thread, x[0]) && Wait(thread, thread.buffers[x[0]], x[1]);
      case Op::kPopFront:
        return rules_.IsBuffer(thread, x[0]) && Pop(thread, thread.buffers[x[0]], x[1]);
      case Op::kWritePointer:
      case Op::kReadPointer:
        return Pointer(thread, op, x[0], result);
      case Op::kLoad:
        return rules_.IsWordSize(thread, x[1]) && rules_.IsScalarAccess(thread, x[0], 1, x[1], 0) &&
               machine_.Load(thread, x[0], x[1], x[2] != 0, x[3], result);
      case Op::kFillWords:
        return x[1] == 0 || (rules_.IsScalarAccess(thread, x[0], x[1], 4, 4) &&
                             machine_.FillWords(thread, x[0], x[1], x[2]));
      case Op::kCopyElements:
        return CopyElements(thread, {x[0], x[1], x[2], x[3], x[4], x[5]});
      case Op::kReadDram:
        return rules_.IsDramTransfer(thread, x[0], x[1], x[2], x[3], device_.dram_read_alignment) &&
               Read(thread, {BankMemory(device_, x[0]), x[1]}, x[2], x[3]);
      case Op::kWriteDram:
        return rules_.IsDramTransfer(thread, x[0], x[1], x[2], x[3],
                                     device_.dram_write_alignment) &&
               Write(thread, {BankMemory(device_, x[0]), x[1]}, x[2], x[3]);
      case Op::kReadCore:
        return rules_.IsCoreTransfer(thread, {x[0], x[1], x[0], x[1]}, x[2], x[3], x[4]) &&
               Read(thread, {L1Memory(device_, x[0], x[1]), x[2]}, x[3], x[4]);
      case Op::kWriteCore:
        return rules_.IsCoreTransfer(thread, {x[0], x[1], x[0], x[1]}, x[2], x[3], x[4]) &&
               Write(thread, {L1Memory(device_, x[0], x[1]), x[2]}, x[3], x[4]);
      case Op::kWriteMulticast:
        return Multicast(thread, {x[0], x[1], x[2], x[3]}, x[4], x[5], x[6], x[7] != 0);
      case Op::kReadBarrier:
      case Op::kWriteBarrier:
      case Op::kWritesFlushed:
        return Barrier(thread, op);
      case Op::kSemaphoreSet:
      case Op::kSemaphoreWait:
      case Op::kSemaphoreWaitMin:
      case Op::kSemaphoreIncrement:
      case Op::kSemaphoreMulticast:
        return rules_.IsSemaphore(thread, x[0]) && Semaphore(thread, op, x);
      case Op::kAcquireDst:
        return HandOver(thread, Thread::kNobody, Thread::kMath);
      case Op::kCommitDst:
        return HandOver(thread, Thread::kMath, Thread::kPack);
      case Op::kReleaseDst:
        return HandOver(thread, Thread::kPack, Thread::kNobody);
      case Op::kCopyTile:
        return rules_.HoldsDst(thread, Thread::kMath) && CopyTile(thread, x);
      case Op::kMatmulBlock:
        return rules_.HoldsDst(thread, Thread::kMath) && Matmul(thread, x);
      case Op::kAddTiles:
      case Op::kSubtractTiles:
      case Op::kMultiplyTiles:
      case Op::kAccumulateSums:
      case Op::kAccumulateProducts:
        return rules_.HoldsDst(thread, Thread::kMath) && Elementwise(thread, op, x);
      case Op::kRunRoutine:
        return (thread.dst == Thread::kPack || rules_.HoldsDst(thread, Thread::kMath)) &&
               RunRoutine(thread, x);
      case Op::kNoteExtent:
        return machine_.NoteExtent(thread, x[0], x[1]);
      case Op::kPackTile:
        return rules_.HoldsDst(thread, Thread::kPack) && PackTile(thread, x);
      default:
        if (rules_.MayEnd(thread)) thread.state = Thread::kDone;
        return false;
    }
  }

 private:
  // Takes `pages` at one end of a buffer, or blocks until that many are available there.
  static bool Hold(Thread& thread, BufferState::End& end, int32_t pages, int32_t available) {
    if (pages > available) {
      end.wanted = pages;
      thread.state = Thread::kBlocked;
      return false;
    }
    end.held = std::max(end.held, pages);
    return true;
  }

  // Passes `pages` from one end to the other, where `available` then are.
  void Pass(const BufferState& buffer, BufferState::End& from, BufferState::End& to, int32_t pages,
            int32_t available) {
    from.held -= pages;
    from.position = from.position + pages == buffer.capacity ? 0 : from.position + pages;
    if (to.wanted == 0 || to.wanted > available) return;
    to.wanted = 0;
    to.thread->state = Thread::kReady;
    machine_.Wake(*to.thread);
  }

  bool Reserve(Thread& thread, BufferState& buffer, int64_t pages) {
    return Rules::Claim(thread, buffer, buffer.back, pages) &&
           Hold(thread, buffer.back, pages, buffer.capacity - buffer.published) &&
           machine_.Reserve(thread, buffer, pages);
  }

  bool Wait(Thread& thread, BufferState& buffer, int64_t pages) {
    return Rules::Claim(thread, buffer, buffer.front, pages) &&
           Hold(thread, buffer.front, pages, buffer.published) &&
           machine_.Wait(thread, buffer, pages);
  }

  bool Push(Thread& thread, BufferState& buffer, int64_t pages) {
    if (!Rules::Holds(thread, buffer, buffer.back, 0, pages) ||
        !machine_.Push(thread, buffer, pages))
      return false;
    buffer.published += pages;
    Pass(buffer, buffer.back, buffer.front, pages, buffer.published);
    return true;
  }

  bool Pop(Thread& thread, BufferState& buffer, int64_t pages) {
    if (!Rules::Holds(thread, buffer, buffer.front, 0, pages) ||
        !machine_.Pop(thread, buffer, pages))
      return false;
    buffer.published -= pages;
    Pass(buffer, buffer.front, buffer.back, pages, buffer.capacity - buffer.published);
    return true;
  }

  bool Pointer(Thread& thread, Op op, int64_t index, int64_t& result) {
    if (!rules_.IsBuffer(thread, index)) return false;
    const BufferState& buffer = thread.buffers[index];
    result = buffer.AddressOf(op == Op::kWritePointer ? buffer.back : buffer.front, 0);
    return true;
  }

  bool CopyElements(Thread& thread, const ElementCopy& copy) {
    return copy.count == 0 ||
           (rules_.IsScalarAccess(thread, copy.to, copy.count, copy.bytes, copy.to_step) &&
            rules_.IsScalarAccess(thread, copy.from, copy.count, copy.bytes, copy.from_step) &&
            machine_.CopyElements(thread, copy));
  }

  bool Read(Thread& thread, Place from, int64_t to, int64_t bytes) {
    if (bytes == 0) return true;
    thread.has_reads_in_flight = true;
    return machine_.Read(thread, from, to, bytes);
  }

  bool Write(Thread& thread, Place to, int64_t from, int64_t bytes) {
    if (bytes == 0) return true;
    thread.has_writes_in_flight = true;
    return machine_.Write(thread, to, from, bytes);
  }

  bool Multicast(Thread& thread, const Rectangle& cores, int64_t to, int64_t from, int64_t bytes,
                 bool linked) {
    if (!rules_.IsCoreTransfer(thread, cores, to, from, bytes)) return false;
    if (bytes == 0) return true;
    thread.has_writes_in_flight = true;
    return machine_.Multicast(thread, cores, to, from, bytes, linked);
  }

  bool Barrier(Thread& thread, Op op) {
    if (op == Op::kReadBarrier) thread.has_reads_in_flight = false;
    if (op == Op::kWriteBarrier) thread.has_writes_in_flight = false;
    return machine_.Barrier(thread, op);
  }

  bool Semaphore(Thread& thread, Op op, Operands x) {
    const auto semaphore = static_cast<int32_t>(x[0]);
    if (op == Op::kSemaphoreIncrement) {
      const Rectangle core{x[1], x[2], x[1], x[2]};
      return rules_.RunsKernel(thread, core) &&
             machine_.Signal(thread, {semaphore, core, -1, true, static_cast<uint32_t>(x[3])});
    }
    if (!machine_.CatchUp(thread)) return false;
    const uint32_t value = state_.Semaphore(thread.core, semaphore);
    if (op == Op::kSemaphoreMulticast) {
      const Rectangle cores{x[1], x[2], x[3], x[4]};
      return rules_.IsOnGrid(thread, cores) &&
             machine_.Signal(thread, {semaphore, cores, thread.memory, false, value});
    }
    const auto operand = static_cast<uint32_t>(x[1]);
    if (op == Op::kSemaphoreSet) {
      const Core self = state_.launch().kernel.workers[thread.core].core;
      machine_.Apply({semaphore, {self.x, self.y, self.x, self.y}, -1, false, operand});
      return true;
    }
    if (op == Op::kSemaphoreWait ? value == operand : value >= operand) return true;
    thread.state = Thread::kAtSemaphore;
    return false;
  }

  bool HandOver(Thread& thread, Thread::DstOwner from, Thread::DstOwner to) {
    if (!rules_.HoldsDst(thread, from)) return false;
    thread.dst = to;
    return machine_.HandOverDst(thread);
  }

  static TileRef Front(const Thread& thread, int64_t index, int64_t tile) {
    const BufferState& buffer = thread.buffers[index];
    return TileRef::At(buffer, buffer.front, tile);
  }

  bool CopyTile(Thread& thread, Operands x) {
    return rules_.MayUnpack(thread, x[0], x[1], 1) &&
           rules_.FitsDst(thread, thread.buffers[x[0]]) && rules_.AreSlots(thread, x[2], 1) &&
           Rules::IsBroadcast(thread, x[3]) &&
           rules_.MayTilize(thread, thread.buffers[x[0]], x[1], x[3] != 0 || x[4] != 0) &&
           (x[5] == 0 || Rules::HasHalfWords(thread, thread.buffers[x[0]])) &&
           machine_.CopyTile(thread, Front(thread, x[0], x[1]), x[2], static_cast<Broadcast>(x[3]),
                             x[4] != 0, x[5] != 0);
  }

  bool Matmul(Thread& thread, Operands x) {
    const int64_t rows = x[5];
    const int64_t columns = x[6];
    if (rows == 0 || columns == 0) return true;
    // Once the first tile is known to be in the buffer, only the stride could overflow the last.
    const int64_t stride = std::clamp<int64_t>(x[7], INT32_MIN, INT32_MAX);
    return rules_.AreSlots(thread, 0, rows) && rules_.AreSlots(thread, 0, columns) &&
           rules_.AreSlots(thread, x[4], rows * columns) &&
           rules_.MayMultiply(thread, x[0], x[2], 1) &&
           rules_.MayUnpack(thread, x[0], x[2] + (rows - 1) * stride, 1) &&
           rules_.MayMultiply(thread, x[1], x[3], columns) &&
           machine_.Matmul(thread, {Front(thread, x[0], x[2]), Front(thread, x[1], x[3]), x[4],
                                    rows, columns, stride, x[8] != 0});
  }

  bool Elementwise(Thread& thread, Op op, Operands x) {
    return rules_.MayMultiply(thread, x[0], x[2], 1) && rules_.MayMultiply(thread, x[1], x[3], 1) &&
           rules_.AreSlots(thread, x[4], 1) && Rules::IsBroadcast(thread, x[5]) &&
           machine_.Elementwise(thread, op, Front(thread, x[0], x[2]), Front(thread, x[1], x[3]),
                                x[4], static_cast<Broadcast>(x[5]));
  }

  bool RunRoutine(Thread& thread, Operands x) {
    const int count = x.instruction->operand_count - 1;
    std::array<uint32_t, kMaxRoutineScalars> scalars = {};
    for (int i = 0; i < count; ++i) scalars[i] = static_cast<uint32_t>(x[i + 1]);
    return rules_.IsRoutineCall(thread, x[0], count) && machine_.RunRoutine(thread, x[0], scalars);
  }

  bool PackTile(Thread& thread, Operands x) {
    if (!rules_.AreSlots(thread, x[0], 1) || !rules_.IsBuffer(thread, x[1])) return false;
    const BufferState& buffer = thread.buffers[x[1]];
    const PackMode mode = PackMode::Decode(x[3]);
    return Rules::MayPack(thread, buffer, x[3]) &&
           Rules::Holds(thread, buffer, buffer.back, x[2], 1) &&
           Rules::MayUntilize(thread, buffer, x[2], mode.packing) &&
           machine_.PackTile(thread, x[0], TileRef::At(buffer, buffer.back, x[2]), mode);
  }

  LaunchState& state_;
  const Device& device_;
  Rules rules_;
  Machine& machine_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_STATEMENTS_H_
