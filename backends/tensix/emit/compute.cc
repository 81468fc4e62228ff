#include <algorithm>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "backends/tensix/emit/addressing.h"
#include "backends/tensix/emit/programs.h"
#include "backends/tensix/vector/assembler.h"
#include "backends/tensix/vector/library.h"

namespace tilewright::tensix {
namespace {

using Role = Buffer::Role;
using Source = Value::Source;

class Compute final : public LoopEmitter {
 public:
  Compute(const Schedule& schedule, Membership membership, EmittedKernel& emitted)
      : LoopEmitter(schedule, membership, emitted),
        routines_(emitted.kernel.routines),
        tiles_(graph().variables.size()) {}

 private:
  void Begin() override { OnShards(Op::kWaitFront, Op::kReserveBack); }
  void End() override { OnShards(Op::kPopFront, Op::kPushBack); }

  void OnShards(Op for_inputs, Op for_stores) {
    for (int i = 0; i < std::ssize(schedule().buffers()); ++i) {
      if (buffer(i).role == Role::kShard)
        BlockCall(buffer(i).value >= 0 ? for_inputs : for_stores, i);
    }
  }

  void LeaveLevel(Level level) override {
    for (int i = 0; i < std::ssize(schedule().buffers()); ++i) {
      if (buffer(i).role != Role::kWhole || schedule().LevelOfValue(buffer(i).value) != level)
        continue;
      // A mask may have skipped every stage that would have waited for it.
      BlockCall(Op::kWaitFront, i);
      BlockCall(Op::kPopFront, i);
    }
  }

  void RetireStates() override {
    for (int value = 0; value < std::ssize(nest().values); ++value) {
      if (nest().values[value].source == Source::kCarry) BlockCall(Op::kPopFront, Whole(value));
    }
  }

  void RunStage(int s) override {
    if (ran_early_[s]) return;
    stage_ = s;
    const auto on_whole = [&](Op op, const std::vector<int>& values) {
      for (const int value : values) {
        if (Whole(value) >= 0) BlockCall(op, Whole(value));
      }
    };
    on_whole(Op::kWaitFront, stage().reads);
    on_whole(Op::kReserveBack, stage().results);
    ForBlocks(s, [&](size_t depth, Deeper deeper) {
      const VarList inputs = InputsAt(s, depth);
      for (const int input : inputs) BlockCall(Op::kWaitFront, input);
      depth < stage().order.size() ? deeper() : RunBlock();
      for (const int input : inputs) BlockCall(Op::kPopFront, input);
    });
    if (!schedule().EpilogueInDst(s)) on_whole(Op::kPushBack, stage().results);
    if (schedule().Combines(stage()))
      code().For(schedule().all_reduce_rounds(), [&](Int) { CombineWithPartner(); });
  }

  const Stage& stage() const { return nest().stages[stage_]; }
  int Whole(int value) const { return schedule().Find(Role::kWhole, value); }

  bool IsEpilogueInDst() const { return product_ && schedule().EpilogueInDst(*product_) == stage_; }

  VarList Among(VarSet loops) const { return Among(loops, stage()); }
  static VarList Among(VarSet loops, const Stage& stage) {
    VarList order = stage.order;
    order.erase(std::ranges::remove_if(order, [&](int v) { return !Has(loops, v); }).begin(),
                order.end());
    return order;
  }

  void ForTiles(absl::Span<const int> loops, absl::FunctionRef<void()> body) {
    if (loops.empty()) return body();
    code().For(InPass(loops[0]).count, [&](Int tile) {
      tiles_[loops[0]] = tile;
      ForTiles(loops.subspan(1), body);
    });
    tiles_[loops[0]] = 0;
  }

  // The position of the current tile in a buffer.
  Int TileIn(int index) { return TileIn(index, stage_); }
  // In a buffer of stage `s`, which may be the product whose epilogue this is.
  Int TileIn(int index, int s) {
    const auto start_of_block = [&](int v) {
      if (buffer(index).role == Role::kShard) return StartInShare(v) + InPass(v).begin;
      const bool holds_the_pass =
          buffer(index).stage < 0 || (s != stage_ && Has(stage().loops(), v));
      return holds_the_pass ? InPass(v).begin : Int(0);
    };
    Int position = 0;
    for (const int v : nest().stages[s].order) {
      if (const int64_t stride = schedule().Stride(buffer(index), v); stride > 0) {
        position = position + (tiles_[v] + start_of_block(v)) * stride;
      }
    }
    return position;
  }

  Int Step(int v) { return BlockOf(v).begin + tiles_[v]; }

  // Runs `emit` for the current tile, or for the next along the paired loop.
  template <typename Emit>
  auto AtTile(int tile, Emit emit) {
    if (tile == 0) return emit();
    const Int first = std::exchange(tiles_[paired_along_], tiles_[paired_along_] + 1);
    const absl::Cleanup restore = [&] { tiles_[paired_along_] = first; };
    return emit();
  }

  Int Scalar(NodeId id) {
    const GraphNode& node = graph()[id];
    if (node.kind == GraphNode::Kind::kConstant) return static_cast<int32_t>(node.bits);
    if (node.kind == GraphNode::Kind::kRemaining)
      return Size(node.variable) - Step(node.variable) * kTileSide;
    IndexCode index;
    for (const int v : Among(node.free)) index.Bind(v, Step(v));
    return index.Value(graph().expression(id));
  }

  // Tells the simulator how much of the current tile, and of those after it, is no padding.
  void NoteExtent(int row, int column, int tile = 0) {
    if (!has_padding_) return;
    AtTile(tile, [&] {
      const auto along = [&](int v) {
        return v < 0                           ? Int(1)
               : graph().variables[v].ragged() ? Size(v) - Step(v) * kTileSide
                                               : Int(INT16_MAX);
      };
      code().Emit(Op::kNoteExtent, {along(row), along(column)});
    });
  }

  bool HasPadding() const {
    const auto is_partial = [&](int v) { return v < 0 || graph().variables[v].ragged(); };
    return std::ranges::any_of(nest().stages, [&](const Stage& stage) {
      return is_partial(stage.row) || is_partial(stage.column) ||
             std::ranges::any_of(Members(stage.reduced), is_partial);
    });
  }

  void RunRoutine(VectorRoutine routine, const std::vector<Body::Scalar>& scalars = {}) {
    if (!schedule().plan().wide_dst) routine = lanes::RoundingBeforeStores(std::move(routine));
    std::vector<Int> arguments = {std::ranges::find(routines_, routine) - routines_.begin()};
    if (arguments[0].Is(std::ssize(routines_))) routines_.push_back(std::move(routine));
    for (const Body::Scalar& scalar : scalars)
      arguments.push_back(AtTile(scalar.tile, [&] { return Scalar(scalar.node); }));
    code().Emit(Op::kRunRoutine, arguments);
  }

  int BufferOf(const Body::Copy& copy) const { return schedule().BufferOf(stage_, copy.value); }
  Int TileOf(const Body::Copy& copy) {
    return AtTile(copy.tile, [&] { return TileIn(BufferOf(copy)); });
  }

  // A block float has no raw form. It holds no NaN either, so the packer loses nothing.
  bool IsRaw(const Body::Copy& copy) const {
    return copy.is_raw && !IsBlockFloat(buffer(BufferOf(copy)).format);
  }

  Packing PackingOf(const TileCode& tile_code, const Body& body) const {
    const bool is_unpacked =
        std::ranges::any_of(body.operations, [&](const Body::Operation& operation) {
          return operation.copy.is_raw && !IsRaw(operation.copy);
        });
    return is_unpacked ? Packing::kOverwrite : tile_code.packing;
  }

  Packing PackingOf(int value) const { return lanes::PackingFor(nest().values[value].format); }

  void Run(const TileCode& tile_code, absl::Span<const Body::Operation> operations) {
    for (const Body::Operation& operation : operations) {
      if (operation.kind == Body::Operation::Kind::kRoutine) {
        RunRoutine(operation.routine, operation.scalars);
      } else if (operation.kind == Body::Operation::Kind::kOnMatrixUnit) {
        NoteExtent(tile_code.row, tile_code.column,
                   std::max(operation.copy.tile, operation.second.tile));
        code().Emit(operation.op, {BufferOf(operation.copy), BufferOf(operation.second),
                                   TileOf(operation.copy), TileOf(operation.second), operation.slot,
                                   static_cast<int>(operation.second.broadcast)});
      } else {
        code().Emit(Op::kCopyTile,
                    {BufferOf(operation.copy), TileOf(operation.copy), operation.slot,
                     static_cast<int>(operation.copy.broadcast), operation.copy.transpose ? 1 : 0,
                     IsRaw(operation.copy) ? 1 : 0});
      }
    }
  }

  Int IsAtEdge(const TileCode& tile_code) {
    Int at_edge = 0;
    auto also = [&](Int condition) {
      at_edge = at_edge.Is(0) ? condition : Either(at_edge, condition);
    };
    for (const NodeId id : tile_code.at_edge ? tile_code.at_edge->edges : NodeList()) {
      const GraphNode& edge = graph()[id];
      for (const int v : Members(edge.bound)) also(Size(v) - Step(v) * kTileSide < kTileSide);
      for (size_t i = 2; i < edge.operands.size(); ++i) also(Scalar(edge.operands[i]) < 0);
    }
    return at_edge;
  }

  // Covers the block's tiles along `loops` with the formula's bodies.
  void ForBodies(const TileCode& tile_code, VarSet loops,
                 absl::FunctionRef<void(const Body&)> run) {
    auto one = [&] {
      code().If(
          IsAtEdge(tile_code), [&] { run(*tile_code.at_edge); }, [&] { run(tile_code.interior); });
    };
    const int v = paired_along_ = tile_code.paired_along;
    if (!tile_code.pair || schedule().Block(stage_, v) < 2) return ForTiles(Among(loops), one);
    ForTiles(Among(loops & ~Only(v)), [&] {
      ForPieces(v, 2, [&](Int count) {
        const Int first = tiles_[v];
        Int suits_pair = Equal(count, 2);
        for (const int tile : {0, 1})
          suits_pair = Both(suits_pair, Not(AtTile(tile, [&] { return IsAtEdge(tile_code); })));
        code().If(
            suits_pair, [&] { run(*tile_code.pair); },
            [&] {
              code().For(count, [&](Int tile) {
                tiles_[v] = first + tile;
                one();
              });
            });
      });
    });
  }

  void Pack(int slot, int to, Packing packing, int tile = 0, uint16_t ceiling = 0) {
    code().Emit(Op::kPackTile, {slot, to, AtTile(tile, [&] { return TileIn(to); }),
                                PackMode{packing, ceiling}.Encode()});
  }

  void Map(const TileCode& tile_code, VarSet loops, int to) {
    const bool is_streamed = buffer(to).stage >= 0 && buffer(to).role != Role::kShard;
    if (is_streamed) BlockCall(Op::kReserveBack, to);
    ForBodies(tile_code, loops, [&](const Body& body) {
      code().Emit(Op::kAcquireDst);
      absl::Span<const Body::Operation> operations = body.operations;
      if (IsEpilogueInDst()) {
        FinishSums(tile_code, operations.first(body.result_slots.size()));
        operations.remove_prefix(body.result_slots.size());
      }
      const size_t on_pack = body.EndsOnPackThread(IsEpilogueInDst()) ? 1 : 0;
      Run(tile_code, operations.first(operations.size() - on_pack));
      code().Emit(Op::kCommitDst);
      Run(tile_code, operations.last(on_pack));
      const Packing packing = PackingOf(tile_code, body);
      const bool loses_nans =
          packing == Packing::kRelu ||
          (packing != Packing::kRaw && TileBytes(buffer(to).format) < TileBytes(DataFormat::kF32) &&
           IsFloat(buffer(to).format));
      for (int tile = 0; const int slot : body.result_slots) {
        if (loses_nans) NoteExtent(tile_code.row, tile_code.column, tile);
        Pack(slot, to, packing, tile++, tile_code.ceiling);
      }
      code().Emit(Op::kReleaseDst);
    });
    if (is_streamed) BlockCall(Op::kPushBack, to);
  }

  void RunBlock() {
    if (const ReductionWork* reduction = stage().reduction()) return Reduce(*reduction);
    if (const ContractionWork* contraction = stage().contraction()) return Contract(*contraction);
    Map(stage().map()->tile_code, stage().parallel,
        stage().output() != nullptr ? schedule().OutputOf(stage_) : Whole(stage().results[0]));
  }

  // Tiles are combined element by element as they come, and their lanes only once, at the end.
  void Reduce(const ReductionWork& work) {
    ForTiles(Among(stage().parallel), [&] {
      code().If(IsFirstBlock(stage().reduced), [&] {
        code().Emit(Op::kAcquireDst);
        Run(work.next_states, work.initial.operations);
      });
      ForBodies(work.next_states, stage().reduced,
                [&](const Body& body) { Run(work.next_states, body.operations); });
      code().If(IsLastBlock(stage_, stage().reduced), [&] {
        const std::vector<int>& slots = work.next_states.interior.result_slots;
        for (const VectorRoutine& routine : work.finish) RunRoutine(routine);
        code().Emit(Op::kCommitDst);
        for (size_t i = 0; i < slots.size(); ++i)
          Pack(slots[i], Whole(stage().results[i]), PackingOf(stage().results[i]));
        code().Emit(Op::kReleaseDst);
      });
    });
  }

  // The body gets the length of a piece of at most `most` steps of `v`.
  void ForPieces(int v, int64_t most, absl::FunctionRef<void(Int)> body) {
    if (v < 0) return body(1);
    const Int count = InPass(v).count;
    code().For(0, count, most, [&](Int first) {
      tiles_[v] = first;
      body(count.is_constant() && count.constant() % most == 0 ? Int(most)
                                                               : Min(count - first, most));
    });
    tiles_[v] = 0;
  }

  void Contract(const ContractionWork& work) {
    for (const ContractionWork::Prologue& prologue : work.prologues) {
      const int to = schedule().BufferOf(stage_, prologue.value);
      Map(prologue.tile_code, nest().values[prologue.value].loops, to);
    }
    for (const ContractionWork::Prologue& prologue : work.prologues)
      BlockCall(Op::kWaitFront, schedule().BufferOf(stage_, prologue.value));
    const std::optional<int> epilogue = schedule().EpilogueInDst(stage_);
    code().If(
        epilogue ? IsLastBlock(stage_, stage().reduced) : Int(0), [&] { RunUpTo(*epilogue); },
        [&] { MultiplyBlock(work); });
    for (const ContractionWork::Prologue& prologue : work.prologues)
      BlockCall(Op::kPopFront, schedule().BufferOf(stage_, prologue.value));
  }

  // In place of the product's last block, whose factors stay at hand meanwhile.
  void RunUpTo(int epilogue) {
    const Stage& product = stage();
    if (schedule().CutsSum(stage_)) BlockCall(Op::kPushBack, Whole(product.results[0]));
    product_ = stage_;
    for (int s = stage_ + 1; s <= epilogue; ++s) {
      const Stage& next = nest().stages[s];
      if (s < epilogue &&
          (next.phase != product.phase || schedule().LevelOf(next) != schedule().LevelOf(product)))
        continue;
      RunStage(s);
      ran_early_[s] = true;
    }
    stage_ = *std::exchange(product_, std::nullopt);
  }

  // Leaves the product's sums in the slots to which `copies` would have brought them.
  void FinishSums(const TileCode& tile_code, absl::Span<const Body::Operation> copies) {
    const Stage& product = nest().stages[*product_];
    if (schedule().CutsSum(*product_))
      code().If(Not(IsFirstBlock(product.reduced)), [&] { Run(tile_code, copies); });
    const std::pair<int64_t, int64_t> shape = copies.size() > 1
                                                  ? schedule().SubBlockOfPair(*product_)
                                                  : std::pair<int64_t, int64_t>(1, 1);
    for (int tile = 0; tile < std::ssize(copies);
         tile += static_cast<int>(shape.first * shape.second)) {
      NoteExtent(product.row, product.column, tile);
      AtTile(tile, [&] {
        Multiply(*product_, product.contraction()->products, tile, shape.first, shape.second);
      });
    }
  }

  void MultiplyBlock(const ContractionWork& work) {
    const std::pair<int64_t, int64_t> most = schedule().SubBlock(stage_);
    ForTiles(Among(stage().parallel & ~Only(stage().row) & ~Only(stage().column)), [&] {
      ForPieces(stage().row, most.first, [&](Int rows) {
        ForPieces(stage().column, most.second, [&](Int columns) {
          const absl::Span<const ContractionWork::Product> products = work.products;
          const int lesser = work.lesser_products;
          const Int accumulates = Not(IsFirstBlock(stage().reduced));
          if (lesser > 0) MultiplySubBlock(products.first(lesser), rows, columns, accumulates);
          MultiplySubBlock(products.subspan(lesser), rows, columns, lesser > 0 ? 1 : accumulates);
        });
      });
    });
  }

  // Adds the products over the block of stage `s` to the slots from `slot` on.
  void Multiply(int s, absl::Span<const ContractionWork::Product> products, int slot, Int rows,
                Int columns) {
    const Stage& contraction = nest().stages[s];
    ForTiles(Among(contraction.reduced, contraction), [&] {
      for (const ContractionWork::Product& product : products) {
        const int a = schedule().BufferOf(s, product.a);
        const int b = schedule().BufferOf(s, product.b);
        code().Emit(MatmulCall{.a_buffer = a,
                               .b_buffer = b,
                               .a_tile = TileIn(a, s),
                               .b_tile = TileIn(b, s),
                               .slot = slot,
                               .rows = rows,
                               .columns = columns,
                               .a_row_stride = schedule().Stride(buffer(a), contraction.row),
                               .transposes_b = product.transpose_b});
      }
    });
  }

  // Sums over the block in DST, and has the packer add that to the sums so far in L1.
  void MultiplySubBlock(absl::Span<const ContractionWork::Product> products, Int rows, Int columns,
                        Int accumulates) {
    code().Emit(Op::kAcquireDst);
    NoteExtent(stage().row, stage().column);
    Multiply(stage_, products, /*slot=*/0, rows, columns);
    code().Emit(Op::kCommitDst);
    const int sums = Whole(stage().results[0]);
    const Int corner = TileIn(sums);
    code().For(rows, [&](Int row) {
      code().For(columns, [&](Int column) {
        code().Emit(
            Op::kPackTile,
            {row * columns + column, sums,
             corner + row * schedule().Stride(buffer(sums), stage().row) + column, accumulates});
      });
    });
    code().Emit(Op::kReleaseDst);
  }

  void CombineWithPartner() {
    auto rewrite = [&](int to, absl::FunctionRef<void()> compute) {
      const Packing packing = PackingOf(buffer(to).value);
      BlockCall(Op::kReserveBack, to);
      ForTiles(Among(stage().parallel), [&] {
        code().Emit(Op::kAcquireDst);
        compute();
        code().Emit(Op::kCommitDst);
        Pack(0, to, packing);
        code().Emit(Op::kReleaseDst);
      });
      BlockCall(Op::kPushBack, to);
    };
    auto copy = [&](int from, int slot, bool is_raw = false) {
      code().Emit(Op::kCopyTile, {from, TileIn(from), slot, 0, 0, is_raw ? 1 : 0});
    };
    for (const int result : stage().results) {
      BlockCall(Op::kWaitFront, Whole(result));
      rewrite(schedule().Find(Role::kOutgoing, result),
              [&] { copy(Whole(result), 0, PackingOf(result) == Packing::kRaw); });
    }
    for (size_t i = 0; i < stage().results.size(); ++i) {
      const int own = Whole(stage().results[i]);
      const int incoming = schedule().Find(Role::kIncoming, stage().results[i]);
      BlockCall(Op::kWaitFront, incoming);
      rewrite(own, [&] {
        copy(own, 0);
        copy(incoming, 1);
        RunRoutine(CombiningRoutine(nest(), stage(), i));
      });
      BlockCall(Op::kPopFront, own);
      BlockCall(Op::kPopFront, incoming);
    }
  }

  std::vector<VectorRoutine>& routines_;
  std::vector<Int> tiles_;  // By variable: the step within the block, and 0 outside its loop.
  bool has_padding_ = HasPadding();
  int stage_ = 0;
  std::optional<int> product_;  // The stage in whose last block this one runs.
  std::vector<bool> ran_early_ = std::vector<bool>(nest().stages.size());
  int paired_along_ = kNoVariable;
};

}  // namespace

Program WriteCompute(const Schedule& schedule, Membership membership, EmittedKernel& emitted) {
  return Compute(schedule, membership, emitted).Write();
}

}  // namespace tilewright::tensix
