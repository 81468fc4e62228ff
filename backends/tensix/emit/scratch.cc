#include "backends/tensix/emit/scratch.h"

#include <array>
#include <bit>

#include "absl/strings/str_cat.h"
#include "backends/tensix/nest/storage.h"
#include "xla/float_formats.h"

namespace tilewright::tensix {
namespace {

constexpr int64_t kWordBytes = 4;

// In the room of a block-float fill, its exponents lie after its elements.
constexpr int64_t kExponentsInFill = kFillScratchBytes / kL1Granule / 2 * kL1Granule;

using Page = std::array<std::byte, kTileElements * kWordBytes>;

Page BlockFloatPageOf(uint32_t bits, DataFormat format) {
  std::array<float, kTileElements> values;
  values.fill(std::bit_cast<float>(bits));
  Page page = {};
  EncodeBlockFloatTile(format, values.data(), page.data());
  return page;
}

uint32_t WordOf(std::byte byte) { return static_cast<uint32_t>(byte) * 0x1010101; }

// A word of elements, each of which unpacks to `bits`.
uint32_t FillWord(uint32_t bits, DataFormat format) {
  switch (format) {
    case DataFormat::kBf16:
      return (bits >> 16) * 0x10001;
    case DataFormat::kF16:
      return FloatToF16(std::bit_cast<float>(bits)) * 0x10001U;
    case DataFormat::kU16:
      return (bits & 0xffff) * 0x10001;
    case DataFormat::kU8:
      return (bits & 0xff) * 0x1010101;
    case DataFormat::kBfp8:
    case DataFormat::kBfp4:
      return WordOf(BlockFloatPageOf(bits, format)[kExponentBytes]);
    default:
      return bits;
  }
}

}  // namespace

bool CanFillWith(uint32_t bits, DataFormat format) {
  if (!IsBlockFloat(format)) return true;
  std::array<float, kTileElements> values;
  DecodeBlockFloatTile(format, BlockFloatPageOf(bits, format).data(), values.data());
  return std::bit_cast<uint32_t>(values[0]) == bits;
}

Scratch::Scratch(LoopEmitter& emitter, bool is_writer) : emitter_(emitter) {
  const PlacedNest& placed = emitter.schedule().placed();
  const int buffer = emitter.schedule().Find(is_writer ? Buffer::Role::kWriterScratch
                                                       : Buffer::Role::kReaderScratch);
  if (buffer < 0) return;
  ProgramBuilder& code = emitter.code();
  base_ = code.EmitWithResult(Op::kWritePointer, {buffer});
  int64_t used = 0;
  for (size_t i = 0; i < emitter.graph().lookups.size(); ++i, used += kLookupScratchBytes)
    cached_lines_.push_back(code.Declare(-1));
  const bool fetches = !is_writer || emitter.schedule().writer_fetches();
  for (const auto& [bits, format] : fetches ? placed.fills : decltype(placed.fills){}) {
    const auto prepare = [&](int64_t offset, int64_t bytes, uint32_t word) {
      code.Emit(Op::kFillWords,
                {base_ + (used + offset),
                 (bytes + placed.resources.device->l1_alignment) / kWordBytes, word});
    };
    prepare(0, ElementBytesOfPage(format) / kFacesPerTile, FillWord(bits, format));
    if (IsBlockFloat(format))
      prepare(kExponentsInFill, kExponentBytes, WordOf(BlockFloatPageOf(bits, format)[0]));
    fills_[{bits, format}] = base_ + used;
    used += kFillScratchBytes;
  }
  bounce_ = base_ + used;
}

VarList Scratch::ResolveLookups(const Access& access, IndexCode& index) {
  VarList resolved;
  auto resolve = [&](const IndexExpr::Term& term) {
    if (term.dividend != nullptr || term.variable < kMaxVariables || index.IsBound(term.variable))
      return;
    const Access& source = emitter_.graph().lookups[term.variable - kMaxVariables].access;
    for (const int v : Members(emitter_.graph().VariablesOf(source))) {
      if (!index.IsBound(v)) return;
    }
    for (const int inner : ResolveLookups(source, index)) resolved.push_back(inner);
    index.Bind(term.variable, LookUp(term.variable - kMaxVariables, index));
    resolved.push_back(term.variable);
  };
  for (const IndexExpr& expr : access.index) expr.ForEachTerm(resolve);
  for (const Constraint& constraint : access.constraints) constraint.value.ForEachTerm(resolve);
  return resolved;
}

// Neighbouring indices arrive together, so most lookups find theirs already here.
Int Scratch::LookUp(int number, const IndexCode& index) {
  ProgramBuilder& code = emitter_.code();
  const Lookup& lookup = emitter_.graph().lookups[number];
  const Shape& shape = emitter_.graph().tensors[lookup.access.tensor];
  const Storage storage(shape);
  const int64_t line_bytes = shape.element_count() * kWordBytes <= kL1Granule && !storage.is_tiled()
                                 ? kL1Granule
                                 : kLookupScratchBytes;
  const int64_t words_in_line = line_bytes / kWordBytes;
  const Storage::Position position = storage.Locate(lookup.access.index, 0);
  const Storage::Position page = storage.PageOf(position);
  const int64_t columns = storage.pages().columns;
  Int word = index.Value((page.row * columns + page.column) * kTileElements +
                         storage.OffsetInPage(position));
  if (!lookup.access.constraints.empty())
    word = code.Select(index.Holds(lookup.access.constraints), word, 0);

  const Int line = word / words_in_line;
  const Int local = base_ + number * kLookupScratchBytes;
  code.If(Not(Equal(code.Read(cached_lines_[number]), line)), [&] {
    TensorPort port(emitter_);
    const auto [row, column] = storage.pages().rows == 1
                                   ? std::pair(Int(0), word / kTileElements)
                                   : QuotientAndRemainder(word / kTileElements, columns);
    port.Transfer(
        Direction::kRead, lookup.access.tensor,
        port.DistributionOf(lookup.access.tensor).Locate(row, column, [](Int i) { return i; }),
        line % (kTileElements / words_in_line) * line_bytes, local, line_bytes);
    code.Emit(Op::kReadBarrier);
    code.Assign(cached_lines_[number], line);
  });
  // Without values, the host knows the scalars that steer a loop; other indices are taken to count
  // up.
  const IndexExpr element = Linearize(lookup.access.index, shape.dims());
  // A scatter's lookups have one value past each end.
  Int assumed = index.Value(element) % std::max<int64_t>(lookup.size + 2 * lookup.low, 1);
  if (element.is_constant()) {
    assumed = emitter_.Argument(absl::StrCat("assumed", number), [&](Seat) {
      return LaunchExpr({LaunchSymbol::Kind::kElement, lookup.access.tensor, element.constant()},
                        INT32_MIN, INT32_MAX);
    });
  }
  const Int value = code.EmitWithResult(
      Op::kLoad, {local + word % words_in_line * kWordBytes, kWordBytes, 1, assumed});
  return Min(Max(value, lookup.low), lookup.low + lookup.size - 1) - lookup.low;
}

void Scratch::Fill(uint32_t bits, DataFormat format, Int to, Int bytes) {
  CopyConstant(fills_.at({bits, format}), to, bytes);
}

void Scratch::FillExponents(uint32_t bits, DataFormat format, Int to, Int bytes) {
  CopyConstant(fills_.at({bits, format}) + kExponentsInFill, to, bytes);
}

void Scratch::CopyConstant(Int from, Int to, Int bytes) {
  const int64_t alignment = emitter_.schedule().placed().resources.device->l1_alignment;
  // The NoC needs both ends of a copy to be aligned alike.
  TensorPort(emitter_).CopyLocally(from + to % alignment, to, bytes);
}

}  // namespace tilewright::tensix
