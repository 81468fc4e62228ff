#include "backends/tensix/plan/estimate.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "backends/tensix/device/costs.h"

namespace tilewright::tensix {
namespace {

using Role = Buffer::Role;

// Scalar cycles that the emitted loops spend on each block.
constexpr double kCyclesPerBlock = 60;
// To pack a tile for a partner, and to combine the one that comes back.
constexpr double kCyclesPerExchangedTile = 400;
constexpr int64_t kSemaphoreBytes = 4;
// The share of a link's rate that each core gets when all read each other's L1 at once.
constexpr double kCrowdedLinkShare = 0.24;
// What DRAM traffic costs the busier NoC, since some cores use the other.
constexpr double kDramShareOfNoc = 0.8;
// Writes to DRAM converge on two columns, and get less of the links than reads do.
constexpr double kDramWritePenalty = 1.3;
constexpr double kIdleBankShare = 0.8;
// Resources never overlap perfectly: this share of the transfers' time shows even behind computing.
constexpr double kUnhiddenShare = 0.08;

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

// `cores` cores each move `bytes`; if fewer `sources` than cores hold them, those are the limit.
void AddTraffic(const Schedule& schedule, double bytes, double cores, bool in_l1,
                Direction direction, Load& load, double sources) {
  const Resources& resources = schedule.placed().resources;
  const Device& device = *resources.device;
  double& noc = direction == Direction::kRead ? load.noc : load.write_noc;
  if (in_l1) {
    noc += bytes * cores /
           (LinkBytesPerCycle(device, direction) *
            std::max(std::min(kCrowdedLinkShare * resources.cores(), sources), 1.0));
    return;
  }
  // The banks' rows of links are the ones that everything else has to share.
  // Few cores cannot keep every bank busy, even where their links could carry it all.
  const double crowded = kDramShareOfNoc / DramBytesPerCycle(device, direction, resources.cores());
  const double sparse =
      kIdleBankShare / (std::max(cores, 1.0) * LinkBytesPerCycle(device, direction));
  noc += bytes * cores * std::sqrt(crowded * crowded + sparse * sparse) *
         (direction == Direction::kRead ? 1 : kDramWritePenalty);
  load.dram +=
      bytes * cores / (BankBytesPerCycle(device) * std::min<double>(device.dram_banks, sources));
}

// The share of the carried blocks that a mask leaves to compute.
double UnmaskedShare(const Schedule& schedule) {
  const Graph& graph = schedule.graph();
  if (!graph.carried.skips_blocks()) return 1;
  // Exact for a causal mask on a square, and near enough to rank plans for others.
  double blocks_on_the_edge = 0.25 / static_cast<double>(schedule.Passes(graph.carried.variable));
  for (const int v : Members(schedule.nest().shared)) {
    if (graph.carried.SkippingDependsOn(v))
      blocks_on_the_edge = std::max(blocks_on_the_edge, static_cast<double>(schedule.Range(v)) /
                                                            static_cast<double>(schedule.Steps(v)));
  }
  // Units are dealt back and forth, which evens out the work of all but an odd round.
  const int64_t rounds = schedule.units_per_group();
  return std::min(0.5 + blocks_on_the_edge / 2 +
                      0.5 * static_cast<double>(rounds % 2) / static_cast<double>(rounds),
                  1.0);
}

// On average over a block, of which an odd one leaves a tile without a partner.
double TileCycles(const TileCodeCost& cost, const Schedule& schedule, int stage) {
  if (cost.paired_along < 0) return cost.single;
  const int64_t block = schedule.Block(stage, cost.paired_along);
  return cost.paired +
         (cost.single - cost.paired) * static_cast<double>(block % 2) / static_cast<double>(block);
}

// Whether each core works on the tiles that it holds.
bool StaysAtHome(const TransferCost& tile, const Schedule& schedule) {
  if (tile.home_loop < 0) return false;
  const Plan& plan = schedule.plan();
  if (plan.members() > 1) {
    return plan.split == tile.home_loop && schedule.split_share() == tile.steps_at_home &&
           (plan.members_y == 1 || plan.members_x == schedule.placed().resources.grid_x) &&
           schedule.groups() == 1;
  }
  const VarList& loops = schedule.unit_loops();
  const auto* slowest = std::ranges::find_if(loops, [&](int v) { return schedule.Passes(v) > 1; });
  return slowest != loops.end() && *slowest == tile.home_loop &&
         schedule.units_per_group() * schedule.Range(tile.home_loop) *
                 schedule.Passes(tile.home_loop) ==
             tile.steps_at_home * schedule.units();
}

}  // namespace

Load& Load::operator+=(const Load& other) {
  return *this = {compute + other.compute, reader + other.reader, writer + other.writer,
                  dram + other.dram,       noc + other.noc,       write_noc + other.write_noc};
}

Load Load::operator*(double factor) const {
  return {compute * factor, reader * factor, writer * factor,
          dram * factor,    noc * factor,    write_noc * factor};
}

double Load::Longest() const { return std::max({compute, reader, writer, dram, noc, write_noc}); }

absl::string_view Load::Limit() const {
  const double longest = Longest();
  return longest == compute  ? "compute"
         : longest == dram   ? "DRAM"
         : longest == reader ? "reader"
         : longest == writer ? "writer"
                             : "NoC";
}

void Estimator::Step::AddBlocks(const Load& block, double count, bool double_buffered) {
  const double in_the_open = double_buffered ? 1 : count;
  load += block * count;
  overlapped += block * (count - in_the_open);
  exposed += block.Longest() * in_the_open;
}

// Inputs that the reader fetches together, behind one barrier.
class Estimator::Batch {
 public:
  Batch(const Estimator& estimator, const Schedule& schedule)
      : estimator_(estimator), schedule_(schedule) {}

  // The batch brings one of `parts` equal parts of the buffer's value.
  void Add(const Buffer& buffer, double parts) {
    const TransferCost& tile = estimator_.inputs_[buffer.value];
    const VarSet loops = schedule_.nest().values[buffer.value].loops;
    parts /= schedule_.ShareRead(buffer);
    const double tiles = Tiles(schedule_, loops) / parts;
    Channel& channel = channels_[static_cast<size_t>(buffer.multicast)];
    channel.issue += tiles * tile.issue + kCyclesPerBlock;
    channel.bytes += tiles * tile.bytes;
    channel.block_bytes += buffer.tiles * TileBytes(buffer.format);
    from_dram_ |= !tile.in_l1;
    if (StaysAtHome(tile, schedule_)) return;
    const int sharers = buffer.multicast == Multicast::kInGroup        ? schedule_.plan().members()
                        : buffer.multicast == Multicast::kAcrossGroups ? schedule_.groups()
                                                                       : 1;
    // Cores that need the same block ask for it at about the same time, from the few places that
    // hold it.
    const double distinct = (Has(loops, schedule_.plan().split) ? schedule_.plan().members() : 1) *
                            (schedule_.VariesByUnit(loops) ? schedule_.groups() : 1);
    AddTraffic(schedule_, Tiles(schedule_, loops, true) / parts * tile.bytes,
               BusyCores(schedule_) / sharers, tile.in_l1, Direction::kRead, traffic_,
               distinct * std::max(tiles / tile.pages_together, 1.0));
  }

  void AddTo(Step& step, double times) const {
    const auto& [own, in_group, across] = channels_;
    if (own.issue + in_group.issue + across.issue == 0) return;
    const Device& device = estimator_.device_;
    const Plan& plan = schedule_.plan();
    const double rate = LinkBytesPerCycle(device, Direction::kRead);
    Load load = traffic_;
    load.reader = (from_dram_ ? DramLatencyCycles(device) : CoreLatencyCycles(device)) +
                  std::max(own.issue + std::max(in_group.issue, across.issue),
                           (own.bytes + std::max(in_group.bytes, across.bytes)) / rate);
    if (const int64_t sent = in_group.block_bytes + across.block_bytes; sent > 0) {
      auto multicast = [&](int64_t bytes, int64_t width, int64_t height) {
        return bytes == 0 ? 0
                          : MulticastCycles(device, bytes, width, height, true) +
                                MulticastCycles(device, kSemaphoreBytes, width, height, false);
      };
      // Nothing is read while the senders send.
      load.reader = std::max({load.reader, load.dram, load.noc}) + CoreLatencyCycles(device) / 2 +
                    std::max({multicast(in_group.block_bytes, plan.members_x, plan.members_y),
                              multicast(across.block_bytes, 1, schedule_.groups()),
                              static_cast<double>(sent) / rate});
      load.noc += static_cast<double>(std::max(in_group.block_bytes, across.block_bytes)) / rate;
    }
    step.AddBlocks(load, times, plan.depth > 1);
  }

 private:
  struct Channel {
    double issue = 0;
    double bytes = 0;
    int64_t block_bytes = 0;
  };

  const Estimator& estimator_;
  const Schedule& schedule_;
  std::array<Channel, 3> channels_;  // By Multicast.
  Load traffic_;
  bool from_dram_ = false;
};

Estimator::Estimator(const PlacedNest& placed)
    : placed_(placed), device_(*placed.resources.device) {
  for (int value = 0; value < std::ssize(placed.nest.values); ++value)
    inputs_.push_back(CostOfReading(placed, value));
  for (const Stage& stage : placed.nest.stages) stages_.push_back(CostsOfStage(placed, stage));
}

double Estimator::ProductCycles(const Schedule& schedule, int s) const {
  const Nest& nest = placed_.nest;
  const Stage& stage = nest.stages[s];
  const auto [rows, columns] = schedule.SubBlock(s);
  const auto area = static_cast<double>(rows * columns);
  double per_step = 0;
  for (const ContractionWork::Product& product : stage.contraction()->products) {
    const UnpackAndMath block = MatmulBlockCycles(device_, placed_.FormatOf(nest.values[product.a]),
                                                  placed_.FormatOf(nest.values[product.b]),
                                                  placed_.resources.fidelity, rows, columns);
    per_step += std::max(block.unpack, block.math) / area;
  }
  const double passes = Blocks(schedule, s, stage.order.size(), stage.reduced);
  const double math = per_step * Tiles(schedule, stage.reduced) / passes;
  const DataFormat format = nest.values[stage.results[0]].format;
  const double pack =
      PackCycles(device_, format, passes > 1) +
      (stage.contraction()->lesser_products > 0 ? PackCycles(device_, format, true) : 0);
  const double per_pass =
      (nest.full_sync ? math + pack : std::max(math, pack)) + DstHandoverCycles(device_) / area;
  double cycles = Tiles(schedule, stage.parallel) * passes * per_pass;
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
                       bytes / (LinkBytesPerCycle(device_, Direction::kWrite) * kCrowdedLinkShare) +
                       kCyclesPerExchangedTile * Tiles(schedule, stage.parallel);
  return round * schedule.all_reduce_rounds() * static_cast<double>(stage.results.size());
}

// The streamed inputs that arrive inside the same block loops make one batch.
void Estimator::AddReads(const Schedule& schedule, int s, Step& step) const {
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
    batch.AddTo(step, Blocks(schedule, s, depth));
  }
}

void Estimator::AddWrites(const Schedule& schedule, int s, Step& step) const {
  const Stage& stage = placed_.nest.stages[s];
  const TransferCost& tile = stages_[s].store;
  const double blocks = Blocks(schedule, s, stage.order.size());
  Load load;
  load.writer =
      Tiles(schedule, stage.loops()) *
          std::max(tile.issue, tile.bytes / LinkBytesPerCycle(device_, Direction::kWrite)) +
      blocks * 2 * kCyclesPerBlock;
  const int copies = schedule.Duplicates(stage) ? schedule.plan().members() : 1;
  if (!StaysAtHome(tile, schedule)) {
    AddTraffic(schedule, Tiles(schedule, stage.loops(), true) * tile.bytes,
               BusyCores(schedule) / copies, tile.in_l1, Direction::kWrite, load,
               placed_.resources.cores());
  }
  step.AddBlocks(load * (1 / blocks), blocks, schedule.plan().depth > 1);
}

Estimator::Step Estimator::RunOf(const Schedule& schedule, int s) const {
  const Stage& stage = placed_.nest.stages[s];
  Step step;
  step.load.compute =
      kCyclesPerBlock * (2 + Blocks(schedule, s, stage.order.size())) +
      (stage.contraction() != nullptr
           ? ProductCycles(schedule, s)
           : Tiles(schedule, stage.loops()) * TileCycles(stages_[s].tile_code, schedule, s) +
                 Tiles(schedule, stage.parallel) * stages_[s].finish);
  if (schedule.Duplicates(stage)) step.all_reduce_overhead = step.load.compute;
  if (schedule.Combines(stage)) {
    const double exchange = ExchangeCycles(schedule, stage);
    step.load.compute += exchange;
    step.all_reduce_overhead += exchange + Tiles(schedule, stage.parallel) * stages_[s].finish;
  }
  AddReads(schedule, s, step);
  if (stage.output() != nullptr) AddWrites(schedule, s, step);
  return step;
}

Estimate Estimator::operator()(const Schedule& schedule) const {
  // What runs once cannot overlap with the rest. Of what repeats, one pass shows its whole latency
  // and the others run at the pace of the busiest resource.
  Estimate estimate{LaunchCycles(device_, schedule.cores()) + DramLatencyCycles(device_), {}};
  Load repeated;
  double latency = 0;
  double passes = 1;
  auto add = [&](const Step& step, Level level) {
    const double times = static_cast<double>(schedule.Executions(level)) *
                         (level == Level::kCarriedBlock ? UnmaskedShare(schedule) : 1);
    const double alone = step.exposed + std::max(step.load.compute, step.overlapped.Longest());
    estimate.load += step.load * times;
    estimate.all_reduce_overhead += step.all_reduce_overhead * times;
    if (level == Level::kKernel) {
      estimate.cycles += alone;
      return;
    }
    repeated += step.load * times;
    latency += alone * times;
    passes = std::max(passes, times);
  };
  for (const Level level :
       {Level::kKernel, Level::kUnit, Level::kSplitBlock, Level::kCarriedBlock}) {
    Batch batch(*this, schedule);
    for (const Buffer& buffer : schedule.buffers()) {
      if (buffer.role == Role::kWhole && inputs_[buffer.value].issue > 0 &&
          schedule.LevelOfValue(buffer.value) == level)
        batch.Add(buffer, 1);
    }
    Step arrival;
    batch.AddTo(arrival, 1);
    add(arrival, level);
  }
  for (int s = 0; s < std::ssize(stages_); ++s)
    add(RunOf(schedule, s), schedule.LevelOf(placed_.nest.stages[s]));
  if (schedule.plan().depth == 1 || placed_.is_serial) passes = 1;
  if (placed_.is_serial)
    latency += static_cast<double>(schedule.units_per_group()) * DramLatencyCycles(device_);
  estimate.cycles += latency / passes + repeated.Longest() * (1 - 1 / passes);
  const Load& total = estimate.load;
  estimate.cycles += kUnhiddenShare * std::min(total.compute, std::max(total.reader, total.noc));
  constexpr int64_t kUsualArguments = 12;
  estimate.cycles =
      std::max(estimate.cycles, DispatchCycles(device_, 1, schedule.cores(), kUsualArguments));
  return estimate;
}

}  // namespace tilewright::tensix
