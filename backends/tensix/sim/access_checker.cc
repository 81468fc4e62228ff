#include "backends/tensix/sim/access_checker.h"

#include <algorithm>

namespace tilewright::tensix {
namespace {

constexpr std::byte kNone{0};
constexpr std::byte kWritten{1};
constexpr std::byte kArriving{2};  // The target of a read before its barrier.
constexpr std::byte kLeaving{4};   // The source of a write before it is flushed.

// A NaN in every float format.
constexpr std::byte kPoison{0xff};

// The first byte whose `flags` are not as `expected`, or `bytes`.
int64_t FindOther(const std::byte* states, int64_t bytes, std::byte flags, std::byte expected) {
  std::byte differences = kNone;
  for (int64_t i = 0; i < bytes; ++i) differences |= states[i] ^ expected;
  if ((differences & flags) == kNone) return bytes;
  return std::find_if(states, states + bytes,
                      [&](std::byte s) { return (s & flags) != expected; }) -
         states;
}

void PoisonUnwritten(std::byte* data, const std::byte* states, int64_t bytes) {
  for (int64_t i = 0; i < bytes; ++i) data[i] = (states[i] & kWritten) == kNone ? kPoison : data[i];
}

bool OverlapsPublished(const BufferState& buffer, int64_t address, int64_t bytes) {
  const int64_t last = (address + bytes - 1 - buffer.address) / buffer.page_bytes;
  for (int64_t page = (address - buffer.address) / buffer.page_bytes; page <= last; ++page) {
    if ((page - buffer.front.position + buffer.capacity) % buffer.capacity < buffer.published)
      return true;
  }
  return false;
}

}  // namespace

void AccessChecker::ShowToHost(Memory& data, Memory& shadow, Place place, int64_t bytes) {
  PoisonUnwritten(data.At(place), shadow.At(place), bytes);
  std::fill_n(shadow.At(place), bytes, kWritten);
}

bool AccessChecker::Use(Thread& thread, int64_t address, int64_t bytes, bool may_be_unwritten) {
  const Place place{thread.memory, address};
  if (!IsSettled(thread, place, bytes, kArriving)) return false;
  const int64_t offset = FindOther(shadow_.At(place), bytes, kWritten, kWritten);
  if (offset == bytes) return true;
  PoisonUnwritten(data_.At(place), shadow_.At(place), bytes);
  return may_be_unwritten ||
         thread.Fault("byte %d of the %d at %d was never written, here or where it was copied from",
                      offset, bytes, address);
}

bool AccessChecker::Store(Thread& thread, int64_t address, int64_t bytes) {
  const Place place{thread.memory, address};
  if (!IsSettled(thread, place, bytes, kArriving | kLeaving) ||
      !RespectsBuffers(thread, place, bytes))
    return false;
  std::fill_n(shadow_.At(place), bytes, kWritten);
  return true;
}

bool AccessChecker::Copy(Thread& thread, Place to, Place from, int64_t bytes) {
  if (!IsSettled(thread, from, bytes, kArriving) ||
      !IsSettled(thread, to, bytes, kArriving | kLeaving) || !RespectsBuffers(thread, to, bytes)) {
    return false;
  }
  std::transform(shadow_.At(from), shadow_.At(from) + bytes, shadow_.At(to),
                 [](std::byte state) { return state & kWritten; });
  return true;
}

void AccessChecker::StartRead(const Thread& thread, int64_t address, int64_t bytes) {
  Mark(thread, in_flight_[thread.index].reads.emplace_back(Range{address, bytes}), kArriving, true);
}

void AccessChecker::StartWrite(const Thread& thread, int64_t address, int64_t bytes) {
  Mark(thread, in_flight_[thread.index].writes.emplace_back(Range{address, bytes}), kLeaving, true);
}

void AccessChecker::Barrier(const Thread& thread, Op op) {
  const bool is_read = op == Op::kReadBarrier;
  std::vector<Range>& ranges =
      is_read ? in_flight_[thread.index].reads : in_flight_[thread.index].writes;
  for (const Range range : ranges) Mark(thread, range, is_read ? kArriving : kLeaving, false);
  ranges.clear();
}

bool AccessChecker::HandOn(Thread& thread, const BufferState& buffer, const BufferState::End& end,
                           int64_t pages) {
  // A producer may push what it is still sending on to other cores; its own next store is checked.
  const bool is_producer = thread.role == kCompute || buffer.back.thread == &thread;
  return IsSettled(thread, {thread.memory, buffer.AddressOf(end, 0)}, pages * buffer.page_bytes,
                   is_producer ? kArriving : kArriving | kLeaving);
}

bool AccessChecker::IsSettled(Thread& thread, Place place, int64_t bytes, std::byte flags) const {
  const std::byte* states = shadow_.At(place);
  const int64_t offset = FindOther(states, bytes, flags, kNone);
  if (offset == bytes) return true;
  return thread.Fault("the byte at %d is still in flight: %s", place.address + offset,
                      (states[offset] & flags & kArriving) != kNone
                          ? "a read is to fill it, and has had no barrier"
                          : "a write is to send it, and has not been flushed");
}

// Buffers may overlap, so a store is wrong only if it is wrong for all in which it starts.
bool AccessChecker::RespectsBuffers(Thread& thread, Place place, int64_t bytes) const {
  const int32_t core = state_.CoreOf(place.memory);
  if (core < 0) return true;
  const BufferState* offended = nullptr;
  bool overruns = false;
  for (const BufferState& buffer :
       absl::MakeSpan(state_.ThreadsOf(core)[0].buffers, state_.launch().kernel.buffers.size())) {
    const int64_t end = buffer.address + int64_t{buffer.capacity} * buffer.page_bytes;
    if (place.address < buffer.address || place.address >= end) continue;
    overruns = place.address + bytes > end;
    if (!overruns &&
        (buffer.front.thread == &thread || !OverlapsPublished(buffer, place.address, bytes)))
      return true;
    offended = &buffer;
  }
  return offended == nullptr ||
         thread.Fault("%d bytes at %d %s buffer %s", bytes, place.address,
                      overruns ? "pass the end of" : "overwrite pages not yet popped from",
                      offended->declaration->name.c_str());
}

void AccessChecker::Mark(const Thread& thread, Range range, std::byte flag, bool on) {
  for (std::byte& state : absl::MakeSpan(shadow_.At({thread.memory, range.address}), range.bytes)) {
    state = on ? state | flag : state & ~flag;
  }
}

}  // namespace tilewright::tensix
