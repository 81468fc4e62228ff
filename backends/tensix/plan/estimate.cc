#include "backends/tensix/plan/estimate.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "backends/tensix/device/costs.h"
#include "backends/tensix/nest/storage.h"

namespace tilewright::tensix {
namespace {

using Role = Buffer::Role;
using Mode = TileAccess::Mode;

// Scalar cycles that the emitted loops spend, besides issuing transfers.
constexpr double kCyclesPerPageAddress = 18;
constexpr double kCyclesPerRowRun = 55;
constexpr double kCyclesPerElementRun = 110;
constexpr double kCyclesPerBlock = 60;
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
          average || v == schedule.graph().carried || schedule.units_per_group() > 2;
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
  if (!graph.carry_mask) return 1;
  // Exact for a causal mask on a square, and near enough to rank plans for others.
  double blocks_on_the_edge = 0.25 / static_cast<double>(schedule.Passes(graph.carried));
  for (const int v : Members(schedule.nest().shared)) {
    if (graph.carry_mask->Uses(v))
      blocks_on_the_edge = std::max(blocks_on_the_edge, static_cast<double>(schedule.Range(v)) /
                                                            static_cast<double>(schedule.Steps(v)));
  }
  // Units are dealt back and forth, which evens out the work of all but an odd round.
  const int64_t rounds = schedule.units_per_group();
  return std::min(0.5 + blocks_on_the_edge / 2 +
                      0.5 * static_cast<double>(rounds % 2) / static_cast<double>(rounds),
                  1.0);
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
    const Transfer& tile = estimator_.inputs_[buffer.value];
    const VarSet loops = schedule_.nest().values[buffer.value].loops;
    parts /= schedule_.ShareRead(buffer);
    const double tiles = Tiles(schedule_, loops) / parts;
    Channel& channel = channels_[static_cast<size_t>(buffer.multicast)];
    channel.issue += tiles * tile.issue + kCyclesPerBlock;
    channel.bytes += tiles * tile.bytes;
    channel.block_bytes += buffer.tiles * TileBytes(buffer.format);
    from_dram_ |= !tile.in_l1;
    if (tile.StaysAtHome(schedule_)) return;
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
                  std::max({own.issue + std::max(in_group.issue, across.issue),
                            (own.bytes + std::max(in_group.bytes, across.bytes)) / rate});
    if (const int64_t sent = in_group.block_bytes + across.block_bytes; sent > 0) {
      auto multicast = [&](int64_t bytes, int64_t width, int64_t height) {
        return bytes == 0 ? 0
                          : MulticastCycles(device, bytes, width, height, true) +
                                MulticastCycles(device, 4, width, height, false);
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
  const Nest& nest = placed.nest;
  for (size_t i = 0; i < nest.values.size(); ++i) {
    const Value& value = nest.values[i];
    inputs_.push_back(value.source == Value::Source::kInput
                          ? TransferOf(nest.graph.access(value.node), placed.accesses[i], false)
                          : Transfer{});
  }
  for (const Stage& stage : nest.stages) {
    StageCosts& costs = stages_.emplace_back();
    const DataFormat format =
        stage.store >= 0 ? placed.PlacementOf(stage).format : nest.values[stage.results[0]].format;
    costs.formula = FormulaCycles(stage.formula, stage.loops(),
                                  stage.kind == Stage::Kind::kMap ? &format : nullptr);
    if (stage.store >= 0)
      costs.store = TransferOf(nest.graph.stores[stage.store].access, stage.store_access, true);
    for (const Stage::Prologue& prologue : stage.prologues) {
      const Value& value = nest.values[prologue.value];
      costs.prologues.push_back(FormulaCycles(prologue.formula, value.loops, &value.format));
    }
    if (stage.kind != Stage::Kind::kReduce) continue;
    costs.finish = FormulaCycles({stage.initial}, 0, &format).single;
    for (const std::optional<VectorOp>& combiner : stage.combiners) {
      if (Has(stage.reduced, stage.row)) costs.finish += FoldCycles(device_, *combiner, false);
      if (Has(stage.reduced, stage.column)) costs.finish += FoldCycles(device_, *combiner, true);
    }
  }
}

Estimator::TileCycles Estimator::FormulaCycles(const Formula& formula, VarSet loops,
                                               const DataFormat* packed) const {
  auto cycles = [&](const Body& body, double tiles = 1) {
    UnpackAndMath total;
    // The unit is set up anew whenever the operation or a format changes, round the loop too.
    using Setting = std::tuple<Op, DataFormat, Spread, bool>;
    absl::InlinedVector<Setting, 8> settings;
    for (const Body::Step& step : body.steps) {
      if (step.kind == Body::Step::Kind::kRoutine || step.kind == Body::Step::Kind::kFunction) {
        total.math += step.kind == Body::Step::Kind::kRoutine
                          ? RoutineCycles(device_, step.routine)
                          : FunctionCycles(device_, step.function);
        continue;
      }
      const bool is_copy = step.kind == Body::Step::Kind::kCopy;
      const Body::Copy& last = is_copy ? step.copy : step.second;
      const DataFormat format = placed_.FormatOf(placed_.nest.values[last.value]);
      const UnpackAndMath own =
          is_copy ? CopyTileCycles(device_, format, last.spread, last.transpose)
                  : ElementwiseCycles(device_, step.op,
                                      placed_.FormatOf(placed_.nest.values[step.copy.value]),
                                      format, Fidelity::kHiFi4);
      total = {total.unpack + own.unpack, total.math + own.math};
      settings.emplace_back(is_copy ? Op::kCopyTile : step.op, format, last.spread, last.transpose);
    }
    for (size_t i = 0; i < settings.size(); ++i) {
      const double change =
          settings[i] != settings[(i + 1) % settings.size()] ? ReconfigureCycles(device_) : 0;
      total = {total.unpack + change, total.math + change};
    }
    const double busy = std::max(total.unpack, total.math);
    if (packed == nullptr) return busy / tiles;
    const double pack = PackCycles(device_, *packed, false) * tiles;
    return ((placed_.nest.full_sync ? busy + pack : std::max(busy, pack)) +
            DstHandoverCycles(device_)) /
           tiles;
  };
  const double single = cycles(formula.interior);
  TileCycles result{single, formula.pair ? cycles(*formula.pair, 2) : single, formula.paired_along};
  if (!formula.at_edge) return result;
  int64_t longest = 1;
  for (const int v : Members(loops & placed_.nest.graph.tiled()))
    longest = std::max(longest, placed_.nest.graph.variables[v].steps());
  const Graph& graph = placed_.nest.graph;
  const bool is_masked = std::ranges::any_of(formula.at_edge->edges,
                                             [&](NodeId edge) { return graph[edge].bound == 0; });
  const double share_at_edge =
      std::max(1 / static_cast<double>(longest), is_masked && !graph.carry_mask ? 0.55 : 0);
  for (double* average : {&result.single, &result.paired})
    *average += (cycles(*formula.at_edge) - *average) * share_at_edge;
  return result;
}

double Estimator::TileCycles::In(const Schedule& schedule, int stage) const {
  if (paired_along < 0) return single;
  const int64_t block = schedule.Block(stage, paired_along);
  return paired + (single - paired) * static_cast<double>(block % 2) / static_cast<double>(block);
}

bool Estimator::Transfer::StaysAtHome(const Schedule& schedule) const {
  if (home_loop < 0) return false;
  const Plan& plan = schedule.plan();
  if (plan.members() > 1) {
    return plan.split == home_loop && schedule.split_share() == steps_at_home &&
           (plan.members_y == 1 || plan.members_x == schedule.placed().resources.grid_x) &&
           schedule.groups() == 1;
  }
  const VarList& loops = schedule.unit_loops();
  const auto* slowest = std::ranges::find_if(loops, [&](int v) { return schedule.Passes(v) > 1; });
  return slowest != loops.end() && *slowest == home_loop &&
         schedule.units_per_group() * schedule.Range(home_loop) * schedule.Passes(home_loop) ==
             steps_at_home * schedule.units();
}

Estimator::Transfer Estimator::TransferOf(const Access& access, const TileAccess& how,
                                          bool is_store) const {
  const Placement& placement = placed_.resources.tensors[access.tensor];
  const int64_t page_bytes = TileBytes(placement.format);
  const double each =
      IssueCycles(device_, is_store ? Direction::kWrite : Direction::kRead, page_bytes);
  Transfer transfer{how.transfers * each, how.share_of_page * static_cast<double>(page_bytes),
                    placement.in_l1};
  switch (how.mode) {
    case Mode::kPages:
      transfer.issue += kCyclesPerPageAddress;
      break;
    case Mode::kHalfPages:
      transfer.issue +=
          how.transfers * (kCyclesPerPageAddress + (IsBlockFloat(placement.format) ? each : 0));
      break;
    case Mode::kFaceRows:
      transfer.issue += how.row_runs * (kCyclesPerPageAddress +
                                        kCyclesPerRowRun * (how.rows_vary_by_column ? 1 : 0.3));
      break;
    case Mode::kElements:
      transfer.issue +=
          how.transfers * kCyclesPerElementRun +
          CopyElementsCycles(device_, static_cast<int64_t>(how.copied_elements),
                             page_bytes / kTileElements) +
          (is_store ? 0 : std::ceil(how.row_runs / kBounceRows) * DramLatencyCycles(device_));
  }
  if (!placement.in_l1) return transfer;
  const Graph& graph = placed_.nest.graph;
  const Storage storage(graph.tensors[access.tensor]);
  const int64_t pages = storage.PagesPerCore(placed_.resources.cores());
  transfer.pages_together = static_cast<double>(pages);
  if (how.mode == Mode::kPages && how.row >= 0 && pages % storage.pages_across() == 0 &&
      storage.Locate(access.index, access.word).row.AsVariable() == how.row) {
    transfer.home_loop = how.row;
    transfer.steps_at_home = pages / storage.pages_across();
  }
  return transfer;
}

double Estimator::ProductCycles(const Schedule& schedule, int s) const {
  const Nest& nest = placed_.nest;
  const Stage& stage = nest.stages[s];
  const auto [rows, columns] = schedule.SubBlock(s);
  const auto area = static_cast<double>(rows * columns);
  double per_step = 0;
  for (const Stage::Product& product : stage.products) {
    const UnpackAndMath block = MatmulBlockCycles(device_, placed_.FormatOf(nest.values[product.a]),
                                                  placed_.FormatOf(nest.values[product.b]),
                                                  placed_.resources.fidelity, rows, columns);
    per_step += std::max(block.unpack, block.math) / area;
  }
  const double passes = Blocks(schedule, s, stage.order.size(), stage.reduced);
  const double math = per_step * Tiles(schedule, stage.reduced) / passes;
  const double pack = PackCycles(device_, nest.values[stage.results[0]].format, passes > 1);
  const double per_pass =
      (nest.full_sync ? math + pack : std::max(math, pack)) + DstHandoverCycles(device_) / area;
  double cycles = Tiles(schedule, stage.parallel) * passes * per_pass;
  for (size_t i = 0; i < stage.prologues.size(); ++i) {
    const VarSet loops = nest.values[stage.prologues[i].value].loops;
    cycles += (stages_[s].prologues[i].In(schedule, s) * Tiles(schedule, loops) +
               3 * kCyclesPerBlock * Blocks(schedule, s, stage.order.size(), loops)) *
              Blocks(schedule, s, stage.order.size(), ~loops);
  }
  return cycles;
}

void Estimator::AddWrites(const Schedule& schedule, int s, Step& step) const {
  const Stage& stage = placed_.nest.stages[s];
  const Transfer& tile = stages_[s].store;
  const double blocks = Blocks(schedule, s, stage.order.size());
  Load load;
  load.writer =
      Tiles(schedule, stage.loops()) *
          std::max(tile.issue, tile.bytes / LinkBytesPerCycle(device_, Direction::kWrite)) +
      blocks * 2 * kCyclesPerBlock;
  const int copies = schedule.is_team() && !Has(stage.loops(), schedule.plan().split)
                         ? schedule.plan().members()
                         : 1;
  if (!tile.StaysAtHome(schedule)) {
    AddTraffic(schedule, Tiles(schedule, stage.loops(), true) * tile.bytes,
               BusyCores(schedule) / copies, tile.in_l1, Direction::kWrite, load,
               placed_.resources.cores());
  }
  step.AddBlocks(load * (1 / blocks), blocks, schedule.plan().depth > 1);
}

Estimator::Step Estimator::RunOf(const Schedule& schedule, int s) const {
  const Stage& stage = placed_.nest.stages[s];
  Step step;
  step.load.compute = kCyclesPerBlock * (2 + Blocks(schedule, s, stage.order.size())) +
                      (stage.kind == Stage::Kind::kContract
                           ? ProductCycles(schedule, s)
                           : Tiles(schedule, stage.loops()) * stages_[s].formula.In(schedule, s) +
                                 Tiles(schedule, stage.parallel) * stages_[s].finish);
  if (schedule.Combines(stage)) {
    const double bytes =
        Tiles(schedule, stage.parallel) * static_cast<double>(TileBytes(DataFormat::kF32));
    const double round =
        2 * CoreLatencyCycles(device_) +
        bytes / (LinkBytesPerCycle(device_, Direction::kWrite) * kCrowdedLinkShare) +
        400 * Tiles(schedule, stage.parallel);
    step.load.compute += round * schedule.team_rounds() * static_cast<double>(stage.results.size());
  }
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
  if (stage.store >= 0) AddWrites(schedule, s, step);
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
  return estimate;
}

}  // namespace tilewright::tensix
