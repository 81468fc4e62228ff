#include "backends/tensix/plan/estimate.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "backends/tensix/device/costs.h"
#include "backends/tensix/plan/traffic.h"

namespace tilewright::tensix {
namespace {

using Role = Buffer::Role;

constexpr int64_t kSemaphoreBytes = 4;

// These are fitted to the simulator. //benchmarks:estimate_benchmark says how well they hold.
// Scalar cycles that the emitted loops spend on each block of a buffer.
constexpr double kCyclesPerBlock = 30;
// To pack a tile for a partner, and to combine the one that comes back.
constexpr double kCyclesPerExchangedTile = 400;
// Resources never overlap perfectly. This share of the transfers' time shows behind computing,
constexpr double kUnhiddenShare = 0.1;
// and this share of the lesser of asking for a block and of its queueing shows behind the greater.
constexpr double kUnhiddenQueueShare = 0.25;
// A batch's latency passes in part while it is still being asked for.
constexpr double kUnhiddenLatencyShare = 0.4;
// While some senders send, others already read.
constexpr double kUnhiddenMulticastShare = 0.8;
// The last block is computed after all is read, on the cores that were served last.
constexpr double kLastBlockShare = 0.65;
// Members that wait for their reads end at different times, and an all-reduce waits for the last.
constexpr double kStragglerShare = 0.18;

// DRAM's replies crowd two columns of the writer's NoC, and so take this many times as long.
constexpr double kCrowdingOnWritersNoc = 1.5;
// A writer that fetches starts on the next pass only after this share of its writing.
constexpr double kUnhiddenWritingShare = 0.5;

// Steps of `loops` in one pass, on the busiest core or on average.
double Tiles(const Schedule& schedule, VarSet loops, bool average = false) {
  double tiles = 1;
  for (; loops != 0; loops &= loops - 1) {
    const int v = std::countr_zero(loops);
    const auto passes = static_cast<double>(schedule.Passes(v));
    if (v == schedule.plan().split) {
      tiles *= (average ? static_cast<double>(schedule.Steps(v)) / schedule.plan().members()
                        : static_cast<double>(schedule.split_share())) /
               passes;
    } else {
      const bool sees_all =
          average || v == schedule.graph().carried.variable || schedule.units_per_group() > 2;
      tiles *= sees_all ? static_cast<double>(schedule.Steps(v)) / passes
                        : static_cast<double>(schedule.Range(v));
    }
  }
  return tiles;
}

// Iterations of those of a stage's first `depth` block loops that are among `loops`.
double Blocks(const Schedule& schedule, int stage, size_t depth, VarSet loops = ~VarSet{0}) {
  int64_t blocks = 1;
  for (size_t i = 0; i < depth; ++i) {
    const int v = schedule.nest().stages[stage].order[i];
    if (Has(loops, v)) blocks *= CeilDivide(schedule.Range(v), schedule.Block(stage, v));
  }
  return static_cast<double>(blocks);
}

// Cores at work, on average over the units.
double BusyCores(const Schedule& schedule) {
  return static_cast<double>(schedule.units()) / static_cast<double>(schedule.units_per_group()) *
         schedule.plan().members();
}

// The share of the carried blocks that a mask leaves to compute.
double UnmaskedShare(const Schedule& schedule) {
  const Graph& graph = schedule.graph();
  if (!graph.carried.skips_blocks()) return 1;
  // A unit in the middle speaks for all.
  const auto steps = static_cast<double>(schedule.Steps(graph.carried.variable));
  double begin = 0;
  double end = steps;
  graph.carried.BoundSteps<double>(
      [&](int v) {
        const auto size = static_cast<double>(graph.variables[v].size);
        const auto block = static_cast<double>(schedule.Range(v) * graph.variables[v].step_size());
        return std::pair((size - block) / 2, (size + block) / 2 - 1);
      },
      [&](double first) { begin = std::max(begin, first); },
      [&](double last) { end = std::min(end, last - 1); });
  const double blocks_on_the_edge =
      0.125 / static_cast<double>(schedule.Passes(graph.carried.variable));
  // Units are dealt back and forth, which evens out the work of all but an odd round. Between two
  // bounds it is even already.
  const int64_t rounds = schedule.units_per_group();
  const double uneven = begin > 0 && end < steps
                            ? 0
                            : 0.5 * static_cast<double>(rounds % 2) / static_cast<double>(rounds);
  return std::min(std::max(end - begin, 0.0) / steps + blocks_on_the_edge + uneven, 1.0);
}

// Of a block's tiles, those that an odd number leaves without a partner.
double UnpairedShare(const TileCodeCost& cost, const Schedule& schedule, int stage) {
  if (cost.paired_along < 0) return 1;
  const int64_t block = schedule.Block(stage, cost.paired_along);
  return static_cast<double>(block % 2) / static_cast<double>(block);
}

double TileCycles(const TileCodeCost& cost, const Schedule& schedule, int stage) {
  return std::lerp(cost.paired.cycles(), cost.single.cycles(),
                   UnpairedShare(cost, schedule, stage));
}

// What imperfect overlap adds to a kernel with this load.
double UnhiddenCycles(const Schedule& schedule, const Load& total) {
  // No member waits for reads that take under half as long as its computing.
  const double awaited_reads =
      schedule.splits_reduction() ? std::clamp(2 * total.noc - total.compute, 0.0, total.noc) : 0;
  return kUnhiddenShare * std::min(total.compute, std::max(total.reader, total.noc)) +
         kStragglerShare * awaited_reads;
}

// For each tile of a buffer's blocks.
double IssueCycles(const TransferCost& tile, const Schedule& schedule, const Buffer& buffer) {
  if (tile.shared_issue == 0 || tile.across < 0) return tile.issue;
  const auto across = static_cast<double>(schedule.Extent(buffer, tile.across));
  if (tile.cut_issue > 0 && schedule.Extent(buffer, tile.across) < schedule.Steps(tile.across))
    return tile.cut_issue / across;
  return tile.issue - tile.shared_issue * (1 - 1 / across);
}

}  // namespace

void Estimator::Activity::AddBlocks(const Load& block, double count, bool double_buffered) {
  const double in_the_open = double_buffered ? 1 : count;
  load += block * count;
  overlapped += block * (count - in_the_open);
  exposed += block.Longest() * in_the_open;
}

// Inputs that are fetched together, behind one barrier in the reader and one in the writer.
class Estimator::Batch {
 public:
  Batch(const Estimator& estimator, const Schedule& schedule)
      : estimator_(estimator), schedule_(schedule) {}

  // The batch brings one of `parts` equal parts of the buffer's value.
  void Add(const Buffer& buffer, double parts) {
    const TransferCost& tile = estimator_.inputs_[buffer.value];
    const VarSet loops = schedule_.nest().values[buffer.value].loops;
    parts /= schedule_.ShareRead(buffer);
    double tiles = Tiles(schedule_, loops) / parts;
    double senders = 1;
    if (schedule_.AllSend(buffer.multicast)) {
      const int64_t slice = schedule_.SliceOf(buffer).tiles;
      tiles = std::min(tiles, static_cast<double>(slice));
      senders = static_cast<double>(CeilDivide(buffer.tiles, slice));
    }
    if (buffer.is_halved) {
      const double own_share =
          static_cast<double>(schedule_.SliceOf(buffer).tiles) / static_cast<double>(buffer.tiles);
      writers_halves_ +=
          (1 - own_share) * tiles * IssueCycles(tile, schedule_, buffer) + 2 * kCyclesPerBlock;
      tiles *= own_share;
    }
    Channel& channel = channels_[static_cast<size_t>(buffer.multicast)];
    channel.issue += tiles * IssueCycles(tile, schedule_, buffer) + kCyclesPerBlock;
    channel.bytes += tiles * tile.bytes;
    channel.block_bytes += buffer.tiles * TileBytes(buffer.format);
    latency_ = std::max(
        latency_, LatencyCycles(estimator_.device_, schedule_.placed().PlacementOf(
                                                        schedule_.nest().values[buffer.value])));
    const bool only_leaders_read =
        buffer.stage >= 0 && schedule_.IsForLeaders(schedule_.nest().stages[buffer.stage]);
    const int sharers =
        only_leaders_read ? schedule_.plan().members() : schedule_.Sharers(buffer.multicast);
    const double average = Tiles(schedule_, loops, true) / parts / senders;
    channel.traffic += LoadOf(schedule_, buffer,
                              {Direction::kRead, BusyCores(schedule_) / sharers * senders, average,
                               average * tile.bytes, average * tile.transfers});
  }

  void AddTo(Activity& activity, double times) const {
    Load load = LoadOn(/*is_writer=*/false);
    if (const Load writer = LoadOn(/*is_writer=*/true); writer.reader > 0) {
      load += {.writer = writer.reader, .dram = writer.dram, .write_noc = writer.noc};
      activity.first_for_writer = std::max(activity.first_for_writer, writer.reader);
    }
    if (writers_halves_ > 0) load.writer += writers_halves_ + kUnhiddenLatencyShare * latency_;
    if (load.reader + load.writer > 0) activity.AddBlocks(load, times, schedule_.plan().depth > 1);
  }

 private:
  struct Channel {
    double issue = 0;
    double bytes = 0;
    int64_t block_bytes = 0;
    Load traffic = {};
  };

  // For a block to reach all, once it has been read.
  double SendingCycles(Multicast kind, int64_t bytes) const {
    if (bytes == 0) return 0;
    const Device& device = estimator_.device_;
    const bool in_group = kind == Multicast::kInGroup;
    const int64_t width = in_group ? schedule_.plan().members_x : 1;
    const int64_t height = in_group ? schedule_.plan().members_y : schedule_.groups();
    if (!schedule_.AllSend(kind)) {
      return MulticastCycles(device, bytes, width, height, true) +
             MulticastCycles(device, kSemaphoreBytes, width, height, false);
    }
    // A barrier, and two words to each of the others.
    return MulticastCycles(device, bytes, width, height, false) + 2 * CoreLatencyCycles(device) +
           2 * schedule_.Sharers(kind) * IssueCycles(device, Direction::kWrite, kSemaphoreBytes);
  }

  // As if that program were the reader.
  Load LoadOn(bool is_writer) const {
    const auto part = [&](Multicast kind) {
      return schedule_.IsForWriter(kind) == is_writer ? channels_[static_cast<size_t>(kind)]
                                                      : Channel();
    };
    const Channel own = part(Multicast::kNone);
    const Channel in_group = part(Multicast::kInGroup);
    const Channel across = part(Multicast::kAcrossGroups);
    if (own.issue + in_group.issue + across.issue == 0) return {};
    const Device& device = estimator_.device_;
    const double rate = LinkBytesPerCycle(device, Direction::kRead);
    // Single senders of the two kinds are different cores.
    const bool are_apart =
        !schedule_.AllSend(Multicast::kInGroup) && !schedule_.AllSend(Multicast::kAcrossGroups);
    const auto both = [&](double a, double b) { return are_apart ? std::max(a, b) : a + b; };
    Load load = own.traffic;
    load += in_group.traffic;
    load += across.traffic;
    if (is_writer && load.dram > 0) load.noc *= kCrowdingOnWritersNoc;
    const double issue = own.issue + both(in_group.issue, across.issue);
    const double queue = std::max(load.dram, load.noc);
    load.reader = kUnhiddenLatencyShare * latency_ +
                  std::max(issue, (own.bytes + both(in_group.bytes, across.bytes)) / rate) +
                  kUnhiddenQueueShare * std::min(issue, queue);
    if (const int64_t sent = in_group.block_bytes + across.block_bytes; sent > 0) {
      // Nothing is read while the senders send.
      load.reader = std::max({load.reader, load.dram, load.noc}) + CoreLatencyCycles(device) / 2 +
                    kUnhiddenMulticastShare *
                        std::max(both(SendingCycles(Multicast::kInGroup, in_group.block_bytes),
                                      SendingCycles(Multicast::kAcrossGroups, across.block_bytes)),
                                 static_cast<double>(sent) / rate);
      load.noc += static_cast<double>(std::max(in_group.block_bytes, across.block_bytes)) / rate;
    }
    return load;
  }

  const Estimator& estimator_;
  const Schedule& schedule_;
  std::array<Channel, 3> channels_;  // By Multicast.
  double writers_halves_ = 0;        // The cycles in which the writer asks for them.
  double latency_ = 0;
};

Estimator::Estimator(const PlacedNest& placed)
    : placed_(placed), device_(*placed.resources.device) {
  for (int value = 0; value < std::ssize(placed.nest.values); ++value)
    inputs_.push_back(CostOfReading(placed, value));
  for (const Stage& stage : placed.nest.stages) stages_.push_back(CostsOfStage(placed, stage));
}

double Estimator::StepCycles(const Stage& product, std::pair<int64_t, int64_t> shape) const {
  double cycles = 0;
  for (const auto& [a, b, transposes] : product.contraction()->products) {
    const UnpackAndMath block = MatmulBlockCycles(
        device_, placed_.FormatOf(placed_.nest.values[a]), placed_.FormatOf(placed_.nest.values[b]),
        placed_.resources.fidelity, shape.first, shape.second);
    cycles += std::max(block.unpack, block.math);
  }
  return cycles / static_cast<double>(shape.first * shape.second);
}

Estimator::ProductTime Estimator::TimeOfProduct(const Schedule& schedule, int s) const {
  const Nest& nest = placed_.nest;
  const Stage& stage = nest.stages[s];
  const std::pair<int64_t, int64_t> shape = schedule.SubBlock(s);
  const double passes = Blocks(schedule, s, stage.order.size(), stage.reduced);
  const double steps = Tiles(schedule, stage.reduced) / passes;
  const double math = StepCycles(stage, shape) * steps;
  const DataFormat format = nest.values[stage.results[0]].format;
  const double pack =
      PackCycles(device_, format, passes > 1) +
      (stage.contraction()->lesser_products > 0 ? PackCycles(device_, format, true) : 0);
  const double per_pass =
      (nest.full_sync ? math + pack : std::max(math, pack)) +
      DstHandoverCycles(device_) / static_cast<double>(shape.first * shape.second);
  const double tiles = Tiles(schedule, stage.parallel);
  const std::optional<int> epilogue = schedule.EpilogueInDst(s);
  if (!epilogue) return {PrologueCycles(schedule, s) + tiles * passes * per_pass};

  // The sums of the earlier blocks come back from L1.
  const double reload = passes > 1 ? CopyTileCycles(device_, format, Broadcast::kNone, false).math +
                                         ReconfigureCycles(device_)
                                   : 0;
  const double alone = StepCycles(stage, {1, 1}) * steps + reload;
  const double in_pair = StepCycles(stage, schedule.SubBlockOfPair(s)) * steps + reload;
  const TileCodeCost& cost = stages_[s].epilogue;
  const double unpaired = UnpairedShare(cost, schedule, *epilogue);
  const double beside = tiles * std::lerp(in_pair, alone, unpaired);
  const double both =
      tiles * std::lerp(cost.paired.cycles(in_pair), cost.single.cycles(alone), unpaired);
  return {PrologueCycles(schedule, s) + tiles * (passes - 1) * per_pass + beside, beside,
          both - beside};
}

double Estimator::PrologueCycles(const Schedule& schedule, int s) const {
  const Nest& nest = placed_.nest;
  const Stage& stage = nest.stages[s];
  double cycles = 0;
  for (size_t i = 0; i < stage.contraction()->prologues.size(); ++i) {
    const VarSet loops = nest.values[stage.contraction()->prologues[i].value].loops;
    cycles += (TileCycles(stages_[s].prologues[i], schedule, s) * Tiles(schedule, loops) +
               3 * kCyclesPerBlock * Blocks(schedule, s, stage.order.size(), loops)) *
              Blocks(schedule, s, stage.order.size(), ~loops);
  }
  return cycles;
}

// For the members of a group to combine their parts of a reduction.
double Estimator::ExchangeCycles(const Schedule& schedule, const Stage& stage) const {
  const double bytes =
      Tiles(schedule, stage.parallel) * static_cast<double>(TileBytes(DataFormat::kF32));
  const double round = 2 * CoreLatencyCycles(device_) +
                       bytes / CrowdedBytesPerCycle(device_, Direction::kWrite) +
                       kCyclesPerExchangedTile * Tiles(schedule, stage.parallel);
  return round * schedule.all_reduce_rounds() * static_cast<double>(stage.results.size());
}

// The streamed inputs that arrive inside the same block loops make one batch.
void Estimator::AddReads(const Schedule& schedule, int s, Activity& activity) const {
  uint64_t depths_done = 0;
  auto depth_of = [&](const Buffer& buffer) {
    const bool is_read =
        buffer.role == Role::kStreamed && buffer.stage == s && inputs_[buffer.value].issue > 0;
    return is_read ? static_cast<int>(schedule.DepthOf(s, placed_.nest.values[buffer.value].loops))
                   : -1;
  };
  for (const Buffer& first : schedule.buffers()) {
    const int depth = depth_of(first);
    if (depth < 0 || (depths_done >> depth & 1) != 0) continue;
    depths_done |= uint64_t{1} << depth;
    Batch batch(*this, schedule);
    for (const Buffer& buffer : schedule.buffers()) {
      if (depth_of(buffer) == depth)
        batch.Add(buffer, Blocks(schedule, s, depth, placed_.nest.values[buffer.value].loops));
    }
    batch.AddTo(activity, Blocks(schedule, s, depth));
  }
}

void Estimator::AddWrites(const Schedule& schedule, int s, Activity& activity) const {
  const Stage& stage = placed_.nest.stages[s];
  const Buffer& buffer = schedule.buffers()[schedule.OutputOf(s)];
  if (buffer.role == Role::kShard) return;
  const TransferCost& tile = stages_[s].store;
  const double blocks = Blocks(schedule, s, stage.order.size());
  Load load;
  load.writer = Tiles(schedule, stage.loops()) *
                    std::max(IssueCycles(tile, schedule, buffer),
                             tile.bytes / LinkBytesPerCycle(device_, Direction::kWrite)) +
                blocks * 2 * kCyclesPerBlock;
  const int copies = schedule.Duplicates(stage) ? schedule.plan().members() : 1;
  const double tiles = Tiles(schedule, stage.loops(), true);
  load += LoadOf(schedule, buffer,
                 {Direction::kWrite, BusyCores(schedule) / copies, tiles, tiles * tile.bytes,
                  tiles * tile.transfers});
  activity.AddBlocks(load * (1 / blocks), blocks, schedule.plan().depth > 1);
}

Estimator::Activity Estimator::RunOf(const Schedule& schedule, int s, double compute) const {
  const Stage& stage = placed_.nest.stages[s];
  Activity activity;
  activity.load.compute = kCyclesPerBlock * (2 + Blocks(schedule, s, stage.order.size())) + compute;
  if (schedule.Duplicates(stage)) activity.all_reduce_overhead = activity.load.compute;
  if (schedule.Combines(stage)) {
    const double exchange = ExchangeCycles(schedule, stage);
    activity.load.compute += exchange;
    activity.all_reduce_overhead += exchange + Tiles(schedule, stage.parallel) * stages_[s].finish;
  }
  AddReads(schedule, s, activity);
  activity.first_reads = activity.exposed;
  activity.last_blocks =
      activity.load.compute *
      std::min(schedule.plan().depth / Blocks(schedule, s, stage.order.size()), 1.0);
  const double last_block =
      kLastBlockShare * activity.load.compute / Blocks(schedule, s, stage.order.size());
  activity.overlapped += {.reader = last_block,
                          .writer = activity.first_for_writer > 0 ? last_block : 0,
                          .dram = last_block,
                          .noc = last_block};
  if (stage.output() != nullptr) AddWrites(schedule, s, activity);
  return activity;
}

Estimate Estimator::operator()(const Schedule& schedule) const {
  // The first run of each activity shows its whole time. With double buffers, the others run at the
  // pace of the busiest resource.
  const bool overlaps = schedule.plan().depth > 1 && !placed_.is_serial;
  Estimate estimate{LaunchCycles(device_, schedule.cores()) + DramLatencyCycles(device_), {}};
  Load repeated;
  double late_fetches = 0;  // What the writer cannot fetch ahead, if it has results to write first.
  double repeated_writing = 0;
  double head_start = 0;  // For which the reader has had nothing to do.
  auto add = [&](const Activity& activity, Level level) {
    const double times = static_cast<double>(schedule.Executions(level)) *
                         (level == Level::kCarriedBlock ? UnmaskedShare(schedule) : 1);
    const double alone =
        activity.exposed +
        std::max(activity.load.compute, activity.overlapped.Longest() - activity.cover);
    estimate.load += activity.load * times;
    estimate.all_reduce_overhead += activity.all_reduce_overhead * times;
    const double in_the_open = overlaps ? std::min(times, 1.0) : times;
    const double hidden = overlaps ? std::min(head_start, activity.first_reads) : 0;
    head_start = activity.load.reader == 0 ? head_start + activity.load.compute
                 : activity.overlapped.reader > activity.load.compute ? 0
                                                                      : activity.last_blocks;
    estimate.cycles += (alone - hidden) * in_the_open;
    repeated += activity.load * (times - in_the_open);
    late_fetches += activity.first_for_writer * (times - in_the_open);
    if (activity.first_for_writer == 0)
      repeated_writing +=
          std::max(activity.load.writer, activity.load.write_noc) * (times - in_the_open);
  };
  for (const Level level :
       {Level::kKernel, Level::kUnit, Level::kSplitBlock, Level::kCarriedBlock}) {
    Batch batch(*this, schedule);
    for (const Buffer& buffer : schedule.buffers()) {
      if (buffer.role == Role::kWhole && inputs_[buffer.value].issue > 0 &&
          schedule.LevelOfValue(buffer.value) == level)
        batch.Add(buffer, 1);
    }
    Activity arrival;
    batch.AddTo(arrival, 1);
    add(arrival, level);
  }
  ProductTime product;  // The latest, and the stage that finds its sums in DST.
  std::optional<int> epilogue;
  for (int s = 0; s < std::ssize(stages_); ++s) {
    const Stage& stage = placed_.nest.stages[s];
    double compute = product.epilogue;
    if (stage.contraction() != nullptr) {
      product = TimeOfProduct(schedule, s);
      epilogue = schedule.EpilogueInDst(s);
      compute = product.own;
    } else if (s != epilogue) {
      compute = Tiles(schedule, stage.loops()) * TileCycles(stages_[s].tile_code, schedule, s) +
                Tiles(schedule, stage.parallel) * stages_[s].finish;
    }
    Activity run = RunOf(schedule, s, compute);
    if (s == epilogue) run.cover = product.beside_epilogue;
    add(run, schedule.LevelOf(stage));
  }
  // A unit waits until the one before it is written. The last tensor is one of the results.
  if (placed_.is_serial) {
    estimate.cycles += static_cast<double>(schedule.units_per_group()) *
                       LatencyCycles(device_, placed_.resources.tensors.back());
  }
  estimate.cycles += repeated.Longest();
  if (late_fetches > 0 && repeated_writing > 0)
    estimate.cycles += late_fetches + kUnhiddenWritingShare * repeated_writing;
  estimate.cycles += UnhiddenCycles(schedule, estimate.load);
  constexpr int64_t kUsualArguments = 12;  // Only the emitter knows how many there are.
  estimate.cycles =
      std::max(estimate.cycles, DispatchCycles(device_, 1, schedule.cores(), kUsualArguments));
  return estimate;
}

}  // namespace tilewright::tensix
