#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_RULES_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_RULES_H_

#include <algorithm>
#include <cstdint>

#include "backends/tensix/sim/launch.h"

namespace tilewright::tensix {

// What a running program may do. Each function returns true, or faults the thread with the reason.
// They are inline because every statement passes through some of them.
class Rules {
 public:
  explicit Rules(const LaunchState& state)
      : state_(state),
        launch_(state.launch()),
        device_(launch_.device),
        buffer_count_(std::ssize(launch_.kernel.buffers)),
        slots_(DstSlots(launch_.kernel)) {}

  bool ReadArgument(Thread& thread, int64_t position, int64_t& value) const {
    const std::vector<int64_t>& arguments = launch_.arguments[thread.core];
    if (!Below(position, std::ssize(arguments))) {
      return thread.Fault("the core has %d runtime arguments", arguments.size());
    }
    value = arguments[position];
    return true;
  }

  bool MayEnd(Thread& thread) const {
    if (thread.has_reads_in_flight) return thread.Fault("reads are in flight, with no barrier");
    if (thread.has_writes_in_flight) return thread.Fault("writes are in flight, with no barrier");
    return HoldsDst(thread, Thread::kNobody);
  }

  // Circular buffers.

  bool IsBuffer(Thread& thread, int64_t index) const {
    return Below(index, buffer_count_) || thread.Fault("there is no buffer %d", index);
  }

  // The first thread to reserve or to wait owns that end of the buffer.
  static bool Claim(Thread& thread, const BufferState& buffer, BufferState::End& end,
                    int64_t pages) {
    if (end.thread != &thread) {
      if (end.thread != nullptr) {
        return thread.Fault("the %s is already the %s of buffer %s", Name(end.thread->role),
                            &end == &buffer.back ? "producer" : "consumer", NameOf(buffer));
      }
      end.thread = &thread;
    }
    return Within(end.position, pages, 0, buffer.capacity) ||
           thread.Fault("%d pages from page %d pass the end of buffer %s, which has %d", pages,
                        end.position, NameOf(buffer), buffer.capacity);
  }

  static bool Holds(Thread& thread, const BufferState& buffer, const BufferState::End& end,
                    int64_t first, int64_t pages) {
    const int64_t held = end.thread == &thread ? end.held : 0;
    return Within(first, pages, 0, held) ||
           thread.Fault("it needs %d pages from page %d of buffer %s, and has %s %d", pages, first,
                        NameOf(buffer), &end == &buffer.back ? "reserved" : "waited for", held);
  }

  // Memory.

  static bool IsWordSize(Thread& thread, int64_t bytes) {
    return bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8 ||
           thread.Fault("an element cannot have %d bytes", bytes);
  }

  bool IsScalarAccess(Thread& thread, int64_t address, int64_t count, int64_t bytes,
                      int64_t step) const {
    if (!IsWordSize(thread, bytes) || !IsInL1(thread, address, bytes)) return false;
    if (count == 1) step = 0;
    if (!Within(0, count, 0, device_.l1_bytes) ||
        !Within(step, 0, -device_.l1_bytes, device_.l1_bytes)) {
      return thread.Fault("%d elements %d bytes apart are out of bounds", count, step);
    }
    const int64_t alignment = std::min<int64_t>(bytes, 4);
    return IsInL1(thread, address + (count - 1) * step, bytes) &&
           (((address | step) & (alignment - 1)) == 0 ||
            thread.Fault("address %d or step %d is not aligned to %d bytes", address, step,
                         alignment));
  }

  bool IsDramTransfer(Thread& thread, int64_t bank, int64_t address, int64_t local, int64_t bytes,
                      int64_t alignment) const {
    if (bytes == 0) return true;
    if (!Below(bank, device_.dram_banks)) return thread.Fault("there is no DRAM bank %d", bank);
    if (!Within(address, bytes, 0, device_.dram_bank_bytes)) {
      return thread.Fault("%d bytes at %d are out of bounds: a DRAM bank has %d", bytes, address,
                          device_.dram_bank_bytes);
    }
    return IsInL1(thread, local, bytes) && AreAligned(thread, address, local, alignment);
  }

  bool IsCoreTransfer(Thread& thread, const Rectangle& cores, int64_t address, int64_t local,
                      int64_t bytes) const {
    return bytes == 0 || (IsOnGrid(thread, cores) && IsInL1(thread, address, bytes) &&
                          IsInL1(thread, local, bytes) &&
                          AreAligned(thread, address, local, device_.l1_alignment));
  }

  bool IsOnGrid(Thread& thread, const Rectangle& cores) const {
    return (Below(cores.x1, device_.grid_x) && Below(cores.x0, cores.x1 + 1) &&
            Below(cores.y1, device_.grid_y) && Below(cores.y0, cores.y1 + 1)) ||
           thread.Fault("cores (%d,%d) to (%d,%d) are not a part of the %dx%d grid", cores.x0,
                        cores.y0, cores.x1, cores.y1, device_.grid_x, device_.grid_y);
  }

  // Semaphores.

  bool IsSemaphore(Thread& thread, int64_t index) const {
    return Below(index, launch_.kernel.semaphore_count) ||
           thread.Fault("there is no semaphore %d", index);
  }

  bool RunsKernel(Thread& thread, const Rectangle& core) const {
    return IsOnGrid(thread, core) &&
           (state_.CoreOf(L1Memory(device_, core.x0, core.y0)) >= 0 ||
            thread.Fault("core (%d,%d) does not run this kernel", core.x0, core.y0));
  }

  // Compute.

  static bool HoldsDst(Thread& thread, Thread::DstOwner owner) {
    static constexpr const char* kStates[] = {"released", "acquired", "committed"};
    return thread.dst == owner ||
           thread.Fault("DST must be %s here, and is %s", kStates[owner], kStates[thread.dst]);
  }

  bool AreSlots(Thread& thread, int64_t first, int64_t count) const {
    return Within(first, count, 0, slots_) ||
           thread.Fault("it needs %d slots from slot %d, and DST has %d", count, first, slots_);
  }

  bool FitsDst(Thread& thread, const BufferState& buffer) const {
    return launch_.kernel.wide_dst ||
           (buffer.page_bytes <= 2 * kTileElements && buffer.format != DataFormat::kU8) ||
           thread.Fault("a 16-bit DST cannot hold the %s of buffer %s", Name(buffer.format),
                        NameOf(buffer));
  }

  bool MayUnpack(Thread& thread, int64_t index, int64_t first, int64_t tiles) const {
    return IsBuffer(thread, index) &&
           Holds(thread, thread.buffers[index], thread.buffers[index].front, first, tiles);
  }

  bool MayMultiply(Thread& thread, int64_t index, int64_t first, int64_t tiles) const {
    return MayUnpack(thread, index, first, tiles) &&
           (thread.buffers[index].declaration->strip_tiles == 0 ||
            thread.Fault("the matrix unit cannot take the plain rows of buffer %s",
                         NameOf(thread.buffers[index]))) &&
           (IsChipFloat(thread.buffers[index].format) ||
            thread.Fault("the matrix unit cannot take the %s of buffer %s",
                         Name(thread.buffers[index].format), NameOf(thread.buffers[index])));
  }

  bool MayTilize(Thread& thread, const BufferState& buffer, int64_t tile, bool rearranges) const {
    const int64_t strip = buffer.declaration->strip_tiles;
    if (strip == 0) return true;
    if (rearranges || !CanTilize(device_.architecture, buffer.format))
      return thread.Fault("the unpacker cannot tilize buffer %s in that way", NameOf(buffer));
    return Holds(thread, buffer, buffer.front, tile - tile % strip, strip);
  }

  static bool MayUntilize(Thread& thread, const BufferState& buffer, int64_t tile,
                          Packing packing) {
    const int64_t strip = buffer.declaration->strip_tiles;
    if (strip == 0) return true;
    if (packing == Packing::kAdd || !CanUntilize(buffer.format))
      return thread.Fault("the packer cannot untilize buffer %s in that way", NameOf(buffer));
    return Holds(thread, buffer, buffer.back, tile - tile % strip, strip);
  }

  static bool IsBroadcast(Thread& thread, int64_t broadcast) {
    return Below(broadcast, static_cast<int>(Broadcast::kFirstElement) + 1) ||
           thread.Fault("there is no broadcast %d", broadcast);
  }

  bool IsRoutineCall(Thread& thread, int64_t routine, int scalars) const {
    if (!Below(routine, std::ssize(launch_.routine_scalars)))
      return thread.Fault("there is no routine %d", routine);
    return scalars >= launch_.routine_scalars[routine] ||
           thread.Fault("the routine reads %d scalars", launch_.routine_scalars[routine]);
  }

  static bool HasHalfWords(Thread& thread, const BufferState& buffer) {
    return buffer.page_bytes == 2 * kTileElements ||
           thread.Fault("only 16-bit elements move raw, and buffer %s has %s", NameOf(buffer),
                        Name(buffer.format));
  }

  static bool MayPack(Thread& thread, const BufferState& buffer, int64_t mode) {
    const auto [packing, ceiling] = PackMode::Decode(mode);
    // The largest ceiling is the largest finite bf16.
    if (!Below(mode, int64_t{0x7f80} << 8) || packing > Packing::kRaw ||
        (ceiling != 0 && packing != Packing::kRelu))
      return thread.Fault("the packer has no such mode");
    if (packing == Packing::kRaw) return HasHalfWords(thread, buffer);
    if (packing == Packing::kAdd && IsBlockFloat(buffer.format))
      return thread.Fault("the packer cannot add to block floats");
    return IsChipFloat(buffer.format) ||
           (packing == Packing::kOverwrite && buffer.page_bytes != 2 * kTileElements) ||
           thread.Fault("the packer cannot compute in the %s of buffer %s", Name(buffer.format),
                        NameOf(buffer));
  }

 private:
  static bool IsChipFloat(DataFormat format) {
    return IsFloat(format) && format != DataFormat::kF16;
  }

  static bool Below(int64_t index, int64_t count) {
    return static_cast<uint64_t>(index) < static_cast<uint64_t>(count);
  }

  static bool Within(int64_t first, int64_t count, int64_t begin, int64_t end) {
    return first >= begin && count >= 0 && first <= end && count <= end - first;
  }

  static const char* NameOf(const BufferState& buffer) { return buffer.declaration->name.c_str(); }

  bool IsInL1(Thread& thread, int64_t address, int64_t bytes) const {
    return Within(address, bytes, device_.l1_reserved_bytes, device_.l1_bytes) ||
           thread.Fault("%d bytes at %d are out of bounds: free L1 is [%d, %d)", bytes, address,
                        device_.l1_reserved_bytes, device_.l1_bytes);
  }

  static bool AreAligned(Thread& thread, int64_t a, int64_t b, int64_t alignment) {
    return ((a ^ b) & (alignment - 1)) == 0 ||
           thread.Fault("addresses %d and %d are not aligned alike to %d bytes", a, b, alignment);
  }

  const LaunchState& state_;
  const Launch& launch_;
  const Device& device_;
  int64_t buffer_count_;
  int64_t slots_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_RULES_H_
