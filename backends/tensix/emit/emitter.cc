#include "backends/tensix/emit/emitter.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "backends/tensix/emit/loop_emitter.h"
#include "backends/tensix/emit/programs.h"
#include "backends/tensix/plan/estimate.h"

namespace tilewright::tensix {
namespace {

std::string BufferName(const Nest& nest, const Buffer& buffer) {
  switch (buffer.role) {
    case Buffer::Role::kWhole:
      return ValueName(nest, buffer.value);
    case Buffer::Role::kStreamed:
      return absl::StrCat(ValueName(nest, buffer.value), "_for_stage", buffer.stage);
    case Buffer::Role::kShard:
      if (buffer.value >= 0) return ValueName(nest, buffer.value);
      [[fallthrough]];
    case Buffer::Role::kOutput:
      return absl::StrCat("out", nest.stages[buffer.stage].output()->store);
    case Buffer::Role::kOutgoing:
      return absl::StrCat(ValueName(nest, buffer.value), "_outgoing");
    case Buffer::Role::kIncoming:
      return absl::StrCat(ValueName(nest, buffer.value), "_incoming");
    case Buffer::Role::kReaderScratch:
      return "reader_scratch";
    default:
      return "writer_scratch";
  }
}

// Whether a tile that is computed with may hold bytes that nothing wrote: padding, or what a
// constraint ruled out.
bool HasGaps(const Schedule& schedule, const Buffer& buffer) {
  if (buffer.value < 0) return buffer.stage < 0;
  const Value& value = schedule.nest().values[buffer.value];
  if (value.source != Value::Source::kInput) return false;
  const Access& access = schedule.graph().access(value.node);
  auto is_whole = [&](int side) { return side >= 0 && !schedule.graph().variables[side].ragged(); };
  return !is_whole(value.row) || !is_whole(value.column) ||
         (!access.constraints.empty() && !access.fill);
}

// A core's reader and writer each keep to one NoC, and reads far outweigh writes, so some cores
// swap the two. Between L1s half of them do, as they do if a bank waits for requests and not for
// links. DRAM's columns take only a quarter of its full stream the other way round.
std::vector<Worker> WorkersOf(const Schedule& schedule, bool has_followers) {
  // The banks' time over the links', between which DRAM streams.
  constexpr double kLeastStreamingRatio = 0.35;
  constexpr double kMostStreamingRatio = 2;
  const Load load = Estimator(schedule.placed())(schedule).load;
  const double links = load.noc + load.write_noc;
  // Senders across groups lie on a diagonal, so a chequerboard would swap them all.
  const bool is_half =
      !schedule.Uses(Multicast::kAcrossGroups) &&
      (load.dram < kLeastStreamingRatio * links || load.dram > kMostStreamingRatio * links);
  std::vector<Worker> workers;
  for (int group = 0; group < schedule.groups(); ++group) {
    for (int member = 0; member < schedule.plan().members(); ++member) {
      const Core core = schedule.CoreAt({group, member});
      const bool swaps = is_half ? (core.x + core.y) % 2 == 1 : core.x % 4 == 3;
      const Membership membership =
          has_followers && member > 0 ? Membership::kFollower : Membership::kLeader;
      const Duty duty = {.job = static_cast<int32_t>(membership)};
      workers.push_back({core, swaps ? duty.OnOtherNocs() : duty});
    }
  }
  return workers;
}

Job JobOf(const Schedule& schedule, Membership membership, EmittedKernel& emitted) {
  return {WriteReader(schedule, membership, emitted), WriteCompute(schedule, membership, emitted),
          WriteWriter(schedule, membership, emitted)};
}

// They lie one after the other above the firmware, but for those that are shards.
std::vector<CircularBuffer> BuffersOf(const Schedule& schedule,
                                      const std::vector<RuntimeArgument>& arguments) {
  std::vector<CircularBuffer> buffers;
  int64_t address = FirstFreeL1Address(*schedule.placed().resources.device);
  for (const Buffer& buffer : schedule.buffers()) {
    CircularBuffer& made =
        buffers.emplace_back(CircularBuffer{.name = BufferName(schedule.nest(), buffer),
                                            .format = buffer.format,
                                            .pages = buffer.tiles * buffer.depth,
                                            .partly_written = HasGaps(schedule, buffer),
                                            .is_scratch = buffer.value < 0 && buffer.stage < 0,
                                            .strip_tiles = schedule.StripTiles(buffer)});
    if (buffer.role == Buffer::Role::kShard) {
      const std::string name = AddressArgument(schedule.placed().TensorOf(buffer));
      made.address_argument = static_cast<int32_t>(
          std::ranges::find(arguments, name, &RuntimeArgument::name) - arguments.begin());
    } else {
      made.address = std::exchange(address, address + buffer.bytes());
    }
  }
  return buffers;
}

}  // namespace

EmittedKernel Emit(const Schedule& schedule) {
  const Resources& resources = schedule.placed().resources;
  const bool has_followers = std::ranges::any_of(
      schedule.nest().stages, [&](const Stage& stage) { return schedule.IsForLeaders(stage); });
  EmittedKernel emitted;
  Kernel& kernel = emitted.kernel;
  kernel.workers = WorkersOf(schedule, has_followers);
  kernel.semaphore_count = schedule.semaphores().count;
  kernel.fidelity = resources.fidelity;
  kernel.wide_dst = schedule.plan().wide_dst;
  kernel.full_sync = schedule.nest().full_sync;
  kernel.jobs[0] = JobOf(schedule, Membership::kLeader, emitted);
  if (has_followers) kernel.jobs.push_back(JobOf(schedule, Membership::kFollower, emitted));
  kernel.buffers = BuffersOf(schedule, emitted.arguments);
  return emitted;
}

std::vector<std::vector<int64_t>> ArgumentsByCore(
    const EmittedKernel& emitted, absl::FunctionRef<int64_t(const LaunchSymbol&)> value_of) {
  std::vector<std::vector<int64_t>> arguments(emitted.kernel.workers.size());
  for (size_t core = 0; core < arguments.size(); ++core) {
    for (const RuntimeArgument& argument : emitted.arguments)
      arguments[core].push_back(argument.by_core[core].Evaluate(value_of));
  }
  return arguments;
}

LaunchExpr SizeAtLaunch(const Graph& graph, int variable) {
  const Variable& v = graph.variables[variable];
  if (!v.dynamic || v.dynamic->tensor < 0) return v.size;
  const Variable::Dynamic& source = *v.dynamic;
  return LaunchExpr({LaunchSymbol::Kind::kSize, source.tensor, source.dim}, 0,
                    graph.tensors[source.tensor].dim(source.dim)) *
         source.factor;
}

}  // namespace tilewright::tensix
