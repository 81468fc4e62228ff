#include "backends/tensix/sim/timing.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <queue>
#include <tuple>

#include "backends/tensix/device/costs.h"
#include "backends/tensix/sim/agenda.h"
#include "backends/tensix/sim/compute_pipeline.h"
#include "backends/tensix/sim/interpreter.h"
#include "backends/tensix/sim/network.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

// Programs keep their own clocks and run ahead of each other, as pages carry the time at which they
// changed hands. Only the network and semaphores are shared. A program may use the network this far
// ahead of the slowest, which bounds how far out of order packets are queued.
constexpr double kLookaheadCycles = 256;

// The clock and the transfers of a reader or a writer.
struct Mover {
  double other_cycles = 0;  // Its time is this and its scalar code.
  double reads_done = 0;
  double writes_sent = 0;
  double writes_done = 0;
  int64_t bytes_issued = 0;  // Of a long transfer that had to give way.
  int32_t noc = 0;
  size_t loads = 0;                 // How many of its loaded values it has replayed.
  std::optional<Rectangle> linked;  // The receivers of a multicast whose path it still holds.
  Timeline timeline;
};

// A semaphore update on its way. Those that arrive together keep the order of their issue.
struct Arrival {
  double time;
  int64_t serial;
  SemaphoreUpdate update;

  bool operator>(const Arrival& other) const {
    return std::tie(time, serial) > std::tie(other.time, other.serial);
  }
};

// The first of the variants that stand for a buffer of strips, each of which has its own width.
constexpr int kOfStrip = 16;

// Tells apart the statements between which a unit must be set up anew.
int32_t Setting(Op op, DataFormat a, DataFormat b, int variant) {
  return static_cast<int>(op) << 24 | static_cast<int>(a) << 16 | static_cast<int>(b) << 8 |
         variant;
}

// Keeps time by discrete events, of which there are two kinds: a thread that gave way is resumed,
// and a semaphore update arrives. Each event runs all the threads that it makes ready.
class TimingMachine {
 public:
  TimingMachine(const Launch& launch, const LoadedValues* loads, int64_t max_intervals,
                Interruption& interruption)
      : device_(launch.device),
        kernel_(launch.kernel),
        argument_count_(launch.arguments.empty() ? 0 : std::ssize(launch.arguments[0])),
        loads_(loads),
        interruption_(interruption),
        state_(launch),
        statements_(state_, *this),
        network_(device_),
        movers_(state_.threads().size()),
        page_times_(state_.page_count()),
        agenda_(state_.threads().size()) {
    const int64_t cores = std::ssize(kernel_.workers);
    const int64_t share = max_intervals / std::max<int64_t>(cores * kUnitCount, 1);
    profile_.intervals_truncated = max_intervals > 0 && share == 0;
    pipelines_.reserve(cores);
    for (int32_t core = 0; core < cores; ++core) {
      const double start = StartOf(core);
      pipelines_.emplace_back(device_, kernel_.full_sync, start, share);
      for (Thread& thread : state_.ThreadsOf(core)) {
        Mover& mover = movers_[thread.index];
        mover.other_cycles = start;
        const Duty& duty = kernel_.workers[core].duty;
        mover.noc = thread.role == kReader ? duty.reader_noc : duty.writer_noc;
        mover.timeline.Start(start, share);
        agenda_.Add(thread.index, start);
      }
    }
    for (const VectorRoutine& routine : kernel_.routines) {
      routine_cycles_.push_back(RoutineCycles(device_, routine));
    }
  }

  absl::StatusOr<KernelProfile> Run() && {
    while (!agenda_.empty() || !arrivals_.empty()) {
      if (arrivals_.empty() || (!agenda_.empty() && agenda_.time() < arrivals_.top().time)) {
        now_ = std::max(now_, agenda_.time());
        Wake(state_.threads()[agenda_.thread()]);
        agenda_.RemoveEarliest();
      } else {
        now_ = std::max(now_, arrivals_.top().time);
        Apply(arrivals_.top().update);
        arrivals_.pop();
      }
      network_.AdvanceTo(now_);
      while (!ready_.empty()) {
        Thread& thread = *ready_.back();
        ready_.pop_back();
        Interpret(statements_, thread);
        if (interruption_.Happened(polls_)) return interruption_.status();
      }
    }
    RETURN_IF_ERROR(state_.Outcome());
    Finish();
    return std::move(profile_);
  }

  // What follows is the interface that Statements calls.

  void Wake(Thread& thread) { ready_.push_back(&thread); }

  bool Reserve(Thread& thread, const BufferState& buffer, int64_t pages) {
    const double time = LastPageTime(buffer, buffer.back, pages);
    if (thread.role != kCompute) return WaitUntil(thread, time, Stall::kFullBuffer);
    Pipeline(thread).Reserve(ScalarTime(thread), time);
    return true;
  }

  bool Wait(Thread& thread, const BufferState& buffer, int64_t pages) {
    const double time = LastPageTime(buffer, buffer.front, pages);
    if (thread.role != kCompute) return WaitUntil(thread, time, Stall::kEmptyBuffer);
    Pipeline(thread).Wait(ScalarTime(thread), time);
    return true;
  }

  bool Push(Thread& thread, const BufferState& buffer, int64_t pages) {
    return Stamp(
        buffer, buffer.back, pages,
        thread.role == kCompute ? Pipeline(thread).Push(ScalarTime(thread)) : Clock(thread));
  }

  bool Pop(Thread& thread, const BufferState& buffer, int64_t pages) {
    return Stamp(
        buffer, buffer.front, pages,
        thread.role == kCompute ? Pipeline(thread).Pop(ScalarTime(thread)) : Clock(thread));
  }

  bool Load(Thread& thread, int64_t /*address*/, int64_t /*bytes*/, bool /*is_signed*/,
            int64_t assumed, int64_t& result) {
    if (loads_ == nullptr) {
      profile_.assumed_data = true;
      result = assumed;
      return true;
    }
    const std::vector<int64_t>& values = (*loads_)[thread.index];
    size_t& next = movers_[thread.index].loads;
    if (next == values.size()) return thread.Fault("the program's path depends on timing");
    result = values[next++];
    return true;
  }

  bool FillWords(Thread& thread, int64_t /*address*/, int64_t words, uint32_t /*value*/) {
    movers_[thread.index].other_cycles += FillWordsCycles(device_, words);
    return true;
  }

  bool CopyElements(Thread& thread, const ElementCopy& copy) {
    movers_[thread.index].other_cycles += CopyElementsCycles(device_, copy.count, copy.bytes);
    return true;
  }

  bool Read(Thread& thread, Place from, int64_t /*to*/, int64_t bytes) {
    const bool done = Issue(thread, bytes, device_.noc.read_issue_cycles,
                            [&](Mover& mover, const Network::Packet& packet) {
                              mover.reads_done =
                                  std::max(mover.reads_done, network_.Read(packet, from.memory));
                            });
    if (done && IsBank(device_, from.memory)) profile_.dram_bytes += bytes;
    return done;
  }

  bool Write(Thread& thread, Place to, int64_t /*from*/, int64_t bytes) {
    const bool done = Send(thread, bytes, [&](Mover& /*mover*/, const Network::Packet& packet) {
      return network_.Write(packet, to.memory);
    });
    if (done && IsBank(device_, to.memory)) {
      profile_.dram_bytes += bytes;
      profile_.dram_write_bytes += bytes;
    }
    return done;
  }

  bool Multicast(Thread& thread, const Rectangle& cores, int64_t /*to*/, int64_t /*from*/,
                 int64_t bytes, bool linked) {
    return Send(thread, bytes, [&](Mover& mover, const Network::Packet& packet) {
      return SendMulticast(mover, packet, cores, linked);
    });
  }

  bool Barrier(Thread& thread, Op op) {
    const Mover& mover = movers_[thread.index];
    if (op == Op::kReadBarrier) return WaitUntil(thread, mover.reads_done, Stall::kReads);
    return WaitUntil(thread, op == Op::kWriteBarrier ? mover.writes_done : mover.writes_sent,
                     Stall::kWrites);
  }

  // Gives way until every semaphore update before the thread's own time has been applied.
  bool CatchUp(Thread& thread) { return IsWithin(thread, 0); }

  void Apply(const SemaphoreUpdate& update) {
    state_.Apply(update, [&](Thread& thread) {
      // The statement's own ticks are paid when it runs again, and must not carry it past now.
      WaitUntil(thread, now_ - thread.next->ticks * kCyclesPerTick - kCyclesPerTick,
                Stall::kSemaphore);
      Wake(thread);
    });
  }

  bool Signal(Thread& thread, const SemaphoreUpdate& update) {
    return Send(thread, sizeof(uint32_t), [&](Mover& mover, const Network::Packet& packet) {
      const Network::Delivery delivery =
          update.adds ? network_.Write(packet, L1Memory(device_, update.cores.x0, update.cores.y0))
                      : SendMulticast(mover, packet, update.cores, false);
      arrivals_.push({delivery.arrived, profile_.transfers, update});
      // A write barrier does not wait for increments.
      return Network::Delivery{delivery.sent, delivery.arrived,
                               update.adds ? 0 : delivery.acknowledged};
    });
  }

  bool HandOverDst(Thread& thread) {
    if (thread.dst == Thread::kMath) Pipeline(thread).Acquire(ScalarTime(thread));
    if (thread.dst == Thread::kPack) Pipeline(thread).Commit(ScalarTime(thread));
    if (thread.dst == Thread::kNobody) Pipeline(thread).Release(ScalarTime(thread));
    return true;
  }

  bool CopyTile(Thread& thread, TileRef tile, int64_t /*slot*/, Broadcast broadcast, bool transpose,
                bool is_raw) {
    const DataFormat format = is_raw ? DataFormat::kU16 : tile.buffer->format;
    const int variant = tile.is_in_strip()
                            ? kOfStrip + static_cast<int>(tile.buffer - thread.buffers)
                            : static_cast<int>(broadcast) * 2 + (transpose ? 1 : 0);
    if (tile.is_in_strip() && TilizesOnVectorUnit(device_))
      Pipeline(thread).ReclaimVectorUnit(ScalarTime(thread));
    Pipeline(thread).Operate(ScalarTime(thread), Setting(Op::kCopyTile, format, format, variant),
                             tile.is_in_strip()
                                 ? TilizeCycles(device_, format)
                                 : CopyTileCycles(device_, format, broadcast, transpose),
                             1);
    return true;
  }

  bool Matmul(Thread& thread, const MatmulBlock& block) {
    const DataFormat a = block.a.buffer->format;
    const DataFormat b = block.b.buffer->format;
    profile_.tile_products += block.rows * block.columns;
    Pipeline(thread).Operate(
        ScalarTime(thread), Setting(Op::kMatmulBlock, a, b, block.transpose_b ? 1 : 0),
        MatmulBlockCycles(device_, a, b, kernel_.fidelity, block.rows, block.columns),
        block.rows * block.columns);
    return true;
  }

  bool Elementwise(Thread& thread, Op op, TileRef a, TileRef b, int64_t /*slot*/,
                   Broadcast broadcast) {
    Pipeline(thread).Operate(
        ScalarTime(thread),
        Setting(op, a.buffer->format, b.buffer->format, static_cast<int>(broadcast)),
        ElementwiseCycles(device_, op, a.buffer->format, b.buffer->format, kernel_.fidelity), 1);
    return true;
  }

  bool RunRoutine(Thread& thread, int64_t routine, absl::Span<const uint32_t> /*scalars*/) {
    if (thread.dst == Thread::kPack) {
      Pipeline(thread).RunRoutineOnPack(ScalarTime(thread), routine_cycles_[routine]);
    } else {
      Pipeline(thread).RunRoutineOnMath(ScalarTime(thread), routine_cycles_[routine]);
    }
    return !interruption_.Happened(polls_);
  }

  static bool NoteExtent(Thread& /*thread*/, int64_t /*rows*/, int64_t /*columns*/) { return true; }

  bool PackTile(Thread& thread, int64_t /*slot*/, TileRef tile, PackMode mode) {
    const Packing packing = mode.packing;
    const DataFormat format = tile.buffer->format;
    Pipeline(thread).Pack(ScalarTime(thread),
                          Setting(Op::kPackTile, format, format,
                                  static_cast<int>(packing) | (mode.ceiling != 0 ? 1 << 4 : 0)),
                          tile.is_in_strip()
                              ? UntilizeCycles(device_, format)
                              : PackCycles(device_, format, packing == Packing::kAdd));
    return true;
  }

 private:
  static double ScalarTime(const Thread& thread) {
    return static_cast<double>(thread.ticks) * kCyclesPerTick;
  }
  double Clock(const Thread& thread) const {
    return movers_[thread.index].other_cycles + ScalarTime(thread);
  }
  ComputePipeline& Pipeline(const Thread& thread) { return pipelines_[thread.core]; }

  bool WaitUntil(const Thread& thread, double time, Stall cause) {
    if (const double clock = Clock(thread); time > clock) {
      Mover& mover = movers_[thread.index];
      mover.timeline.AddStall(cause, clock, time);
      mover.other_cycles += time - clock;
    }
    return true;
  }

  double LastPageTime(const BufferState& buffer, const BufferState::End& end, int64_t pages) const {
    return pages == 0 ? 0 : page_times_[buffer.first_page + end.position + pages - 1];
  }

  bool Stamp(const BufferState& buffer, const BufferState::End& end, int64_t pages, double time) {
    std::fill_n(page_times_.begin() + buffer.first_page + end.position, pages, time);
    return true;
  }

  // Whether the thread is at most `lead` ahead of the others. If not, it is resumed when they have
  // caught up.
  bool IsWithin(const Thread& thread, double lead) {
    const double clock = Clock(thread);
    if (clock <= now_ + lead) return true;
    agenda_.Add(thread.index, clock);
    return false;
  }

  // Calls `issue` for each packet of a transfer, and returns whether it got through them all.
  template <typename IssuePacket>
  bool Issue(const Thread& thread, int64_t bytes, double issue_cycles, IssuePacket issue) {
    Mover& mover = movers_[thread.index];
    while (mover.bytes_issued < bytes) {
      if (!IsWithin(thread, kLookaheadCycles)) return false;
      const int64_t size = std::min(bytes - mover.bytes_issued, device_.noc.max_packet_bytes);
      mover.other_cycles += issue_cycles;
      mover.bytes_issued += size;
      issue(mover, Network::Packet{mover.noc, thread.memory, size, Clock(thread)});
    }
    mover.bytes_issued = 0;
    profile_.noc_bytes += bytes;
    ++profile_.transfers;
    return true;
  }

  // The port takes a packet only when it is about to finish the one before.
  template <typename SendPacket>
  bool Send(const Thread& thread, int64_t bytes, SendPacket send) {
    return Issue(thread, bytes, device_.noc.write_issue_cycles,
                 [&](Mover& mover, const Network::Packet& packet) {
                   const Network::Delivery delivery = send(mover, packet);
                   WaitUntil(thread, mover.writes_sent, Stall::kWrites);
                   mover.writes_sent = std::max(mover.writes_sent, delivery.sent);
                   mover.writes_done = std::max(mover.writes_done, delivery.acknowledged);
                 });
  }

  Network::Delivery SendMulticast(Mover& mover, const Network::Packet& packet,
                                  const Rectangle& cores, bool linked) {
    const bool has_path = mover.linked == cores;
    mover.linked = linked ? std::optional(cores) : std::nullopt;
    return network_.Multicast(packet, cores, has_path);
  }

  double StartOf(int32_t core) const {
    return LaunchCycles(device_, argument_count_ > 0 ? core + 1 : 1);
  }

  void Finish() {
    const double dispatch = DispatchCycles(device_, std::ssize(CoreSetsOf(kernel_)),
                                           std::ssize(kernel_.workers), argument_count_);
    double end =
        std::max({now_, device_.launch.gap_cycles, kernel_.buffers.empty() ? 0 : dispatch});
    for (int32_t core = 0; core < std::ssize(kernel_.workers); ++core) {
      profile_.cores.push_back({kernel_.workers[core].core, StartOf(core)});
      for (const Thread& thread : state_.ThreadsOf(core)) {
        if (thread.role == kCompute) {
          Pipeline(thread).Finish(ScalarTime(thread), profile_);
        } else {
          movers_[thread.index].timeline.Finish(
              thread.role == kReader ? Unit::kReader : Unit::kWriter, Clock(thread), profile_);
        }
      }
      end = std::max(end, profile_.cores.back().finish);
    }
    profile_.cycles = std::llround(std::ceil(end));
    Summarize(network_.Report(profile_), profile_);
  }

  const Device& device_;
  const Kernel& kernel_;
  int64_t argument_count_;
  const LoadedValues* loads_;
  Interruption& interruption_;
  uint8_t polls_ = 0;
  LaunchState state_;
  Statements<TimingMachine> statements_;
  Network network_;
  std::vector<Mover> movers_;               // By thread.
  std::vector<ComputePipeline> pipelines_;  // By core.
  std::vector<double> page_times_;          // When each page was last pushed or popped.
  std::vector<double> routine_cycles_;
  Agenda agenda_;
  std::priority_queue<Arrival, std::vector<Arrival>, std::greater<>> arrivals_;
  std::vector<Thread*> ready_;
  double now_ = 0;
  KernelProfile profile_;
};

}  // namespace

absl::StatusOr<KernelProfile> KeepTime(const Launch& launch, const LoadedValues* loads,
                                       int64_t max_intervals, Interruption& interruption) {
  return TimingMachine(launch, loads, max_intervals, interruption).Run();
}

}  // namespace tilewright::tensix
