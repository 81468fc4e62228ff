#ifndef TILEWRIGHT_BACKENDS_TENSIX_PLAN_SCHEDULE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PLAN_SCHEDULE_H_

#include <array>
#include <cstdint>
#include <set>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "backends/tensix/plan/page_map.h"
#include "backends/tensix/plan/plan.h"

namespace tilewright::tensix {

// The loops that every core runs, from the outside in.
enum class Level : uint8_t { kKernel, kUnit, kSplitBlock, kCarriedBlock };

// A circular buffer.
struct Buffer {
  enum class Role : uint8_t {
    kWhole,     // All that a value has in one pass of its level.
    kStreamed,  // One block of a value, for one stage.
    kOutput,    // One block of a stage's store.
    kShard,     // This core's part of an input's or a store's tensor, where it lives.
    kOutgoing,  // A partial result on its way to another member, and one that has arrived.
    kIncoming,
    kReaderScratch,
    kWriterScratch,
  };

  // That it takes beside the tensors.
  int64_t bytes() const { return role == Role::kShard ? 0 : tiles * depth * TileBytes(format); }

  Role role = Role::kWhole;
  int value = -1;
  int stage = -1;
  DataFormat format = DataFormat::kU8;
  int64_t tiles = 1;  // In one block.
  int64_t depth = 1;
  Multicast multicast = Multicast::kNone;
  bool is_halved = false;  // Between the reader and the writer.
};

// Sizes in a data-movement program's scratch area.
inline constexpr int64_t kLookupScratchBytes = 1024;
inline constexpr int64_t kFillScratchBytes =
    kFaceElements * 4 + kL1Granule;  // A face, at any alignment.
inline constexpr int64_t kBounceBytesPerElement = 64;
inline constexpr int64_t kBounceBytes = kBounceRows * kTileSide * kBounceBytesPerElement;

// The numbers of a kernel's semaphores, for those that it has. A multicast has two: one counts the
// receivers that are ready, and the next says that the block, or so many slices, have come.
struct Semaphores {
  int in_group = 0;
  int across_groups = 0;
  int halves = 0;         // Counts the blocks that have room, and the next the writer's halves.
  int units_written = 0;  // Of a scatter.
  int first_round = 0;    // And one for each further round of an all-reduce.
  int count = 0;
};

// Something of which a core has too little for a plan.
struct Shortage {
  std::string ToString() const;

  absl::string_view what;
  int64_t needed = 0;
  int64_t available = 0;
};

// A core's place in a plan.
struct Seat {
  int group = 0;
  int member = 0;
};

// What does not depend on the plan: a nest, and how its tensors are reached where they lie. Of
// their distributions it keeps only the memory.
struct PlacedNest {
  PlacedNest(const Nest& placed, const Resources& available);

  const Placement& PlacementOf(const Value& input) const;
  const Placement& PlacementOf(const Stage& store) const;
  DataFormat FormatOf(const Value& value) const;
  // Of a buffer that holds an input or a store.
  int TensorOf(const Buffer& buffer) const;
  const TileAccess& AccessOf(const Buffer& buffer) const {
    return buffer.value >= 0 ? accesses[buffer.value] : nest.stages[buffer.stage].output()->access;
  }
  const PageMap& MapOf(const Buffer& buffer) const {
    return buffer.value >= 0 ? input_maps[buffer.value] : store_maps[buffer.stage];
  }

  const Nest& nest;
  const Resources& resources;
  std::vector<TileAccess> accesses;  // By value.
  std::vector<VarSet> cleared;       // By value.
  // By value and by stage. Those of tensors that are interleaved in DRAM are empty.
  std::vector<PageMap> input_maps;
  std::vector<PageMap> store_maps;
  VarSet inner = 0;          // The loops that are neither shared nor carried.
  VarSet product_loops = 0;  // Of those, the ones that some product has.
  VarSet one_core = 0;
  bool has_epilogue = false;
  uint64_t piecemeal_inputs = 0;  // By value: those that the writer could help to fetch.
  bool is_serial = false;
  uint64_t must_promote = 0;  // What a scatter reads back, before it writes any of it.
  std::set<std::pair<uint32_t, DataFormat>> fills;  // The constants that the reader pads with.
  int64_t reader_scratch_bytes = 0;
  int64_t writer_scratch_bytes = 0;
};

// What follows from a plan: trip counts, block sizes and buffers. The estimate and the emitted
// kernel both read it, so they cannot disagree on them.
class Schedule {
 public:
  Schedule(const PlacedNest& placed, const Plan& plan);

  const PlacedNest& placed() const { return placed_; }
  const Nest& nest() const { return placed_.nest; }
  const Plan& plan() const { return plan_; }
  const Graph& graph() const { return placed_.nest.graph; }
  int64_t Steps(int v) const { return graph().variables[v].steps(); }

  // The members hold parts of a reduction.
  bool splits_reduction() const { return plan_.members() > 1 && !Has(nest().shared, plan_.split); }
  int all_reduce_rounds() const {
    return splits_reduction() ? std::countr_zero(static_cast<unsigned>(plan_.members())) : 0;
  }
  // Where a reduction is split, every member computes the whole of a stage that lacks the split
  // loop.
  bool Duplicates(const Stage& stage) const {
    return splits_reduction() && !Has(stage.loops(), plan_.split);
  }
  // If such a stage writes a tensor, only the first member of each group, its leader, runs it.
  bool IsForLeaders(const Stage& stage) const {
    return stage.output() != nullptr && Duplicates(stage);
  }
  bool Combines(const Stage& stage) const {
    return splits_reduction() && Has(stage.settles, plan_.split);
  }

  const VarList& unit_loops() const { return unit_loops_; }  // The slowest first.
  bool VariesByUnit(VarSet loops) const { return (loops & varying_by_unit_) != 0; }
  int64_t units() const { return units_; }
  int64_t units_per_group() const { return units_per_group_; }
  int groups() const { return groups_; }
  int cores() const { return groups_ * plan_.members(); }
  // Under a mask later units have more work, so they are dealt one at a time.
  bool deals_in_turn() const { return graph().carried.skips_blocks(); }
  int64_t split_share() const { return split_share_; }

  Core CoreAt(Seat seat) const {
    return plan_.CoresOn(placed_.resources).CoreAt(seat.group * plan_.members() + seat.member);
  }
  // Nothing unless each core's work is one box of the loops' steps.
  const std::optional<Cuts>& cuts() const { return cuts_; }
  // The distribution in which each core holds just what it reaches by `map`, if there is one.
  std::optional<Distribution> DistributionFor(const PageMap& map) const;

  // The most steps of `v` that a stage sees in one pass, and the passes that cover a core's part.
  int64_t Range(int v) const { return ranges_[v]; }
  int64_t Passes(int v) const { return v < 0 ? 1 : passes_[v]; }
  Level LevelOf(VarSet loops) const;
  Level LevelOf(const Stage& stage) const;
  Level LevelOfValue(int value) const { return value_levels_[value]; }
  // How often one core runs a level's body.
  int64_t Executions(Level level) const;

  // The steps of `v` in one block of a stage.
  int64_t Block(int stage, int v) const { return blocks_[stage * ranges_.size() + v]; }
  // How many of a stage's block loops enclose the point where a streamed value arrives.
  size_t DepthOf(int stage, VarSet loops) const;

  using Buffers = absl::InlinedVector<Buffer, 32>;
  const Buffers& buffers() const { return buffers_; }
  bool Uses(Multicast kind) const;
  // The cores that share a multicast, or 1.
  int Sharers(Multicast kind) const {
    return kind == Multicast::kInGroup ? plan_.members() : kind == Multicast::kNone ? 1 : groups_;
  }
  bool AllSend(Multicast kind) const { return all_send_[static_cast<size_t>(kind)]; }
  bool IsForWriter(Multicast kind) const {
    return kind != Multicast::kNone && kind == plan_.writer_multicast && placed_.must_promote == 0;
  }
  bool writer_multicasts() const {
    return IsForWriter(plan_.writer_multicast) && Uses(plan_.writer_multicast);
  }
  bool writer_helps() const { return writer_helps_; }
  bool writer_fetches() const { return writer_multicasts() || writer_helps_; }
  // Where all send or the writer helps, each takes so many tiles of a block, which are whole steps
  // of that loop.
  struct Slice {
    int loop = kNoVariable;
    int64_t tiles = 0;
  };
  Slice SliceOf(const Buffer& buffer) const;
  // The tiles across each of its strips, or 0 if it holds tiles.
  int64_t StripTiles(const Buffer& buffer) const;
  // The buffer through which a stage sees a value.
  int BufferOf(int stage, int value) const;
  // The one through which a stage writes its store.
  int OutputOf(int stage) const;
  int Find(Buffer::Role role, int value = -1, int stage = -1) const;
  // The steps of `v` in one block of a buffer.
  int64_t Extent(const Buffer& buffer, int v) const;
  // How far apart, in a buffer, the tiles are for consecutive steps of `v`.
  int64_t Stride(const Buffer& buffer, int v) const;
  // The tiles in a buffer, as a share of those that its overlapping windows see.
  double ShareRead(const Buffer& buffer) const;
  int64_t l1_bytes() const;
  Semaphores semaphores() const;
  std::optional<Shortage> FindShortage() const;

  // Whether a product takes its sum in several blocks.
  bool CutsSum(int stage) const;
  // The stage that finds the product's sums in DST, if one does.
  std::optional<int> EpilogueInDst(int stage) const;
  // The rows and columns of tiles that a pair of that stage has multiplied at once.
  std::pair<int64_t, int64_t> SubBlockOfPair(int stage) const;
  // The rows and columns of tiles that one pass of the matrix unit leaves in DST.
  std::pair<int64_t, int64_t> SubBlock(int stage) const;

 private:
  bool ColumnsAdjoin(int stage) const;
  void DealUnits();
  void CutBlocks(int stage);
  void AddBuffers(int stage);
  void HalveInputs();
  int64_t BlocksInAPass(int stage) const;
  std::optional<Cuts> FindCuts() const;
  // Adds the buffer as its tensor's shard, if each core already holds what it reaches.
  bool AddAsShard(Buffer buffer);
  Buffer OutputBuffer(int stage, int64_t runs) const;
  int64_t MostArguments() const;
  int64_t TilesAlong(const Buffer& buffer, int v) const;
  void Add(Buffer buffer, VarSet loops);
  Multicast MulticastOf(const Value& value) const;
  bool MayAllSend(Multicast kind) const;

  const PlacedNest& placed_;
  const Plan& plan_;
  VarList unit_loops_;
  VarSet varying_by_unit_ = 0;
  int64_t units_ = 1;
  int64_t units_per_group_ = 1;
  int groups_ = 1;
  int64_t split_share_ = 1;
  std::optional<Cuts> cuts_;
  absl::InlinedVector<int64_t, 16> ranges_;
  absl::InlinedVector<int64_t, 16> passes_;
  absl::InlinedVector<int64_t, 160> blocks_;
  absl::InlinedVector<Level, 64> value_levels_;
  uint64_t whole_values_ = 0;  // Those that already have their buffer.
  Buffers buffers_;
  std::array<bool, 3> all_send_ = {};  // By Multicast.
  bool writer_helps_ = false;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PLAN_SCHEDULE_H_
