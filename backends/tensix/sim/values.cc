#include "backends/tensix/sim/values.h"

#include <algorithm>
#include <cstring>
#include <memory>
#include <optional>

#include "backends/tensix/sim/access_checker.h"
#include "backends/tensix/sim/compute_engine.h"
#include "backends/tensix/sim/interpreter.h"
#include "backends/tensix/sim/race_checker.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

template <size_t kBytes>
void CopyStrided(std::byte* l1, const ElementCopy& copy) {
  for (int64_t i = 0; i < copy.count; ++i) {
    std::memmove(l1 + copy.to + i * copy.to_step, l1 + copy.from + i * copy.from_step, kBytes);
  }
}

// A sound kernel gives the same values however long its transfers take, so no clock is needed. In
// each round every core runs, on any host thread, until its programs wait for other cores; the
// semaphore updates that were sent are then applied in a fixed order. Data moves when it is issued.
class ValueMachine {
 public:
  ValueMachine(const Launch& launch, Memory& memory, Memory* shadow,
               const SimulatorOptions& options, Interruption& interruption)
      : device_(launch.device),
        kernel_(launch.kernel),
        memory_(memory),
        observer_(options.dram_observer),
        interruption_(interruption),
        state_(launch),
        statements_(state_, *this),
        dst_(std::make_unique_for_overwrite<Tile[]>(kernel_.workers.size() * DstSlots(kernel_))),
        loads_(state_.threads().size()) {
    if (shadow != nullptr) {
      checker_.emplace(state_, memory, *shadow);
      races_.emplace(state_);
    }
    for (size_t core = 0; core < kernel_.workers.size(); ++core) {
      cores_.push_back({ComputeEngine(kernel_, device_.architecture, options.ideal_arithmetic,
                                      &dst_[core * DstSlots(kernel_)]),
                        {}});
    }
  }

  absl::StatusOr<LoadedValues> Run(WorkerPool& pool, Hazards& hazards) && {
    for (std::vector<int32_t> ready = ReadyCores(); !ready.empty(); ready = ReadyCores()) {
      pool.ForEach(std::ssize(ready), [&](int64_t i) { RunCore(ready[i]); });
      RETURN_IF_ERROR(interruption_.status());
      for (const int32_t core : ready) {
        for (const auto& [update, clock] : cores_[core].sent) {
          if (races_) races_->Receive(update.cores, clock);
          Apply(update);
        }
        cores_[core].sent.clear();
      }
    }
    RETURN_IF_ERROR(state_.Outcome());
    for (const CoreState& core : cores_) hazards += core.engine.hazards();
    return std::move(loads_);
  }

  // What follows is the interface that Statements calls.

  static void Wake(Thread& /*thread*/) {}
  static bool CatchUp(Thread& /*thread*/) { return true; }
  static bool Reserve(Thread& /*thread*/, const BufferState& /*buffer*/, int64_t /*pages*/) {
    return true;
  }
  static bool Wait(Thread& /*thread*/, const BufferState& /*buffer*/, int64_t /*pages*/) {
    return true;
  }

  bool Push(Thread& thread, const BufferState& buffer, int64_t pages) {
    return !checker_ || checker_->HandOn(thread, buffer, buffer.back, pages);
  }

  bool Pop(Thread& thread, const BufferState& buffer, int64_t pages) {
    return !checker_ || checker_->HandOn(thread, buffer, buffer.front, pages);
  }

  bool Load(Thread& thread, int64_t address, int64_t bytes, bool is_signed, int64_t /*assumed*/,
            int64_t& result) {
    if (checker_ && !checker_->Use(thread, address, bytes)) return false;
    if (races_ && !races_->TakeOut(thread, address, bytes)) return false;
    uint64_t bits = 0;
    std::memcpy(&bits, Local(thread, address), bytes);
    const int64_t unused = is_signed ? 64 - 8 * bytes : 0;
    result = static_cast<int64_t>(bits << unused) >> unused;
    loads_[thread.index].push_back(result);
    return true;
  }

  bool FillWords(Thread& thread, int64_t address, int64_t words, uint32_t value) {
    if (checker_ && !checker_->Store(thread, address, words * sizeof value)) return false;
    std::byte* const to = Local(thread, address);
    for (int64_t i = 0; i < words; ++i) std::memcpy(to + i * sizeof value, &value, sizeof value);
    return true;
  }

  bool CopyElements(Thread& thread, const ElementCopy& copy) {
    for (int64_t i = 0; checker_ && i < copy.count; ++i) {
      const int64_t from = copy.from + i * copy.from_step;
      if (!checker_->Copy(thread, {thread.memory, copy.to + i * copy.to_step},
                          {thread.memory, from}, copy.bytes) ||
          !races_->TakeOut(thread, from, copy.bytes)) {
        return false;
      }
    }
    (copy.bytes == 1   ? CopyStrided<1>
     : copy.bytes == 2 ? CopyStrided<2>
     : copy.bytes == 4 ? CopyStrided<4>
                       : CopyStrided<8>)(Local(thread, 0), copy);
    return true;
  }

  bool Read(Thread& thread, Place from, int64_t to, int64_t bytes) {
    if (races_ && !races_->Read(thread, from, to, bytes)) return false;
    if (!Transfer(thread, {thread.memory, to}, from, bytes)) return false;
    if (checker_) checker_->StartRead(thread, to, bytes);
    return true;
  }

  bool Write(Thread& thread, Place to, int64_t from, int64_t bytes) {
    if (races_ && !races_->Write(thread, to, bytes)) return false;
    if (!Transfer(thread, to, {thread.memory, from}, bytes)) return false;
    if (checker_) checker_->StartWrite(thread, from, bytes);
    return true;
  }

  bool Multicast(Thread& thread, const Rectangle& cores, int64_t to, int64_t from, int64_t bytes,
                 bool /*linked*/) {
    for (int64_t y = cores.y0; y <= cores.y1; ++y) {
      for (int64_t x = cores.x0; x <= cores.x1; ++x) {
        const int32_t memory = L1Memory(device_, x, y);
        if (memory != thread.memory && !Write(thread, {memory, to}, from, bytes)) return false;
      }
    }
    return true;
  }

  bool Barrier(Thread& thread, Op op) {
    if (checker_) checker_->Barrier(thread, op);
    if (races_ && op == Op::kWriteBarrier) races_->WriteBarrier(thread);
    return true;
  }

  void Apply(const SemaphoreUpdate& update) { state_.Apply(update, Wake); }

  bool Signal(Thread& thread, const SemaphoreUpdate& update) {
    cores_[thread.core].sent.push_back(
        {update, races_ ? races_->Send(thread) : RaceChecker::Clock()});
    return true;
  }

  bool HandOverDst(Thread& thread) {
    if (thread.dst == Thread::kMath) Engine(thread).Acquire();
    return true;
  }

  bool CopyTile(Thread& thread, TileRef tile, int64_t slot, Broadcast broadcast, bool transpose,
                bool is_raw) {
    if (tile.is_in_strip()) return Tilize(thread, tile, slot, is_raw);
    if (!MayUnpack(thread, tile, broadcast)) return false;
    Engine(thread).Copy(Stored(thread, tile), slot, broadcast, transpose, is_raw);
    return true;
  }

  bool Matmul(Thread& thread, const MatmulBlock& block) {
    if (!MayUnpack(thread, block.a, Broadcast::kNone, block.rows, block.a_stride) ||
        !MayUnpack(thread, block.b, Broadcast::kNone, block.columns)) {
      return false;
    }
    Engine(thread).Matmul(Stored(thread, block.a), Stored(thread, block.b), block.slot, block.rows,
                          block.columns, block.a_stride, block.transpose_b);
    return GoesOn(thread.core);
  }

  bool Elementwise(Thread& thread, Op op, TileRef a, TileRef b, int64_t slot, Broadcast broadcast) {
    if (!MayUnpack(thread, a, Broadcast::kNone) || !MayUnpack(thread, b, broadcast)) return false;
    Engine(thread).Elementwise(op, Stored(thread, a), Stored(thread, b), slot, broadcast);
    return true;
  }

  bool RunRoutine(Thread& thread, int64_t routine, absl::Span<const uint32_t> scalars) {
    Engine(thread).RunRoutine(kernel_.routines[routine], scalars);
    return GoesOn(thread.core);
  }

  bool NoteExtent(Thread& thread, int64_t rows, int64_t columns) {
    Engine(thread).NoteExtent({rows, columns});
    return true;
  }

  bool PackTile(Thread& thread, int64_t slot, TileRef tile, PackMode mode) {
    if (tile.is_in_strip()) return Untilize(thread, slot, tile, mode);
    const int64_t bytes = tile.buffer->page_bytes;
    if (checker_ &&
        ((mode.packing == Packing::kAdd && !checker_->Use(thread, tile.address, bytes)) ||
         !checker_->Store(thread, tile.address, bytes))) {
      return false;
    }
    Engine(thread).PackTile(slot, Stored(thread, tile), mode);
    return true;
  }

 private:
  struct SentUpdate {
    SemaphoreUpdate update;
    RaceChecker::Clock clock;
  };
  struct alignas(64) CoreState {
    ComputeEngine engine;
    std::vector<SentUpdate> sent;
    uint8_t polls = 0;
  };

  static bool IsReady(const Thread& thread) { return thread.state == Thread::kReady; }

  std::vector<int32_t> ReadyCores() {
    std::vector<int32_t> ready;
    for (int32_t core = 0; core < std::ssize(cores_); ++core) {
      if (std::ranges::any_of(state_.ThreadsOf(core), IsReady)) ready.push_back(core);
    }
    return ready;
  }

  // A compute program may never wait for anything, so its longest statements ask too.
  bool GoesOn(int32_t core) { return !interruption_.Happened(cores_[core].polls); }

  void RunCore(int32_t core) {
    const absl::Span<Thread> threads = state_.ThreadsOf(core);
    while (std::ranges::any_of(threads, IsReady) && GoesOn(core)) {
      for (Thread& thread : threads) {
        if (IsReady(thread)) Interpret(statements_, thread);
      }
    }
  }

  ComputeEngine& Engine(const Thread& thread) { return cores_[thread.core].engine; }
  std::byte* Local(const Thread& thread, int64_t address) const {
    return memory_.At({thread.memory, address});
  }
  StoredTile Stored(const Thread& thread, TileRef tile) const {
    return {tile.buffer->format, Local(thread, tile.address)};
  }

  // Pairs each row of each face in `page` with its place in the strip.
  template <typename Visit>
  void ForFaceRows(const Thread& thread, TileRef tile, std::byte* page, Visit visit) const {
    const int64_t element_bytes = tile.row_bytes() / kTileSide;
    for (int64_t row = 0; row < kTileSide; ++row) {
      for (const int64_t column : {int64_t{0}, kFaceSide}) {
        visit(page + PositionInTile(row, column) * element_bytes,
              Local(thread, tile.AddressOfRow(row) + column * element_bytes),
              kFaceSide * element_bytes);
      }
    }
  }

  bool Tilize(Thread& thread, TileRef tile, int64_t slot, bool is_raw) {
    for (int64_t row = 0; checker_ && row < kTileSide; ++row) {
      if (!checker_->Use(thread, tile.AddressOfRow(row), tile.row_bytes(),
                         tile.buffer->declaration->partly_written))
        return false;
    }
    alignas(Tile) std::byte page[sizeof(Tile)];
    ForFaceRows(thread, tile, page, [](std::byte* tiled, const std::byte* plain, int64_t bytes) {
      std::memcpy(tiled, plain, bytes);
    });
    Engine(thread).Copy({tile.buffer->format, page}, slot, Broadcast::kNone, false, is_raw);
    return true;
  }

  bool Untilize(Thread& thread, int64_t slot, TileRef tile, PackMode mode) {
    for (int64_t row = 0; checker_ && row < kTileSide; ++row) {
      if (!checker_->Store(thread, tile.AddressOfRow(row), tile.row_bytes())) return false;
    }
    alignas(Tile) std::byte page[sizeof(Tile)];
    Engine(thread).PackTile(slot, {tile.buffer->format, page}, mode);
    ForFaceRows(thread, tile, page, [](const std::byte* tiled, std::byte* plain, int64_t bytes) {
      std::memcpy(plain, tiled, bytes);
    });
    return true;
  }

  bool Transfer(Thread& thread, Place to, Place from, int64_t bytes) {
    if (!memory_.IsContiguous(to, bytes) || !memory_.IsContiguous(from, bytes))
      return thread.Fault("the transfer crosses the edge of an argument or a result");
    if (checker_ && !checker_->Copy(thread, to, from, bytes)) return false;
    std::memmove(memory_.At(to), memory_.At(from), bytes);
    if (observer_) {
      const bool is_write = IsBank(device_, to.memory);
      const Place far = is_write ? to : from;
      if (IsBank(device_, far.memory))
        observer_(is_write, far.memory - BankMemory(device_, 0), far.address, bytes);
    }
    return true;
  }

  // A broadcast uses only a part of its tile, so the rest need not have been written.
  bool MayUnpack(Thread& thread, TileRef first, Broadcast broadcast, int64_t count = 1,
                 int64_t stride = 1) {
    const BufferState& buffer = *first.buffer;
    const bool is_partial = buffer.declaration->partly_written || broadcast != Broadcast::kNone;
    for (int64_t i = 0; checker_ && i < count; ++i) {
      if (!checker_->Use(thread, first.address + i * stride * buffer.page_bytes, buffer.page_bytes,
                         is_partial))
        return false;
    }
    return true;
  }

  const Device& device_;
  const Kernel& kernel_;
  Memory& memory_;
  const DramObserver& observer_;
  Interruption& interruption_;
  LaunchState state_;
  Statements<ValueMachine> statements_;
  std::optional<AccessChecker> checker_;
  std::optional<RaceChecker> races_;
  std::unique_ptr<Tile[]> dst_;
  std::vector<CoreState> cores_;
  LoadedValues loads_;
};

}  // namespace

absl::StatusOr<LoadedValues> MoveValues(const Launch& launch, Memory& memory, Memory* shadow,
                                        WorkerPool& pool, const SimulatorOptions& options,
                                        Interruption& interruption, Hazards& hazards) {
  return ValueMachine(launch, memory, shadow, options, interruption).Run(pool, hazards);
}

}  // namespace tilewright::tensix
