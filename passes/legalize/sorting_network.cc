#include "passes/legalize/sorting_network.h"

#include <algorithm>
#include <utility>

#include "hlo/index/tiling.h"
#include "xla/division.h"

namespace tilewright::legalize {
namespace {

using enum Opcode;
using enum Comparison::Direction;

constexpr ElementType kS32 = ElementType::kS32;
constexpr int64_t kLanes = Tiling::kSide * Tiling::kSide;

// The low bits of an element's place number whole tiles, so that most layers move whole pages. Its
// high bits number lanes, beside the rows that are being sorted. Those come back to front, since
// the lowest is used most, and the farther apart two lanes are, the quicker they are to exchange.
class Network {
 public:
  Network(Builder& b, int64_t rows, int64_t length)
      : b_(b),
        rows_(rows),
        length_(length),
        bits_(Log2Ceiling(length)),
        padded_rows_(rows < Tiling::kSide ? int64_t{1} << Log2Ceiling(rows)
                                          : RoundUp(rows, Tiling::kSide)) {
    while (lane_bits_ < bits_ && lanes() % kLanes != 0) ++lane_bits_;
  }

  Instruction& In(Instruction& matrix, int64_t padding) {
    Instruction& padded = PaddedTo(b_, PaddedTo(b_, matrix, 0, padded_rows_, padding), 1,
                                   int64_t{1} << bits_, padding);
    Instruction& cut = b_.Reshape(padded, {padded_rows_, int64_t{1} << lane_bits_, tiles()});
    return InPlainOrder(b_, b_.Reshape(b_.Transpose(cut, {2, 1, 0}), shape().dims()));
  }

  // Where each element that went in came from.
  Instruction& Positions() {
    const Shape cut(kS32, {tiles(), int64_t{1} << lane_bits_, padded_rows_});
    Instruction& first = With(b_, kMultiply, b_.Iota(cut, 1), tiles());
    return InPlainOrder(b_, b_.Reshape(b_.Binary(kAdd, first, b_.Iota(cut, 0)), shape().dims()));
  }

  // Each merge starts with partners that mirror each other, so all pairs sort the same way.
  Values Sorted(Values state, IsOutOfOrder is_out_of_order, bool is_antisymmetric) {
    for (int top = 0; top < bits_; ++top) {
      for (int bit = top; bit >= 0; --bit) {
        Values others;
        for (Instruction* array : state)
          others.push_back(&Flipped(*array, bit == top ? 0 : bit, bit));
        Instruction& swaps =
            Swaps(state, others, IsEarlier(bit), is_out_of_order, is_antisymmetric);
        for (size_t i = 0; i < state.size(); ++i)
          state[i] = &b_.Select(swaps, *others[i], *state[i]);
      }
    }
    return state;
  }

  Instruction& Out(Instruction& array) {
    const Shape wanted(kS32, {rows_, int64_t{1} << lane_bits_});
    Instruction& lane = b_.Binary(
        kAdd, With(b_, kMultiply, ReversedBits(b_, b_.Iota(wanted, 1), lane_bits_), padded_rows_),
        b_.Iota(wanted, 0));
    Instruction& by_lane =
        InPlainOrder(b_, b_.Transpose(b_.Reshape(array, {tiles(), lanes()}), {1, 0}));
    Instruction& runs = Take(b_, by_lane, 0, b_.Reshape(lane, {wanted.element_count()}));
    return b_.SliceInDim(b_.Reshape(runs, {rows_, int64_t{1} << bits_}), 1, 0, length_);
  }

 private:
  int tile_bits() const { return bits_ - lane_bits_; }
  int64_t tiles() const { return int64_t{1} << tile_bits(); }
  int64_t lanes() const { return padded_rows_ << lane_bits_; }
  int64_t columns() const { return std::min(lanes(), Tiling::kSide); }
  Shape shape() const { return Shape(kS32, {tiles(), lanes() / columns(), columns()}); }
  // Between lanes whose places differ in this bit alone.
  int64_t Distance(int bit) const { return lanes() >> (bit - tile_bits() + 1); }

  // `x` with the middle one of three parts of a dimension back to front.
  Instruction& Reversed(Instruction& x, int64_t dimension, int64_t middle, int64_t inner) {
    if (middle <= 1) return x;
    Dims cut = x.shape().dims();
    cut[dimension] /= middle * inner;
    cut.insert(cut.begin() + dimension + 1, {middle, inner});
    return b_.Reshape(b_.Reverse(b_.Reshape(x, cut), {dimension + 1}), x.shape().dims());
  }

  // The elements whose places differ in the bits from `low` to `high`.
  Instruction& Flipped(Instruction& x, int low, int high) {
    Instruction* moved = &x;
    if (low < tile_bits()) {
      moved =
          &Reversed(x, 0, int64_t{2} << (std::min(high, tile_bits() - 1) - low), int64_t{1} << low);
    }
    if (high < tile_bits()) return *moved;
    const int64_t above = 2 * Distance(std::max(low, tile_bits()));
    const int64_t least = Distance(high);
    const int64_t of_rows = std::max(least, columns());
    moved = &Reversed(*moved, 1, above / of_rows, of_rows / columns());
    if (least >= columns()) return *moved;
    return Take(
        b_, *moved, 2,
        With(b_, kXor, b_.Iota(Shape(kS32, {columns()}), 0), std::min(above, columns()) - least));
  }

  Instruction& IsEarlier(int bit) {
    const bool is_of_tiles = bit < tile_bits();
    const int64_t distance = is_of_tiles ? int64_t{1} << bit : Distance(bit);
    const bool is_of_rows = !is_of_tiles && distance >= columns();
    Instruction& place = b_.Iota(shape(), is_of_tiles ? 0 : is_of_rows ? 1 : 2);
    const int64_t apart = is_of_rows ? distance / columns() : distance;
    return CompareWith(b_, kEq,
                       std::has_single_bit(static_cast<uint64_t>(apart))
                           ? With(b_, kAnd, place, apart)
                           : With(b_, kAnd, With(b_, kDivide, place, apart), 1),
                       0);
  }

  Instruction& Swaps(const Values& own, const Values& others, Instruction& is_earlier,
                     IsOutOfOrder is_out_of_order, bool is_antisymmetric) {
    if (is_antisymmetric) return b_.Compare(kEq, is_out_of_order(others, own), is_earlier);
    // Both partners ask the same question, so they agree even if the comparator is no order.
    Values later;
    Values earlier;
    for (size_t i = 0; i < own.size(); ++i) {
      later.push_back(&b_.Select(is_earlier, *others[i], *own[i]));
      earlier.push_back(&b_.Select(is_earlier, *own[i], *others[i]));
    }
    return is_out_of_order(later, earlier);
  }

  Builder& b_;
  int64_t rows_;
  int64_t length_;
  int bits_;
  int64_t padded_rows_;
  int lane_bits_ = 0;
};

}  // namespace

Values SortedByNetwork(Builder& b, Values matrices, int64_t padding, IsOutOfOrder is_out_of_order,
                       bool is_antisymmetric) {
  Network network(b, matrices[0]->shape().dim(0), matrices[0]->shape().dim(1));
  for (Instruction*& matrix : matrices)
    matrix =
        matrix == nullptr ? &network.Positions() : &network.In(*matrix, std::exchange(padding, 0));
  matrices = network.Sorted(std::move(matrices), is_out_of_order, is_antisymmetric);
  for (Instruction*& array : matrices) array = &network.Out(*array);
  return matrices;
}

}  // namespace tilewright::legalize
