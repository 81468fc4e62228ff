#include "backends/tensix/sim/race_checker.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace tilewright::tensix {

RaceChecker::RaceChecker(const LaunchState& state)
    : state_(state),
      clocks_(state.launch().kernel.workers.size(), Clock(state.launch().kernel.workers.size())),
      barriers_(clocks_.size() * kRoleCount),
      memories_(MemoryCount(state.launch().device)),
      staged_(barriers_.size()) {}

bool RaceChecker::Read(Thread& thread, Place from, int64_t to, int64_t bytes) {
  if (from.memory == thread.memory && !TakeOut(thread, from.address, bytes)) return false;
  const CircularBuffer* buffer = BufferAt({thread.memory, to});
  if (buffer == nullptr || !buffer->is_scratch) return NoteRead(thread, from, bytes);
  std::map<int64_t, Staged>& staged = staged_[thread.index];
  auto first = staged.lower_bound(to);
  if (first != staged.begin() && std::prev(first)->second.end > to) --first;
  staged.erase(first, staged.lower_bound(to + bytes));
  staged[to] = {to + bytes, from};
  return true;
}

bool RaceChecker::TakeOut(Thread& thread, int64_t address, int64_t bytes) {
  const std::map<int64_t, Staged>& staged = staged_[thread.index];
  const auto after = staged.upper_bound(address);
  if (after == staged.begin()) return true;
  const auto& [begin, read] = *std::prev(after);
  return address >= read.end ||
         NoteRead(thread, {read.source.memory, read.source.address + address - begin},
                  std::min(bytes, read.end - address));
}

bool RaceChecker::NoteRead(Thread& thread, Place from, int64_t bytes) {
  return ForStretches(from, bytes, [&](int64_t address, Stretch& stretch) {
    if (stretch.write &&
        !Follows(thread, *stretch.write, {from.memory, address}, "reads what is written by"))
      return false;
    std::erase_if(stretch.reads, [&](const Touch& read) { return read.core == thread.core; });
    stretch.reads.push_back(TouchBy(thread));
    return true;
  });
}

bool RaceChecker::Write(Thread& thread, Place to, int64_t bytes) {
  return ForStretches(to, bytes, [&](int64_t address, Stretch& stretch) {
    const Place place = {to.memory, address};
    if (const std::optional<Touch> last = std::exchange(stretch.write, TouchBy(thread))) {
      if (last->thread == thread.index && last->barriers == barriers_[thread.index]) {
        return thread.Fault("a race: it writes the byte at %d twice, with no barrier between",
                            address);
      }
      if (!Follows(thread, *last, place, "writes what is also written by")) return false;
    }
    return std::ranges::all_of(std::exchange(stretch.reads, {}), [&](const Touch& read) {
      return Follows(thread, read, place, "writes what is read by");
    });
  });
}

RaceChecker::Clock RaceChecker::Send(const Thread& thread) {
  ++clocks_[thread.core][thread.core];
  return clocks_[thread.core];
}

void RaceChecker::Receive(const Rectangle& cores, const Clock& told) {
  for (int64_t y = cores.y0; y <= cores.y1; ++y) {
    for (int64_t x = cores.x0; x <= cores.x1; ++x) {
      const int32_t core = state_.CoreOf(L1Memory(state_.launch().device, x, y));
      if (core < 0) continue;
      std::ranges::transform(clocks_[core], told, clocks_[core].begin(), std::ranges::max);
    }
  }
}

const CircularBuffer* RaceChecker::BufferAt(Place place) const {
  if (state_.CoreOf(place.memory) < 0) return nullptr;
  for (const CircularBuffer& buffer : state_.launch().kernel.buffers) {
    if (buffer.address_argument) continue;  // A shard is a tensor, which other cores may reach.
    const int64_t offset = place.address - buffer.address;
    if (offset >= 0 && offset < buffer.pages * TileBytes(buffer.format)) return &buffer;
  }
  return nullptr;
}

RaceChecker::Touch RaceChecker::TouchBy(const Thread& thread) const {
  return {thread.core, thread.index, clocks_[thread.core][thread.core], barriers_[thread.index]};
}

// Cuts and adds stretches until some of them cover just the range, and visits those.
bool RaceChecker::ForStretches(Place place, int64_t bytes,
                               absl::FunctionRef<bool(int64_t, Stretch&)> visit) {
  // Circular buffers have rules of their own, which the AccessChecker sees to.
  if (BufferAt(place) != nullptr) return true;
  Stretches& stretches = memories_[place.memory];
  const int64_t end = place.address + bytes;
  for (const int64_t cut : {place.address, end}) {
    const auto after = stretches.lower_bound(cut);
    if (after == stretches.begin() || std::prev(after)->second.end <= cut) continue;
    Stretch& straddling = std::prev(after)->second;
    stretches.emplace_hint(after, cut, straddling);
    straddling.end = cut;
  }
  auto next = stretches.lower_bound(place.address);
  for (int64_t address = place.address; address < end; address = (next++)->second.end) {
    const int64_t gap_end = next == stretches.end() ? end : std::min(next->first, end);
    if (gap_end > address) next = stretches.emplace_hint(next, address, Stretch{gap_end});
    if (!visit(address, next->second)) return false;
  }
  return true;
}

bool RaceChecker::Follows(Thread& thread, const Touch& earlier, Place place,
                          const char* what) const {
  if (earlier.core == thread.core || clocks_[thread.core][earlier.core] > earlier.signals)
    return true;
  const Core other = state_.launch().kernel.workers[earlier.core].core;
  return thread.Fault("a race: at %d in %s, it %s core (%d,%d), with no semaphore between",
                      place.address, IsBank(state_.launch().device, place.memory) ? "DRAM" : "L1",
                      what, other.x, other.y);
}

}  // namespace tilewright::tensix
