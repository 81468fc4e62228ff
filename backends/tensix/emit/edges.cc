#include "backends/tensix/emit/edges.h"

#include <algorithm>
#include <utility>

#include "backends/tensix/emit/buffer_block.h"

namespace tilewright::tensix {
namespace {

class EdgeClearer {
 public:
  EdgeClearer(LoopEmitter& emitter, Scratch& scratch, const Buffer& buffer)
      : emitter_(emitter),
        code_(emitter.code()),
        scratch_(scratch),
        buffer_(buffer),
        how_(emitter.schedule().placed().accesses[buffer.value]),
        block_(emitter, buffer),
        element_bytes_(TileBytes(buffer.format) / kTileElements) {}

  void Clear(Int local) {
    for (bool is_first = true;
         const int v : Members(emitter_.schedule().placed().cleared[buffer_.value])) {
      // The two edges meet in a corner, which must not be filled by two reads at once.
      if (!std::exchange(is_first, false)) code_.Emit(Op::kReadBarrier);
      const Span span = emitter_.BlockOf(v);
      const Int last = emitter_.Size(v) / kTileSide - span.begin;
      const Int valid = emitter_.Size(v) % kTileSide;
      VarList others = block_.order();
      others.erase(std::ranges::find(others, v));
      code_.If(Both(Int(-1) < last, last < span.count), [&] {
        ForTiles(others, local + last * block_.StrideBytes(v),
                 [&](Int tile) { ClearTile(tile, v == how_.row, valid); });
      });
    }
  }

 private:
  void ForTiles(absl::Span<const int> loops, Int local, absl::FunctionRef<void(Int)> body) {
    if (loops.empty()) return body(local);
    block_.ForSteps(loops[0], local,
                    [&](Int /*step*/, Int tile) { ForTiles(loops.subspan(1), tile, body); });
  }

  // Zeroes the rows, or the columns, from `valid` on.
  void ClearTile(Int tile, bool rows, Int valid) {
    // A block float's zero is one under any exponent.
    const Int first = tile + FirstElementByte(buffer_.format);
    auto zero = [&](Int row, Int column, Int elements) {
      scratch_.Fill(0, buffer_.format, first + ByteInTile(row, column, element_bytes_),
                    elements * element_bytes_);
    };
    code_.For(0, kTileSide, kFaceSide, [&](Int face) {
      const Int kept = Min(Max(valid - face, 0), kFaceSide);
      const Int cleared = Int(kFaceSide) - kept;
      code_.If(cleared, [&] {
        const int other = rows ? how_.column : how_.row;
        const int64_t across =
            other < 0 ? 1 : std::min(emitter_.graph().variables[other].size, kTileSide);
        if (rows)
          return code_.For(0, across, kFaceSide,
                           [&](Int column) { zero(face + kept, column, cleared * kFaceSide); });
        code_.If(
            kept, [&] { code_.For(across, [&](Int row) { zero(row, face + kept, cleared); }); },
            [&] {
              code_.For(0, across, kFaceSide, [&](Int row) { zero(row, face, kFaceElements); });
            });
      });
    });
  }

  LoopEmitter& emitter_;
  ProgramBuilder& code_;
  Scratch& scratch_;
  const Buffer& buffer_;
  const TileAccess& how_;
  BufferBlock block_;
  int64_t element_bytes_;
};

}  // namespace

void ClearEdges(LoopEmitter& emitter, Scratch& scratch, const Buffer& buffer, Int local) {
  EdgeClearer(emitter, scratch, buffer).Clear(local);
}

}  // namespace tilewright::tensix
