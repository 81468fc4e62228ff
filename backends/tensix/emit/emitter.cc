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
  if (buffer.value < 0) return buffer.role != Buffer::Role::kOutput;
  const Value& value = schedule.nest().values[buffer.value];
  if (value.source != Value::Source::kInput) return false;
  const Access& access = schedule.graph().access(value.node);
  auto is_whole = [&](int side) { return side >= 0 && !schedule.graph().variables[side].ragged(); };
  return !is_whole(value.row) || !is_whole(value.column) ||
         (!access.constraints.empty() && !access.fill);
}

int SemaphoreCount(const Schedule& schedule) {
  if (schedule.splits_reduction()) return kFirstRoundSemaphore + schedule.all_reduce_rounds();
  if (schedule.placed().is_serial) return kUnitsWrittenSemaphore + 1;
  return schedule.Uses(Multicast::kAcrossGroups) ? kAcrossGroupsSemaphores + kSemaphoresPerMulticast
         : schedule.Uses(Multicast::kInGroup)    ? kInGroupSemaphores + kSemaphoresPerMulticast
                                                 : 0;
}

// A core's reader and writer each keep to one NoC, and reads far outweigh writes, so some cores
// swap the two. Between L1s half of them do. DRAM's columns take only a quarter the other way
// round.
std::vector<Worker> WorkersOf(const Schedule& schedule) {
  constexpr double kMostDramShareForHalf = 0.35;
  const Load load = Estimator(schedule.placed())(schedule).load;
  const bool is_half = load.dram < kMostDramShareForHalf * (load.noc + load.write_noc);
  std::vector<Worker> workers;
  for (int group = 0; group < schedule.groups(); ++group) {
    for (int member = 0; member < schedule.plan().members(); ++member) {
      const Core core = CoreAt(schedule, {group, member});
      const bool swaps = is_half ? (core.x + core.y) % 2 == 1 : core.x % 4 == 3;
      workers.push_back({core, swaps ? Duty().OnOtherNocs() : Duty()});
    }
  }
  return workers;
}

}  // namespace

EmittedKernel Emit(const Schedule& schedule) {
  const Resources& resources = schedule.placed().resources;
  EmittedKernel emitted;
  Kernel& kernel = emitted.kernel;
  kernel.workers = WorkersOf(schedule);
  int64_t address = FirstFreeL1Address(*resources.device);
  for (const Buffer& buffer : schedule.buffers()) {
    const bool is_scratch =
        buffer.role == Buffer::Role::kReaderScratch || buffer.role == Buffer::Role::kWriterScratch;
    kernel.buffers.push_back({BufferName(schedule.nest(), buffer), buffer.format,
                              buffer.tiles * buffer.depth, address, HasGaps(schedule, buffer),
                              is_scratch});
    address += buffer.bytes();
  }
  kernel.semaphore_count = SemaphoreCount(schedule);
  kernel.fidelity = resources.fidelity;
  kernel.wide_dst = schedule.plan().wide_dst;
  kernel.full_sync = schedule.nest().full_sync;
  kernel.jobs = {{WriteReader(schedule, emitted), WriteCompute(schedule, emitted),
                  WriteWriter(schedule, emitted)}};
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
