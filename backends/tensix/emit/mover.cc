#include "backends/tensix/emit/mover.h"

#include <algorithm>
#include <array>
#include <vector>

#include "backends/tensix/emit/buffer_block.h"
#include "backends/tensix/nest/storage.h"

namespace tilewright::tensix {
namespace {

using Mode = TileAccess::Mode;
using Position = Storage::Position;

// Shorter runs are quicker to copy than to hand to the NoC.
constexpr int64_t kShortestNocCopy = 4;

// Has one method for each mode of TileAccess, which serves both directions.
class Mover {
 public:
  Mover(LoopEmitter& emitter, Scratch& scratch, const Buffer& buffer)
      : emitter_(emitter),
        code_(emitter.code()),
        graph_(emitter.graph()),
        scratch_(scratch),
        buffer_(buffer),
        is_write_(buffer.value < 0),
        how_(placed().AccessOf(buffer)),
        block_(emitter, buffer),
        access_(is_write_ ? graph_.stores[stage().output()->store].access
                          : WithSums(graph_, graph_.access(value().node), value().slides)),
        storage_(graph_.tensors[access_.tensor]),
        element_bytes_(TileBytes(buffer.format) / kTileElements),
        whole_{storage_.Locate(access_.index, access_.word), access_.constraints} {}

  void Move(Int local) {
    scratch_.ResolveLookups(access_, index_);
    VarList outer = block_.order();
    if (how_.mode == Mode::kPages) return ForTiles(outer, local, [&](Int tile) { MovePage(tile); });
    if (how_.mode == Mode::kHalfPages)
      return ForTiles(outer, local, [&](Int tile) { MoveHalves(tile); });
    outer.erase(
        std::ranges::remove_if(outer, [&](int v) { return v == how_.row || v == how_.column; })
            .begin(),
        outer.end());
    ForTiles(outer, local, [&](Int matrix) {
      if (how_.mode == Mode::kStrips) return MoveStrips(matrix);
      if (IsBlockFloat(buffer_.format)) return MoveBlockFloatRows(matrix);
      how_.mode == Mode::kFaceRows ? MoveFaceRows(matrix) : MoveElements(matrix);
    });
  }

  void MoveSlice(Int local, Span addresses) {
    const int loop = emitter_.schedule().SliceOf(buffer_).loop;
    block_.KeepOnly(loop, addresses);
    code_.If(loop < 0 ? addresses.count : Int(1), [&] { Move(local); });
  }

 private:
  // Where an element is, and whether it is there at all.
  struct Place {
    Position position;
    std::vector<Constraint> constraints;
  };

  // Items that lie side by side in L1, and equally far apart in the tensor's page.
  struct Run {
    IndexExpr offset;  // In the page.
    Int local;
    Int count;
    int64_t item_bytes = 0;
    int64_t step = 0;
    bool is_of_exponents = false;
  };
  using RunVisitor = absl::FunctionRef<void(const Run&)>;

  const PlacedNest& placed() const { return emitter_.schedule().placed(); }
  Direction direction() const { return is_write_ ? Direction::kWrite : Direction::kRead; }
  const Stage& stage() const { return placed().nest.stages[buffer_.stage]; }
  const Value& value() const { return placed().nest.values[buffer_.value]; }

  // `place` at lane `lane` of the tile that `v` now counts.
  Place AtLane(Place place, int v, int64_t lane) const {
    if (v < 0) return place;
    const IndexExpr element =
        IndexExpr::Variable(v, graph_.variables[v].steps()) * kTileSide + lane;
    for (IndexExpr* expr : {&place.position.row, &place.position.column})
      *expr = expr->Substitute(v, element);
    for (Constraint& constraint : place.constraints)
      constraint.value = constraint.value.Substitute(v, element);
    return place;
  }

  // Runs `body` with `v` at `value`, and with the lookups that this makes possible.
  void With(int v, Int value, absl::FunctionRef<void()> body) {
    if (v < 0) return body();
    index_.Bind(v, value);
    const VarList lookups = scratch_.ResolveLookups(access_, index_);
    body();
    for (const int lookup : lookups) index_.Unbind(lookup);
    index_.Unbind(v);
  }

  // Binds each of the loops in turn. The body gets the address of a tile.
  void ForTiles(absl::Span<const int> loops, Int local, absl::FunctionRef<void(Int)> body) {
    if (loops.empty()) return body(local);
    block_.ForSteps(loops[0], local, [&](Int step, Int tile) {
      With(loops[0], step, [&] { ForTiles(loops.subspan(1), tile, body); });
    });
  }

  Int Lanes(int v, Int step) {
    if (v < 0) return 1;
    return graph_.variables[v].ragged() ? Min(emitter_.Size(v) - step * kTileSide, kTileSide)
                                        : Int(kTileSide);
  }

  Int Offset(const Position& position) const {
    return index_.Value(storage_.OffsetInPage(position) * element_bytes_);
  }

  // Of `offset` bytes into the page of `position`.
  void Transfer(const Position& position, Int offset, Int local, Int bytes) {
    TensorPort port(emitter_);
    const Position page = storage_.PageOf(position);
    const TensorPort::Home home =
        port.DistributionOf(access_.tensor).Locate(page.row, page.column, [&](const IndexExpr& e) {
          return index_.Value(e);
        });
    port.Transfer(direction(), access_.tensor, home, offset, local, bytes);
  }
  void Transfer(const Position& position, Int local, Int bytes) {
    Transfer(position, Offset(position), local, bytes);
  }

  void Fill(Int local, Int bytes) {
    if (access_.fill) scratch_.Fill(*access_.fill, buffer_.format, local, bytes);
  }

  void FillExponents(Int local, Int bytes) {
    if (access_.fill) scratch_.FillExponents(*access_.fill, buffer_.format, local, bytes);
  }

  void MovePage(Int tile) {
    const Place place = AtLane(AtLane(whole_, how_.row, 0), how_.column, 0);
    const int64_t bytes = TileBytes(buffer_.format);
    const int64_t first = FirstElementByte(buffer_.format);
    const int64_t face_bytes = (bytes - first) / kFacesPerTile;
    const auto fill = [&] {
      if (first > 0) FillExponents(tile, first);
      code_.For(first, bytes, face_bytes, [&](Int face) { Fill(tile + face, face_bytes); });
    };
    code_.If(index_.Holds(place.constraints), [&] { Transfer(place.position, tile, bytes); }, fill);
  }

  // In a block-float page, the exponents of both halves come first.
  void MoveHalves(Int tile) {
    const int64_t exponents = FirstElementByte(buffer_.format) / 2;
    const int64_t elements = TileBytes(buffer_.format) / 2 - exponents;
    for (const int half : {0, 1}) {
      const Place place = AtLane(AtLane(whole_, how_.row, half * kFaceSide), how_.column, 0);
      const auto for_parts = [&](auto&& move) {
        if (exponents > 0) move(0, exponents);
        move(2 * exponents, elements);
      };
      const auto transfer = [&](int64_t start, int64_t bytes) {
        const IndexExpr offset = place.position.row.FloorDiv(kFaceSide).Mod(2) * bytes + start;
        Transfer(place.position, index_.Value(offset), tile + (start + half * bytes), bytes);
      };
      const auto fill = [&](int64_t start, int64_t bytes) {
        if (start < 2 * exponents) return FillExponents(tile + half * bytes, bytes);
        for (const int face : {0, 1})
          Fill(tile + (start + half * bytes + face * bytes / 2), bytes / 2);
      };
      const Int lanes =
          how_.row < 0 ? Int(1) : Lanes(how_.row, index_.Value(graph_.Expr(how_.row)));
      code_.If(half == 0 ? Int(1) : Int(kFaceSide) < lanes, [&] {
        code_.If(
            index_.Holds(place.constraints), [&] { for_parts(transfer); },
            [&] { for_parts(fill); });
      });
    }
  }

  void MoveStrips(Int matrix) {
    const int v = how_.row;
    const Span columns = emitter_.BlockOf(how_.column);
    const int64_t pitch = emitter_.schedule().StripTiles(buffer_) * kTileSide;
    const bool rows_join =
        pitch == how_.row_pitch * kTileSide &&
        emitter_.schedule().Extent(buffer_, how_.column) == emitter_.schedule().Steps(how_.column);
    const Int first = columns.begin * kTileSide;
    const Int width = Min(columns.count * kTileSide, emitter_.Size(how_.column) - first);
    const auto move_run = [&](Int step, Int strip, Int row, Int rows) {
      Int length = 1;
      With(v, step * kTileSide + row, [&] {
        if (rows_join) {
          length =
              index_.RunLength(v, {whole_.position.column}, whole_.constraints, rows - row, code_);
        }
        MoveLine(strip + row * (pitch * element_bytes_), (length - 1) * pitch + width);
      });
      return length;
    };
    code_.If(Int(0) < width, [&] {
      With(how_.column, first, [&] {
        block_.ForSteps(v, matrix, [&](Int step, Int strip) {
          const Int rows = Lanes(v, step);
          code_.ForRuns(0, rows, [&](Int row) { return move_run(step, strip, row, rows); });
        });
      });
    });
  }

  // So many elements of a plain tensor, from the one that the bound variables name.
  void MoveLine(Int local, Int elements) {
    const Int start = index_.Value(whole_.position.column);
    const auto transfer = [&](Int done) {
      TensorPort port(emitter_);
      const Int in_page = (start + done) % kTileElements;
      const Int count = Min(elements - done, Int(kTileElements) - in_page);
      port.Transfer(direction(), access_.tensor,
                    port.DistributionOf(access_.tensor)
                        .Locate(Int(0), (start + done) / kTileElements, [](Int i) { return i; }),
                    in_page * element_bytes_, local + done * element_bytes_,
                    count * element_bytes_);
      return count;
    };
    const auto fill = [&](Int done) {
      Fill(local + done * element_bytes_, Min(elements - done, kFaceElements) * element_bytes_);
    };
    const int64_t row = graph_.variables[how_.column].size;
    const bool stays_in_page = how_.row_pitch == 0 && kTileElements % row == 0 &&
                               whole_.position.column.Substitute(how_.column, 0).IsMultipleOf(row);
    code_.If(
        index_.Holds(whole_.constraints),
        [&] {
          stays_in_page ? static_cast<void>(transfer(0)) : code_.ForRuns(0, elements, transfer);
        },
        [&] {
          if (access_.fill) code_.For(0, elements, kFaceElements, fill);
        });
  }

  // The rows of a face, from `row` on, that follow each other in the tensor too.
  Int RowsInRun(const Place& place, Int row, Int rows) {
    const int v = how_.row;
    const Position& at = place.position;
    if (v < 0 || at.row.Slope(v) != 1 || at.column.Slope(v) != 0 || UsesLookupAlong(v)) return 1;
    return index_.RunLength(v, {at.row.Mod(kFaceSide), at.row, at.column}, place.constraints,
                            Min(Int(kFaceSide) - row % kFaceSide, rows - row), code_);
  }

  // The runs of rows of `place`, for each tile along the rows. The body gets the address of the
  // run's first element, its length in bytes, and whether it exists.
  void ForRowRuns(const Place& place, Int local, absl::FunctionRef<void(Int, Int, Int)> body) {
    const int v = how_.row;
    // In this form they share their arithmetic with the run's length, and need no division.
    std::vector<Constraint> bounds = place.constraints;
    for (Constraint& bound : bounds) bound = v < 0 ? bound : WithoutQuotient(bound, v);
    block_.ForSteps(v, local, [&](Int step, Int tile) {
      const Int rows = Lanes(v, step);
      code_.ForRuns(0, rows, [&](Int row) {
        Int length = 1;
        With(v, step * kTileSide + row, [&] {
          length = RowsInRun(place, row, rows);
          body(tile + ByteInTile(row, 0, element_bytes_), length * (kFaceSide * element_bytes_),
               index_.Holds(bounds));
        });
        return length;
      });
    });
  }

  bool UsesLookupAlong(int v) const {
    return UsesThroughLookup(graph_, whole_.position.row, v) ||
           UsesThroughLookup(graph_, whole_.position.column, v) ||
           std::ranges::any_of(whole_.constraints, [&](const Constraint& c) {
             return UsesThroughLookup(graph_, c.value, v);
           });
  }

  void MoveFaceRows(Int matrix) {
    const int v = how_.column;
    const std::array<Place, 2> faces = {AtLane(whole_, v, 0), AtLane(whole_, v, kFaceSide)};
    auto if_face_exists = [&](int face, Int step, absl::FunctionRef<void()> body) {
      const bool always = face == 0 || (v >= 0 && !graph_.variables[v].dynamic &&
                                        (graph_.variables[v].size - 1) % kTileSide >= kFaceSide);
      code_.If(always ? Int(1) : Int(kFaceSide) < Lanes(v, step), body);
    };
    auto move_face = [&](int face, Int run, Int bytes, bool exists) {
      const Int local = run + face * kFaceElements * element_bytes_;
      exists ? Transfer(faces[face].position, local, bytes) : Fill(local, bytes);
    };
    auto move_both = [&](Int step, Int run, Int bytes, bool exists) {
      for (const int face : {0, 1})
        if_face_exists(face, step, [&] { move_face(face, run, bytes, exists); });
    };
    auto either = [&](Int exists, absl::FunctionRef<void(bool)> body) {
      code_.If(exists, [&] { body(true); }, [&] { body(false); });
    };

    if (!how_.rows_vary_by_column) {
      // One loop over the rows serves all the tiles across.
      ForRowRuns(faces[0], matrix, [&](Int run, Int bytes, Int holds) {
        either(holds, [&](bool exists) {
          block_.ForSteps(v, run, [&](Int step, Int tile) {
            With(v, step, [&] { move_both(step, tile, bytes, exists); });
          });
        });
      });
      return;
    }
    const bool faces_agree = faces[0].position.row == faces[1].position.row &&
                             faces[0].constraints == faces[1].constraints &&
                             (faces[1].position.column - faces[0].position.column).is_constant();
    block_.ForSteps(v, matrix, [&](Int step, Int tile) {
      With(v, step, [&] {
        for (int face = 0; face < (faces_agree ? 1 : 2); ++face) {
          if_face_exists(face, step, [&] {
            ForRowRuns(faces[face], tile, [&](Int run, Int bytes, Int holds) {
              either(holds, [&](bool exists) {
                faces_agree ? move_both(step, run, bytes, exists)
                            : move_face(face, run, bytes, exists);
              });
            });
          });
        }
      });
    });
  }

  // How far apart a run's elements are in the tensor, or 0 if each goes by itself.
  int64_t RunStride() const {
    const int v = how_.column;
    const int64_t stride = whole_.position.column.Slope(v);
    const bool has_runs = stride >= 1 && stride <= (is_write_ ? 1 : kLongestRunStride) &&
                          whole_.position.row.Slope(v) == 0 && !UsesLookupAlong(v);
    return has_runs ? stride : 0;
  }

  Run ElementsAt(Int tile, Int row, Int column, Int count) const {
    return {storage_.OffsetInPage(whole_.position) * element_bytes_,
            tile + ByteInTile(row, column, element_bytes_), count, element_bytes_,
            std::max<int64_t>(RunStride(), 1) * element_bytes_};
  }

  // The runs along some rows of one tile.
  void ForElementRuns(Int row_step, Int column_step, Span rows, Int tile, RunVisitor body) {
    const Position& at = whole_.position;
    const Int columns = Lanes(how_.column, column_step);
    code_.For(rows.begin, rows.begin + rows.count, 1, [&](Int row) {
      With(how_.row, row_step * kTileSide + row, [&] {
        code_.ForRuns(0, columns, [&](Int column) {
          Int length = 1;
          With(how_.column, column_step * kTileSide + column, [&] {
            if (RunStride() > 0) {
              length = index_.RunLength(
                  how_.column,
                  {at.column.Mod(storage_.is_tiled() ? kFaceSide : kTileElements), at.column,
                   at.row},
                  whole_.constraints, Min(Int(kFaceSide) - column % kFaceSide, columns - column),
                  code_);
            }
            body(ElementsAt(tile, row, column, length));
          });
          return length;
        });
      });
    });
  }

  // The runs of face rows in a whole tile. The body gets the row and the column at which one
  // starts, and the number of its rows.
  void ForFaceRuns(Int row_step, Int column_step, absl::FunctionRef<void(Int, Int, Int)> body) {
    const Int rows = Lanes(how_.row, row_step);
    code_.For(0, Lanes(how_.column, column_step), kFaceSide, [&](Int column) {
      With(how_.column, column_step * kTileSide + column, [&] {
        code_.ForRuns(0, rows, [&](Int row) {
          Int length = 1;
          With(how_.row, row_step * kTileSide + row, [&] {
            length = RowsInRun(whole_, row, rows);
            body(row, column, length);
          });
          return length;
        });
      });
    });
  }

  void MoveElements(Int matrix) {
    const bool has_face_rows = !is_write_ && value().access.mode == Mode::kFaceRows;
    block_.ForSteps(how_.row, matrix, [&](Int row_step, Int strip) {
      const Int rows = Lanes(how_.row, row_step);
      block_.ForSteps(how_.column, strip, [&](Int column_step, Int tile) {
        if (has_face_rows) {
          return MoveRuns([&](RunVisitor body) {
            ForFaceRuns(row_step, column_step, [&](Int row, Int column, Int length) {
              body(ElementsAt(tile, row, column, length * kFaceSide));
            });
          });
        }
        code_.For(0, rows, kBounceRows, [&](Int first) {
          MoveRuns([&](RunVisitor body) {
            ForElementRuns(row_step, column_step, {first, Min(rows - first, kBounceRows)}, tile,
                           body);
          });
        });
      });
    });
  }

  // Each row of a face is a block, whose exponent lies apart from its elements.
  void MoveBlockFloatRows(Int matrix) {
    const IndexExpr block = storage_.OffsetInPage(whole_.position).FloorDiv(kFaceSide);
    const int64_t block_bytes = ElementBytesOfPage(buffer_.format) / kExponentBytes;
    constexpr int64_t kWordBytes = 4;
    block_.ForSteps(how_.row, matrix, [&](Int row_step, Int strip) {
      block_.ForSteps(how_.column, strip, [&](Int column_step, Int tile) {
        MoveRuns([&](RunVisitor body) {
          ForFaceRuns(row_step, column_step, [&](Int row, Int column, Int rows) {
            const Int own = row / kFaceSide * kTileSide + column + row % kFaceSide;
            body({block, tile + own, rows, 1, 1, /*is_of_exponents=*/true});
            body({block * block_bytes + kExponentBytes, tile + kExponentBytes + own * block_bytes,
                  rows * (block_bytes / kWordBytes), kWordBytes, kWordBytes});
          });
        });
      });
    });
  }

  // A run that is not aligned as in the tensor goes through the bounce area, where it can be.
  void MoveRuns(absl::FunctionRef<void(RunVisitor)> for_runs) {
    const Device& device = *placed().resources.device;
    const int64_t alignment = placed().resources.tensors[access_.tensor].in_l1()
                                  ? device.l1_alignment
                              : is_write_ ? device.dram_write_alignment
                                          : device.dram_read_alignment;
    auto is_direct = [&](const Run& run) {
      if (run.step != run.item_bytes) return Int(0);
      return Equal((index_.Value(run.offset) - run.local) % alignment, 0);
    };
    auto span_of = [&](const Run& run) { return (run.count - 1) * run.step + run.item_bytes; };
    auto transfer = [&](const Run& run, Int local) {
      Transfer(whole_.position, index_.Value(run.offset), local, span_of(run));
    };
    const ProgramBuilder::Variable used = code_.Declare(0);
    auto next_bounce = [&](const Run& run) {
      const Int start = code_.Read(used) + index_.Value(run.offset) % kBounceBytesPerElement;
      code_.Assign(used,
                   DivideUp(start + span_of(run), kBounceBytesPerElement) * kBounceBytesPerElement);
      return scratch_.bounce() + start;
    };

    for_runs([&](const Run& run) {
      auto bounce = [&] {
        const Int staged = next_bounce(run);
        if (is_write_) {
          code_.Emit(Op::kCopyElements,
                     {staged, run.local, run.count, run.item_bytes, run.step, run.item_bytes});
        }
        transfer(run, staged);
      };
      auto fill = [&] {
        const Int bytes = run.count * run.item_bytes;
        run.is_of_exponents ? FillExponents(run.local, bytes) : Fill(run.local, bytes);
      };
      code_.If(
          index_.Holds(whole_.constraints),
          [&] { code_.If(is_direct(run), [&] { transfer(run, run.local); }, bounce); }, fill);
    });
    // A read goes through the runs again, once they have arrived, to take them out of that area.
    code_.If(code_.Read(used), [&] {
      if (is_write_) return code_.Emit(Op::kWritesFlushed);
      code_.Emit(Op::kReadBarrier);
      code_.Assign(used, 0);
      for_runs([&](const Run& run) {
        code_.If(Both(index_.Holds(whole_.constraints), Not(is_direct(run))),
                 [&] { Unbounce(next_bounce(run), run); });
      });
      code_.Emit(Op::kReadBarrier);
    });
  }

  void Unbounce(Int from, const Run& run) {
    const int64_t alignment = placed().resources.device->l1_alignment;
    const Int suits_noc =
        run.step == run.item_bytes
            ? Both(Int(kShortestNocCopy - 1) < run.count, Equal((from - run.local) % alignment, 0))
            : Int(0);
    code_.If(
        suits_noc,
        [&] { TensorPort(emitter_).CopyLocally(from, run.local, run.count * run.item_bytes); },
        [&] {
          code_.Emit(Op::kCopyElements,
                     {run.local, from, run.count, run.item_bytes, run.item_bytes, run.step});
        });
  }

  LoopEmitter& emitter_;
  ProgramBuilder& code_;
  const Graph& graph_;
  Scratch& scratch_;
  const Buffer& buffer_;
  bool is_write_;
  const TileAccess& how_;
  BufferBlock block_;
  Access access_;
  Storage storage_;
  int64_t element_bytes_;
  Place whole_;
  IndexCode index_;
};

}  // namespace

void MoveBlock(LoopEmitter& emitter, Scratch& scratch, const Buffer& buffer, Int local) {
  Mover(emitter, scratch, buffer).Move(local);
}

void MoveSlice(LoopEmitter& emitter, Scratch& scratch, const Buffer& buffer, Int local,
               Span addresses) {
  Mover(emitter, scratch, buffer).MoveSlice(local, addresses);
}

}  // namespace tilewright::tensix
