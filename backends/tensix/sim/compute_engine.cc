#include "backends/tensix/sim/compute_engine.h"

#include <algorithm>
#include <array>
#include <bit>

#include "backends/tensix/sim/vector_math.h"

namespace tilewright::tensix {
namespace {

// The mantissa bits that reach the multiplier, whose two inputs differ in width. Each is split into
// a high and a low part, and the phases add high x high, low A x high B, high A x low B, low x low.
constexpr int kSourceBits = 10;
constexpr int kHighBitsOfA = 4;
constexpr int kAllBitsOfA = 9;
constexpr int kHighBitsOfB = 6;

int BitsOfA(Fidelity fidelity) { return fidelity == Fidelity::kLoFi ? kHighBitsOfA : kAllBitsOfA; }
int BitsOfB(Fidelity fidelity) { return fidelity == Fidelity::kHiFi4 ? kSourceBits : kHighBitsOfB; }

int MantissaBits(DataFormat format) {
  switch (format) {
    case DataFormat::kBfp4:
      return 2;
    case DataFormat::kBfp8:
      return 6;
    case DataFormat::kBf16:
      return 7;
    case DataFormat::kF16:
      return 10;
    default:
      return 23;
  }
}

StoredTile Nth(StoredTile first, int64_t n) {
  return {first.format, first.bytes + n * TileBytes(first.format)};
}

void UnpackSource(StoredTile stored, int mantissa_bits, Tile& tile) {
  Unpack(stored.format, stored.bytes, tile);
  if (MantissaBits(stored.format) > mantissa_bits) Truncate(mantissa_bits, tile);
}

void Combine(VectorOp op, const Tile& a, const Tile& b, Tile& result) {
  ApplyVectorOp(op, a.words, b.words, b.words, result.words);
}

// The other phases have already given whatever infinities and NaNs there should be.
void ZeroNonFinite(Tile& tile) {
  for (uint32_t& word : tile.words) word = (word & 0x7f800000) == 0x7f800000 ? 0 : word;
}

// HiFi3 is the one fidelity that is no product of two truncated operands. These are the factors of
// its third phase.
void UnpackHighOfA(StoredTile stored, Tile& tile) {
  UnpackSource(stored, kHighBitsOfA, tile);
  ZeroNonFinite(tile);
}

void UnpackLowOfB(StoredTile stored, Tile& tile) {
  Tile high;
  UnpackSource(stored, kHighBitsOfB, high);
  UnpackSource(stored, kSourceBits, tile);
  Combine(VectorOp::kSubtract, tile, high, tile);
  ZeroNonFinite(tile);
}

bool NeedsThirdPhase(Fidelity fidelity, DataFormat b) {
  return fidelity == Fidelity::kHiFi3 && MantissaBits(b) > kHighBitsOfB;
}

template <typename Function>
constexpr Tile TileOf(Function word_at) {
  Tile tile = {};
  for (uint32_t i = 0; i < kTileElements; ++i) tile.words[i] = word_at(i);
  return tile;
}
constexpr Tile kZeros = {};
constexpr Tile kOnes = TileOf([](uint32_t /*i*/) { return std::bit_cast<uint32_t>(1.0F); });
constexpr Tile kRows = TileOf([](uint32_t i) { return i / kTileSide; });
constexpr Tile kColumns = TileOf([](uint32_t i) { return i % kTileSide; });

// The vector registers, each as wide as a tile. One that was loaded only points at its source.
class Registers {
 public:
  Registers() {
    values_.fill(&kZeros);
    values_[kOneRegister] = &kOnes;
  }

  const Tile& operator[](int index) const { return *values_[index]; }
  void Refer(int index, const Tile& tile) { values_[index] = &tile; }
  Tile& Own(int index) {
    values_[index] = &storage_[index];
    return storage_[index];
  }
  void Fill(int index, uint32_t word) {
    Tile& tile = Own(index);
    tile.words[0] = word;
    ApplySpread(Spread::kFirstElement, tile);
  }

 private:
  std::array<const Tile*, kVectorRegisters> values_;
  std::array<Tile, kZeroRegister> storage_;
};

// Whether `later` reads a register before writing it.
bool IsLive(uint8_t index, absl::Span<const VectorInstruction> later) {
  for (const auto& [op, result, operands, immediate] : later) {
    if (std::count(operands.begin(), operands.begin() + Arity(op), index) > 0) return true;
    if (op != VectorOp::kStore && result == index) break;
  }
  return false;
}

}  // namespace

Tile& ComputeEngine::Slot(int64_t slot) {
  if ((valid_slots_ >> slot & 1) == 0) dst_[slot] = {};
  return Overwritten(slot);
}

Tile& ComputeEngine::Overwritten(int64_t slot) {
  valid_slots_ |= 1U << slot;
  return dst_[slot];
}

void ComputeEngine::RoundToDst(Tile& tile) const {
  if (!wide_dst_) Combine(VectorOp::kRoundToBf16, tile, tile, tile);
}

void ComputeEngine::Copy(StoredTile tile, int64_t slot, Spread spread, bool transpose) {
  Tile& to = Overwritten(slot);
  Unpack(tile.format, tile.bytes, to);
  ApplySpread(spread, to);
  if (transpose) Transpose(to);
}

// The left operand goes to source B, and the right to source A.
void ComputeEngine::Matmul(StoredTile a, StoredTile b, int64_t slot, int64_t rows, int64_t columns,
                           int64_t a_stride, bool transpose_b) {
  const auto multiply = [&](auto unpack_left, auto unpack_right) {
    std::array<Tile, kMaxSlots> lefts;
    Tile right;
    for (int64_t row = 0; row < rows; ++row) unpack_left(Nth(a, row * a_stride), lefts[row]);
    for (int64_t column = 0; column < columns; ++column) {
      unpack_right(Nth(b, column), right);
      if (transpose_b) Transpose(right);
      for (int64_t row = 0; row < rows; ++row) {
        MultiplyAccumulate(lefts[row], right, wide_dst_, Slot(slot + row * columns + column));
      }
    }
  };
  multiply([&](StoredTile from, Tile& to) { UnpackSource(from, BitsOfB(fidelity_), to); },
           [&](StoredTile from, Tile& to) { UnpackSource(from, BitsOfA(fidelity_), to); });
  if (NeedsThirdPhase(fidelity_, a.format)) multiply(UnpackLowOfB, UnpackHighOfA);
}

void ComputeEngine::Elementwise(Op op, StoredTile a, StoredTile b, int64_t slot, Spread spread) {
  if (op == Op::kAccumulateSums || op == Op::kAccumulateProducts)
    return Accumulate(op == Op::kAccumulateProducts, a, b, slot, spread);
  const bool multiplies = op == Op::kMultiplyTiles;
  Tile& result = Overwritten(slot);
  Tile left;
  Tile right;
  UnpackSource(a, multiplies ? BitsOfA(fidelity_) : kSourceBits, left);
  UnpackSource(b, multiplies ? BitsOfB(fidelity_) : kSourceBits, right);
  ApplySpread(spread, right);
  Combine(multiplies            ? VectorOp::kMultiply
          : op == Op::kAddTiles ? VectorOp::kAdd
                                : VectorOp::kSubtract,
          left, right, result);
  if (multiplies && NeedsThirdPhase(fidelity_, b.format)) {
    UnpackHighOfA(a, left);
    UnpackLowOfB(b, right);
    ApplySpread(spread, right);
    ApplyVectorOp(VectorOp::kMultiplyAdd, left.words, right.words, result.words, result.words);
  }
  RoundToDst(result);
}

void ComputeEngine::Accumulate(bool multiplies, StoredTile a, StoredTile b, int64_t slot,
                               Spread spread) {
  Tile& sum = Slot(slot);
  Tile left;
  Tile right;
  UnpackSource(a, multiplies ? kAllBitsOfA : kSourceBits, left);
  UnpackSource(b, kSourceBits, right);
  ApplySpread(spread, right);
  Combine(multiplies ? VectorOp::kMultiply : VectorOp::kAdd, left, right, left);
  Combine(VectorOp::kAdd, sum, left, sum);
  RoundToDst(sum);
}

void ComputeEngine::RunRoutine(const VectorRoutine& routine, absl::Span<const uint32_t> scalars) {
  Registers registers;
  const auto store = [&](uint8_t from, Tile& to, absl::Span<const VectorInstruction> later) {
    for (uint8_t index = 0; index < kGeneralVectorRegisters; ++index) {
      if (&registers[index] == &to && IsLive(index, later)) registers.Own(index) = to;
    }
    if (&registers[from] != &to) to = registers[from];
    RoundToDst(to);
  };
  for (const absl::Span<const VectorInstruction> code :
       {absl::MakeSpan(routine.setup), absl::MakeSpan(routine.body)}) {
    for (size_t i = 0; i < code.size(); ++i) {
      const auto& [op, result, operands, immediate] = code[i];
      switch (op) {
        case VectorOp::kLoad:
          registers.Refer(result, Slot(immediate));
          break;
        case VectorOp::kStore:
          store(operands[0], Overwritten(immediate), code.subspan(i + 1));
          break;
        case VectorOp::kConstant:
          registers.Fill(result, immediate);
          break;
        case VectorOp::kScalar:
          registers.Fill(result, scalars[immediate]);
          break;
        case VectorOp::kLaneRow:
          registers.Refer(result, kRows);
          break;
        case VectorOp::kLaneColumn:
          registers.Refer(result, kColumns);
          break;
        default: {
          std::array<const uint32_t*, 3> in = {kZeros.words, kZeros.words, kZeros.words};
          for (int j = Arity(op) - 1; j >= 0; --j) in[j] = registers[operands[j]].words;
          ApplyVectorOp(op, in[0], in[1], in[2], registers.Own(result).words);
        }
      }
    }
  }
}

void ComputeEngine::ApplyFunction(VectorFunction function, int64_t slot, int64_t second) {
  ApplyVectorFunction(function, Slot(slot), Slot(Arity(function) == 2 ? second : slot));
  RoundToDst(Slot(slot));
}

void ComputeEngine::Fold(int64_t slot, VectorOp op, bool across_columns) {
  Tile& tile = Slot(slot);
  if (across_columns) Transpose(tile);
  for (int64_t lanes = kTileElements / 2; lanes >= kTileSide; lanes /= 2) {
    ApplyVectorOp(op, tile.words, tile.words + lanes, tile.words, tile.words, lanes);
  }
  for (int64_t row = 1; across_columns && row < kTileSide; ++row)
    tile.words[row * kTileSide] = tile.words[row];
  ApplySpread(across_columns ? Spread::kFirstColumn : Spread::kFirstRow, tile);
  RoundToDst(tile);
}

void ComputeEngine::PackTile(int64_t slot, StoredTile tile, Packing packing) {
  if (packing == Packing::kOverwrite) return Pack(Slot(slot), tile.format, tile.bytes);
  Tile result;
  if (packing == Packing::kRelu) {
    Combine(VectorOp::kMaximum, Slot(slot), kZeros, result);
  } else {
    Unpack(tile.format, tile.bytes, result);
    Combine(IsFloat(tile.format) ? VectorOp::kAdd : VectorOp::kIntAdd, result, Slot(slot), result);
  }
  Pack(result, tile.format, tile.bytes);
}

}  // namespace tilewright::tensix
