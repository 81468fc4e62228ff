#include "backends/tensix/plan/schedule.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/str_cat.h"
#include "backends/tensix/nest/storage.h"

namespace tilewright::tensix {
namespace {

using Role = Buffer::Role;
using Mode = TileAccess::Mode;
using Source = Value::Source;

// Each core that sends tells every other one so, which takes too long in a larger set.
constexpr int kMostSenders = 16;

// The loops along which the tensor's own padding is not already the zeros that a product needs.
VarSet ClearedLoops(const Graph& graph, const Value& value, const Placement& placement) {
  if (!placement.zero_padded || value.access.mode != Mode::kPages) return value.cleared;
  const Storage storage(graph.tensors[graph.access(value.node).tensor]);
  VarSet cleared = value.cleared;
  for (const auto& [v, size] :
       {std::pair(value.row, storage.rows()), {value.column, storage.columns()}}) {
    if (v >= 0 && graph.variables[v].size == size && !graph.variables[v].dynamic)
      cleared &= ~Only(v);
  }
  return cleared;
}

// The exponent of a block float's row is a single byte.
bool Bounces(const TileAccess& how, const Placement& placement) {
  return how.mode == Mode::kElements ||
         (how.mode == Mode::kFaceRows && IsBlockFloat(placement.format));
}

PageMap MapIfNeeded(const Graph& graph, const Access& access, const TileAccess& how,
                    const Placement& placement) {
  return placement.in_l1() || placement.distribution.shards ? PageMap::Of(graph, access, how)
                                                            : PageMap();
}

}  // namespace

std::string Shortage::ToString() const {
  return absl::StrCat("it needs ", needed, " ", what, " on each core, and ", available,
                      available == 1 ? " is free" : " are free");
}

PlacedNest::PlacedNest(const Nest& placed, const Resources& available)
    : nest(placed),
      resources(available),
      accesses(nest.values.size()),
      cleared(nest.values.size()),
      input_maps(nest.values.size()) {
  const Graph& graph = nest.graph;
  bool reader_bounces = false;
  bool writer_bounces = false;
  for (size_t i = 0; i < nest.values.size(); ++i) {
    const Value& value = nest.values[i];
    if (value.source != Source::kInput) continue;
    const Access& access = graph.access(value.node);
    const Placement& placement = PlacementOf(value);
    const int64_t alignment =
        placement.in_l1() ? resources.device->l1_alignment : resources.device->dram_read_alignment;
    const int64_t row_bytes =
        std::max<int64_t>(TileBytes(placement.format) / kTileElements, 1) * kFaceSide;
    // A face row below the alignment can be read only in runs of rows that keep that alignment.
    const bool misaligned = value.access.mode == Mode::kFaceRows && row_bytes < alignment &&
                            (alignment > row_bytes * kFaceSide ||
                             !KeepsRowsTogether(graph, access, value.row, alignment / row_bytes));
    accesses[i] = misaligned && !IsBlockFloat(placement.format) ? ThroughBounceArea(value.access)
                                                                : value.access;
    cleared[i] = ClearedLoops(graph, value, placement);
    input_maps[i] = MapIfNeeded(graph, access, accesses[i], placement);
    reader_bounces |= Bounces(accesses[i], placement);
    if (accesses[i].mode > Mode::kHalfPages && value.row >= 0 && cleared[i] == 0)
      piecemeal_inputs |= Only(static_cast<int>(i));
    if (access.fill) fills.emplace(*access.fill, placement.format);
    if (cleared[i] != 0) fills.emplace(0, placement.format);
    if (std::ranges::count(graph.stores, access.tensor,
                           [](const Store& s) { return s.access.tensor; }) > 0) {
      must_promote |= uint64_t{1} << i;
    }
  }
  for (const Stage& stage : nest.stages) {
    inner |= stage.loops();
    if (const ContractionWork* contraction = stage.contraction()) {
      product_loops |= stage.loops();
      has_epilogue |= contraction->epilogue.has_value();
    }
    PageMap& map = store_maps.emplace_back();
    if (const Output* output = stage.output()) {
      map = MapIfNeeded(graph, graph.stores[output->store].access, output->access,
                        PlacementOf(stage));
      writer_bounces |= Bounces(output->access, PlacementOf(stage));
    }
  }
  inner &= ~nest.shared & ~Only(graph.carried.variable);
  product_loops &= inner;
  for (const int v : Members(nest.shared)) {
    one_core |= graph.variables[v].one_core ? Only(v) : 0;
    is_serial |= graph.variables[v].serial;
  }
  const int64_t lookups = std::ssize(graph.lookups) * kLookupScratchBytes;
  reader_scratch_bytes =
      lookups + std::ssize(fills) * kFillScratchBytes + (reader_bounces ? kBounceBytes : 0);
  writer_scratch_bytes = lookups + (writer_bounces ? kBounceBytes : 0);
}

const Placement& PlacedNest::PlacementOf(const Value& input) const {
  return resources.tensors[nest.graph.access(input.node).tensor];
}

const Placement& PlacedNest::PlacementOf(const Stage& store) const {
  return resources.tensors[nest.graph.stores[store.output()->store].access.tensor];
}

DataFormat PlacedNest::FormatOf(const Value& value) const {
  return value.source == Source::kInput ? PlacementOf(value).format : value.format;
}

int PlacedNest::TensorOf(const Buffer& buffer) const {
  if (buffer.value >= 0) return nest.graph.access(nest.values[buffer.value].node).tensor;
  return nest.graph.stores[nest.stages[buffer.stage].output()->store].access.tensor;
}

Schedule::Schedule(const PlacedNest& placed, const Plan& plan) : placed_(placed), plan_(plan) {
  if (plan.split >= 0) split_share_ = plan.OwnSteps(graph(), plan.split);
  for (int v = 0; v < std::ssize(graph().variables); ++v) {
    const int64_t own = v == plan.split ? split_share_ : Steps(v);
    ranges_.push_back(
        std::max<int64_t>(Has(placed.inner, v) ? own : std::min(own, plan.blocks[v]), 1));
    passes_.push_back(own > ranges_[v] ? CeilDivide(own, ranges_[v]) : 1);
  }
  DealUnits();
  cuts_ = FindCuts();
  for (const Value& value : nest().values) value_levels_.push_back(LevelOf(value.loops));
  blocks_.resize(nest().stages.size() * ranges_.size(), 1);
  for (int s = 0; s < std::ssize(nest().stages); ++s) {
    CutBlocks(s);
    AddBuffers(s);
  }
  all_send_ = {false, plan.all_send_in_group && MayAllSend(Multicast::kInGroup),
               plan.all_send_across_groups && MayAllSend(Multicast::kAcrossGroups)};
  if (plan.writer_helps) HalveInputs();
  const int64_t for_writer =
      placed.writer_scratch_bytes +
      (placed.reader_scratch_bytes > 0 && writer_fetches() ? placed.reader_scratch_bytes : 0);
  for (const auto& [role, bytes] : {std::pair(Role::kReaderScratch, placed.reader_scratch_bytes),
                                    {Role::kWriterScratch, for_writer}}) {
    if (bytes > 0) buffers_.push_back({.role = role, .tiles = CeilDivide(bytes, kTileElements)});
  }
}

// The writer then fetches for the next unit before it writes this one's results. So those must all
// find room, and no other core may be waiting for it meanwhile.
void Schedule::HalveInputs() {
  if (plan_.depth < 2 || Passes(plan_.split) > 1 || splits_reduction() || writer_multicasts() ||
      placed_.is_serial || placed_.must_promote != 0)
    return;
  for (Buffer& buffer : buffers_) {
    buffer.is_halved = buffer.role == Role::kWhole && buffer.multicast == Multicast::kNone &&
                       Has(placed_.piecemeal_inputs, buffer.value) &&
                       value_levels_[buffer.value] <= Level::kUnit;
    buffer.is_halved = buffer.is_halved && SliceOf(buffer).tiles < buffer.tiles;
    writer_helps_ |= buffer.is_halved;
  }
  for (Buffer& buffer : buffers_) {
    if (writer_helps_ && units_per_group_ > 1 && buffer.role == Role::kOutput)
      buffer.depth = std::max(buffer.depth, BlocksInAPass(buffer.stage));
  }
}

int64_t Schedule::BlocksInAPass(int stage) const {
  int64_t blocks = 1;
  for (const int v : nest().stages[stage].order) blocks *= CeilDivide(Range(v), Block(stage, v));
  return blocks;
}

void Schedule::DealUnits() {
  unit_loops_ = Members(nest().shared & ~Only(plan_.split));
  if (deals_in_turn()) {
    std::ranges::stable_partition(unit_loops_,
                                  [&](int v) { return graph().carried.SkippingDependsOn(v); });
  }
  for (const int v : unit_loops_) {
    units_ *= Passes(v);
    if (Passes(v) > 1) varying_by_unit_ |= Only(v);
  }
  const int most = VariesByUnit(placed_.one_core) ? 1 : plan_.most_groups;
  units_per_group_ = CeilDivide(units_, most);
  groups_ = static_cast<int>(deals_in_turn() ? std::min<int64_t>(most, units_)
                                             : CeilDivide(units_, units_per_group_));
}

std::optional<Cuts> Schedule::FindCuts() const {
  if (deals_in_turn() && groups_ > 1) return std::nullopt;
  Cuts cuts;
  if (plan_.members() > 1) cuts.push_back({plan_.split, split_share_, 1});
  int64_t weight = plan_.members();
  int64_t own_units = units_per_group_;
  int64_t units = units_;
  for (const int v : std::views::reverse(unit_loops_)) {
    const int64_t passes = Passes(v);
    units /= passes;
    if (own_units % passes == 0) {
      own_units /= passes;
      continue;
    }
    // Only the slowest loop may be cut unevenly.
    if (units > 1 && passes % own_units != 0) return std::nullopt;
    cuts.push_back({v, own_units * Range(v), weight});
    weight *= CeilDivide(passes, std::exchange(own_units, 1));
  }
  return cuts;
}

std::optional<Distribution> Schedule::DistributionFor(const PageMap& map) const {
  const std::optional<Shards> shards = cuts_ ? ShardsFor(graph(), map, *cuts_) : std::nullopt;
  if (!shards) return std::nullopt;
  return Distribution::Sharded(map.pages, MemoryKind::kL1, *shards,
                               plan_.CoresOn(placed_.resources));
}

Level Schedule::LevelOf(VarSet loops) const {
  if (Has(loops, graph().carried.variable)) return Level::kCarriedBlock;
  if (Has(loops, plan_.split) && Passes(plan_.split) > 1) return Level::kSplitBlock;
  return VariesByUnit(loops) ? Level::kUnit : Level::kKernel;
}

Level Schedule::LevelOf(const Stage& stage) const {
  switch (stage.phase) {
    case Stage::Phase::kOutside:
      return LevelOf(stage.loops());
    case Stage::Phase::kInside:
    case Stage::Phase::kUpdate:
      return Level::kCarriedBlock;
    default:
      return Level::kSplitBlock;
  }
}

int64_t Schedule::Executions(Level level) const {
  return (level >= Level::kUnit ? units_per_group_ : 1) *
         (level >= Level::kSplitBlock ? Passes(plan_.split) : 1) *
         (level >= Level::kCarriedBlock ? Passes(graph().carried.variable) : 1);
}

void Schedule::CutBlocks(int s) {
  const Stage& stage = nest().stages[s];
  int64_t* blocks = blocks_.data() + s * ranges_.size();
  if (stage.contraction() != nullptr) {
    const VarSet whole = stage.contraction()->is_rounded ? stage.reduced : 0;
    for (const int v : stage.order)
      blocks[v] = Has(whole, v) ? ranges_[v] : std::min(ranges_[v], plan_.blocks[v]);
    return;
  }
  // Tiles are computed in pairs, so that loop gets its two steps first.
  const int paired = stage.tile_code()->paired_along;
  const int64_t pair = paired < 0 ? 1 : std::min<int64_t>({2, ranges_[paired], plan_.stream_tiles});
  int64_t budget = plan_.stream_tiles / pair;
  for (const int v : std::views::reverse(stage.order)) {
    if (v == paired) budget *= pair;
    blocks[v] =
        budget >= ranges_[v] ? ranges_[v] : CeilDivide(ranges_[v], CeilDivide(ranges_[v], budget));
    if (v == paired && blocks[v] < std::min(budget, ranges_[v])) blocks[v] += blocks[v] % 2;
    // An outer loop gets more only once the inner ones are whole, as a sum in DST requires.
    budget = blocks[v] == ranges_[v] ? budget / blocks[v] : 1;
  }
}

size_t Schedule::DepthOf(int stage, VarSet loops) const {
  const VarList& order = nest().stages[stage].order;
  size_t depth = order.size();
  auto is_cut = [&](int v) { return Has(loops, v) && Block(stage, v) < Range(v); };
  while (depth > 0 && !is_cut(order[depth - 1])) --depth;
  return depth;
}

Multicast Schedule::MulticastOf(const Value& value) const {
  if (!value.feeds_product) return Multicast::kNone;
  if (plan_.multicast_in_group && plan_.members() > 1 && !Has(value.loops, plan_.split))
    return Multicast::kInGroup;
  if (plan_.multicast_across_groups && groups_ > 1 && !VariesByUnit(value.loops))
    return Multicast::kAcrossGroups;
  return Multicast::kNone;
}

// Edges are cleared by the one core that has read them all.
bool Schedule::MayAllSend(Multicast kind) const {
  return Sharers(kind) <= kMostSenders && std::ranges::none_of(buffers_, [&](const Buffer& buffer) {
           return buffer.multicast == kind && placed_.cleared[buffer.value] != 0;
         });
}

Schedule::Slice Schedule::SliceOf(const Buffer& buffer) const {
  const Value& value = nest().values[buffer.value];
  const TileAccess& how = placed_.accesses[buffer.value];
  const bool moves_tiles = how.mode == Mode::kPages || how.mode == Mode::kHalfPages;
  int loop = kNoVariable;
  for (const int v : value.order) {
    // The tiles across share one loop over their rows.
    if (v == how.column && !moves_tiles) break;
    if (std::ranges::count(value.slides, v, &Slide::along) == 0) loop = v;
  }
  const int64_t step = loop < 0 ? buffer.tiles : Stride(buffer, loop);
  return {loop,
          CeilDivide(buffer.tiles / step, buffer.is_halved ? 2 : Sharers(buffer.multicast)) * step};
}

int64_t Schedule::StripTiles(const Buffer& buffer) const {
  const bool is_moved =
      buffer.role == Role::kOutput || (buffer.role <= Role::kStreamed && buffer.value >= 0);
  if (!is_moved || placed_.AccessOf(buffer).mode != Mode::kStrips) return 0;
  return TilesAlong(buffer, placed_.AccessOf(buffer).column);
}

int64_t Schedule::Extent(const Buffer& buffer, int v) const {
  return buffer.stage >= 0 ? Block(buffer.stage, v) : Range(v);
}

// A slide's tiles all count along its taps.
int64_t Schedule::TilesAlong(const Buffer& buffer, int v) const {
  if (buffer.value < 0) return Extent(buffer, v);
  if (const TileAccess& how = placed_.accesses[buffer.value];
      how.row_pitch > 0 && v == how.column && Extent(buffer, v) == Steps(v))
    return how.row_pitch;
  for (const Slide& slide : nest().values[buffer.value].slides) {
    if (v == slide.along) return 1;
    if (v == slide.taps) return slide.Extent(Extent(buffer, slide.along), Extent(buffer, v));
  }
  return Extent(buffer, v);
}

double Schedule::ShareRead(const Buffer& buffer) const {
  double share = 1;
  for (const Slide& slide : nest().values[buffer.value].slides) {
    share *= static_cast<double>(TilesAlong(buffer, slide.taps)) /
             static_cast<double>(Extent(buffer, slide.along) * Extent(buffer, slide.taps));
  }
  return share;
}

void Schedule::Add(Buffer buffer, VarSet loops) {
  // A 16-bit DST could not take an f32 back.
  if (!plan_.wide_dst && buffer.format == DataFormat::kF32 && buffer.value >= 0 &&
      nest().values[buffer.value].source != Source::kInput)
    buffer.format = DataFormat::kBf16;
  for (; loops != 0; loops &= loops - 1)
    buffer.tiles *= TilesAlong(buffer, std::countr_zero(loops));
  if (buffer.role == Role::kWhole) whole_values_ |= Only(buffer.value);
  buffers_.push_back(buffer);
}

bool Schedule::AddAsShard(Buffer buffer) {
  const Placement& placement = placed_.resources.tensors[placed_.TensorOf(buffer)];
  if (!placement.in_l1() || !placement.distribution.shards ||
      DistributionFor(placed_.MapOf(buffer)) != placement.distribution)
    return false;
  buffer.role = Role::kShard;
  buffer.format = placement.format;
  buffer.tiles = placement.distribution.slots();
  whole_values_ |= Only(buffer.value);
  buffers_.push_back(buffer);
  return true;
}

void Schedule::AddBuffers(int s) {
  const Stage& stage = nest().stages[s];
  const Level level = LevelOf(stage);
  const int64_t runs = Executions(level);

  for (const int read : stage.reads) {
    const Value& value = nest().values[read];
    if (value.source != Source::kInput || Has(whole_values_, read)) continue;
    // The reader has work to do on what it clears, or lays out anew for the matrix unit.
    const bool is_usable_as_it_lies =
        placed_.cleared[read] == 0 && !Has(placed_.must_promote, read) &&
        (!value.feeds_product || value.column < 0 || value.order.back() == value.column);
    if (is_usable_as_it_lies && AddAsShard({.value = read})) continue;
    Buffer buffer{
        .value = read, .format = placed_.FormatOf(value), .multicast = MulticastOf(value)};
    if ((plan_.promoted >> read & 1) != 0) {
      buffer.depth = Executions(value_levels_[read]) > 1 ? plan_.depth : 1;
    } else {
      buffer.role = Role::kStreamed;
      buffer.stage = s;
      buffer.depth = runs > 1 || DepthOf(s, value.loops) > 0 ? plan_.depth : 1;
      if (stage.contraction() == nullptr) buffer.multicast = Multicast::kNone;
    }
    Add(buffer, value.loops);
  }
  if (const ContractionWork* contraction = stage.contraction()) {
    for (const ContractionWork::Prologue& prologue : contraction->prologues) {
      const Value& value = nest().values[prologue.value];
      Add({Role::kStreamed, prologue.value, s, value.format}, value.loops);
    }
  }
  for (const int result : stage.results) {
    if (Has(whole_values_, result) || (EpilogueInDst(s) && !CutsSum(s))) continue;
    const Value& value = nest().values[result];
    value_levels_[result] = level;
    // These are replaced while the old value is still being read.
    const bool is_replaced = value.source == Source::kCarry || Combines(stage);
    Add({.value = result, .format = value.format, .depth = is_replaced ? 2 : 1}, value.loops);
    if (!Combines(stage)) continue;
    Add({.role = Role::kOutgoing, .value = result, .format = value.format}, value.loops);
    // A partner can be one exchange ahead, and no more.
    const int64_t in_flight = all_reduce_rounds() * (runs > 1 ? 2 : 1);
    Add({.role = Role::kIncoming, .value = result, .format = value.format, .depth = in_flight},
        value.loops);
  }
  if (stage.output() != nullptr && (placed_.must_promote != 0 || !AddAsShard({.stage = s})))
    Add(OutputBuffer(s, runs), stage.loops());
}

Buffer Schedule::OutputBuffer(int s, int64_t runs) const {
  const Stage& stage = nest().stages[s];
  Buffer output{.role = Role::kOutput,
                .stage = s,
                .format = placed_.PlacementOf(stage).format,
                .depth = runs > 1 || DepthOf(s, stage.loops()) > 0 ? plan_.depth : 1};
  // Room for a whole pass lets the writer drain it behind the next product.
  if (plan_.depth > 1 && placed_.product_loops != 0 && runs > 1)
    output.depth = std::max(output.depth, BlocksInAPass(s));
  return output;
}

bool Schedule::Uses(Multicast kind) const {
  return std::ranges::count(buffers_, kind, &Buffer::multicast) > 0;
}

int Schedule::Find(Role role, int value, int stage) const {
  const auto it = std::ranges::find_if(buffers_, [&](const Buffer& buffer) {
    return buffer.role == role && buffer.value == value && buffer.stage == stage;
  });
  return it == buffers_.end() ? -1 : static_cast<int>(it - buffers_.begin());
}

int Schedule::BufferOf(int stage, int value) const {
  const auto* it = std::ranges::find_if(buffers_, [&](const Buffer& buffer) {
    return buffer.value == value && (buffer.role == Role::kWhole || buffer.role == Role::kShard ||
                                     (buffer.role == Role::kStreamed && buffer.stage == stage));
  });
  return static_cast<int>(it - buffers_.begin());
}

int Schedule::OutputOf(int stage) const {
  return std::max(Find(Role::kOutput, -1, stage), Find(Role::kShard, -1, stage));
}

int64_t Schedule::Stride(const Buffer& buffer, int v) const {
  if (buffer.role == Role::kShard) {
    const auto& slopes = placed_.MapOf(buffer).slopes;
    const auto* slope = std::ranges::find(slopes, v, &PageMap::Slope::loop);
    const Shards& shards = *placed_.resources.tensors[placed_.TensorOf(buffer)].distribution.shards;
    return slope == slopes.end() ? 0
                                 : static_cast<int64_t>(slope->rows) * shards.columns +
                                       static_cast<int64_t>(slope->columns);
  }
  if (buffer.value >= 0) {
    for (const Slide& slide : nest().values[buffer.value].slides) {
      if (v == slide.along) return slide.stride * Stride(buffer, slide.taps);
    }
  }
  const VarList& order =
      buffer.value >= 0 ? nest().values[buffer.value].order : nest().stages[buffer.stage].order;
  int64_t stride = 1;
  for (const int inner : std::views::reverse(order)) {
    if (inner == v) return stride;
    stride *= TilesAlong(buffer, inner);
  }
  return 0;
}

int64_t Schedule::l1_bytes() const {
  int64_t bytes = 0;
  for (const Buffer& buffer : buffers_) bytes += buffer.bytes();
  return bytes;
}

Semaphores Schedule::semaphores() const {
  Semaphores numbers;
  const auto take = [&](int count) { return std::exchange(numbers.count, numbers.count + count); };
  numbers.in_group = take(Uses(Multicast::kInGroup) ? 2 : 0);
  numbers.across_groups = take(Uses(Multicast::kAcrossGroups) ? 2 : 0);
  numbers.halves = take(writer_helps_ ? 2 : 0);
  numbers.units_written = take(placed_.is_serial ? 1 : 0);
  numbers.first_round = take(all_reduce_rounds());
  return numbers;
}

// Of those that emit/ asks for. One on which all cores agree takes no room, so it may be fewer.
int64_t Schedule::MostArguments() const {
  constexpr int64_t kPerMulticast = 7;  // The core's part, the sender, and the rectangle.
  const int64_t pairs = (cores() > 1 && placed_.reader_scratch_bytes > 0 ? 1 : 0) +  // Its x and y.
                        (groups_ > 1 ? 1 : 0) +       // Its group, and that group's units.
                        (plan_.split >= 0 ? 1 : 0) +  // Its share of the split loop.
                        all_reduce_rounds() +         // Its partners.
                        std::ranges::count_if(graph().variables, [](const Variable& v) {
                          return v.dynamic.has_value();  // The size, and the length of a pass.
                        });
  return std::ssize(graph().tensors) + std::ssize(graph().lookups) + 2 * pairs +
         (Uses(Multicast::kInGroup) ? kPerMulticast : 0) +
         (Uses(Multicast::kAcrossGroups) ? kPerMulticast : 0);
}

std::optional<Shortage> Schedule::FindShortage() const {
  const Device& device = *placed_.resources.device;
  int64_t widest_strip = 0;
  for (const Buffer& buffer : buffers_) widest_strip = std::max(widest_strip, StripTiles(buffer));
  for (const Shortage& need :
       {Shortage{"bytes of L1", l1_bytes(), placed_.resources.l1_bytes},
        Shortage{"tiles across a strip", widest_strip, kWidestStrip},
        Shortage{"circular buffers", std::ssize(buffers_), device.max_circular_buffers},
        Shortage{"semaphores", semaphores().count, device.max_semaphores},
        Shortage{"runtime arguments", MostArguments(), device.max_runtime_arguments}}) {
    if (need.needed > need.available) return need;
  }
  return std::nullopt;
}

bool Schedule::CutsSum(int s) const { return DepthOf(s, nest().stages[s].reduced) > 0; }

std::optional<int> Schedule::EpilogueInDst(int s) const {
  const Stage& stage = nest().stages[s];
  if (!plan_.epilogue_in_dst || stage.contraction() == nullptr || splits_reduction() ||
      DepthOf(s, stage.parallel) > 0)
    return std::nullopt;
  return stage.contraction()->epilogue;
}

bool Schedule::ColumnsAdjoin(int s) const {
  const Stage& stage = nest().stages[s];
  return stage.column >= 0 &&
         std::ranges::all_of(stage.contraction()->products,
                             [&](const ContractionWork::Product& product) {
                               return Stride(buffers_[BufferOf(s, product.b)], stage.column) == 1;
                             });
}

std::pair<int64_t, int64_t> Schedule::SubBlockOfPair(int s) const {
  const Stage& stage = nest().stages[s];
  const int along = nest().stages[*stage.contraction()->epilogue].tile_code()->paired_along;
  if (along < 0) return {1, 1};
  return {along == stage.row ? 2 : 1, along == stage.column && ColumnsAdjoin(s) ? 2 : 1};
}

std::pair<int64_t, int64_t> Schedule::SubBlock(int s) const {
  const Stage& stage = nest().stages[s];
  const int64_t slots = nest().dst_slots() * (plan_.wide_dst ? 1 : 2);
  const int64_t height = stage.row < 0 ? 1 : Block(s, stage.row);
  const int64_t width = ColumnsAdjoin(s) ? Block(s, stage.column) : 1;
  std::pair<int64_t, int64_t> best = {1, 1};
  int64_t fewest_unpacks = INT64_MAX;
  for (int64_t rows = 1; rows <= std::min(slots, height); ++rows) {
    const int64_t columns = std::min(slots / rows, width);
    const int64_t unpacks = height * CeilDivide(width, columns) + width * CeilDivide(height, rows);
    if (unpacks < fewest_unpacks)
      std::tie(fewest_unpacks, best) = std::pair(unpacks, std::pair(rows, columns));
  }
  return best;
}

}  // namespace tilewright::tensix
