// The vector unit's work on whole tiles in DST. It belongs to the math thread.

#pragma once

#include "integers.hpp"
#include "llk_math_eltwise_unary_sfpu.h"
#include "setup.hpp"

// A function of its own keeps a kernel small, and has all of the vector registers. The compiler
// would take a move for dead code if only replayed instructions read it.
#define TW_ROUTINE [[gnu::noinline, gnu::optimize("no-dce")]] inline void

namespace tw {

// Has the vector unit wait for the matrix unit, and start at the first pass of a slot.
struct VectorScope {
  TW_INLINE explicit VectorScope(int slot = 0) {
    setup.block = 0;  // The compiler may use the replay buffer, which holds a product's code.
    _llk_math_eltwise_unary_sfpu_init_<SfpuType::unused>();
    _llk_math_eltwise_unary_sfpu_start_<DST_SYNC_MODE>(slot);
  }
  TW_INLINE ~VectorScope() { _llk_math_eltwise_unary_sfpu_done_(); }
};

// NOLINTBEGIN(bugprone-macro-parentheses): it declares `pass`.
#define TW_FOR_EACH_PASS(pass) \
  _Pragma("GCC unroll 1") for (int pass = 0; pass < tw::kPasses; ++pass, tw::next_pass())
// NOLINTEND(bugprone-macro-parentheses)

template <Vec (*function)(Operand)>
TW_ROUTINE apply(int slot) {
  const VectorScope scope(slot);
  TW_FOR_EACH_PASS(pass) store(function({0}), 0);
}

template <Vec (*function)(Operand, Operand), int slot, int second>
TW_ROUTINE apply() {
  const VectorScope scope;
  TW_FOR_EACH_PASS(pass) store(function({slot}, {second}), slot);
}

TW_ROUTINE clear(int slot) {
  const VectorScope scope(slot);
  TW_FOR_EACH_PASS(pass) store(zero(), 0);
}

// Between DST's words, and the form in which the unpacker leaves a narrow type and the packer takes
// it. An f16 travels as a 16-bit integer, since the chip's own f16 has no infinity or NaN.

TW_ROUTINE widen_u16(int slot) {
  const VectorScope scope(slot);
  TW_FOR_EACH_PASS(pass) store(load<Width::kHalfWord>(0), 0);
}

TW_ROUTINE widen_f16(int slot) {
  const VectorScope scope(slot);
  TW_FOR_EACH_PASS(pass) store(decode_f16(load<Width::kHalfWord>(0)), 0);
}

// The packer would saturate.
TW_ROUTINE narrow_u8(int slot) {
  const VectorScope scope(slot);
  TW_FOR_EACH_PASS(pass) store(load(0) << 24 >> 24, 0);
}

TW_ROUTINE narrow_u16(int slot) {
  const VectorScope scope(slot);
  TW_FOR_EACH_PASS(pass) store<Width::kHalfWord>(load(0), 0);
}

TW_ROUTINE narrow_f16(int slot) {
  const VectorScope scope(slot);
  TW_FOR_EACH_PASS(pass) store<Width::kHalfWord>(encode_f16(load(0)), 0);
}

// Spreads and folds.

// Runs `body` at the first pass of each strip: `count` that are `step` apart, in each of two faces.
template <int count, int step, int other_face, void (*body)()>
TW_INLINE void for_each_strip() {
#pragma GCC unroll 1
  for (int face = 0; face < 2; ++face, skip<other_face - count * step>()) {
#pragma GCC unroll 1
    for (int strip = 0; strip < count; ++strip, skip<step>()) body();
  }
}

// A strip of four rows.
template <Vec (*value_of_rows)()>
TW_INLINE void fill_rows() {
  const Vec value = value_of_rows();
  store(value, 0);
  store(value, 0, kOddColumns);
  store(value, 0, kRightFace);
  store(value, 0, kRightFace + kOddColumns);
}

template <Vec (*value_of_rows)()>
TW_ROUTINE fill_all_rows(int slot) {
  const VectorScope scope(slot);
  for_each_strip<4, kNextRows, kLowerFace, fill_rows<value_of_rows>>();
}

// A strip of every other column of a face, and of the face below.
template <Vec (*value_of_columns)()>
TW_INLINE void fill_columns() {
  const Vec value = value_of_columns();
#pragma GCC unroll 8
  for (int i = 0; i < 8; ++i) store(value, 0, i / 4 * kLowerFace + i % 4 * kNextRows);
}

template <Vec (*value_of_columns)()>
TW_ROUTINE fill_all_columns(int slot) {
  const VectorScope scope(slot);
  for_each_strip<2, kOddColumns, kRightFace, fill_columns<value_of_columns>>();
}

// Every lane of a row gets all eight, combined.
template <Vec (*combine)(Vec, Vec)>
TW_INLINE Vec fold_lanes(Vec a) {
  a = combine(a, rotate_rows(rotate_rows(rotate_rows(rotate_rows(a)))));
  a = combine(a, rotate_rows(rotate_rows(a)));
  return combine(a, rotate_rows(a));
}

TW_INLINE Vec add(Vec a, Vec b) { return a + b; }
TW_INLINE Vec multiply(Vec a, Vec b) { return a * b; }
TW_INLINE Vec bit_and(Vec a, Vec b) { return a & b; }
TW_INLINE Vec bit_or(Vec a, Vec b) { return a | b; }
TW_INLINE Vec bit_xor(Vec a, Vec b) { return a ^ b; }

TW_INLINE Vec first_row() {
  repeat_rows();
  return load(0);
}

TW_INLINE Vec first_column() {
  return fold_lanes<bit_or>(if_zero(twice_lane_number() << 28, load(0), zero()));
}

TW_INLINE void spread_first_row(int slot) { fill_all_columns<first_row>(slot); }
TW_INLINE void spread_first_column(int slot) { fill_all_rows<first_column>(slot); }

// Both folds combine elements that are 16 apart, then 8, 4, 2 and 1, as the simulator does.

template <Vec (*combine)(Vec, Vec)>
TW_INLINE Vec fold_pair(int pass, int distance) {
  return combine(load(0, pass), load(0, pass + distance));
}

template <Vec (*combine)(Vec, Vec)>
TW_INLINE Vec folded_rows() {
  const Vec even = fold_lanes<combine>(fold_pair<combine>(0, kRightFace));
  return combine(even, fold_lanes<combine>(fold_pair<combine>(kOddColumns, kRightFace)));
}

template <Vec (*combine)(Vec, Vec)>
TW_INLINE Vec folded_columns() {
  Vec a = fold_pair<combine>(0, kLowerFace);
  a = combine(a, fold_pair<combine>(2 * kNextRows, kLowerFace));
  Vec b = fold_pair<combine>(kNextRows, kLowerFace);
  b = combine(b, fold_pair<combine>(3 * kNextRows, kLowerFace));
  store(combine(a, b), 0);
  repeat_rows();
  a = fold_pair<combine>(0, 2 * kNextRows);
  return combine(a, fold_pair<combine>(kNextRows, 2 * kNextRows));
}

template <Vec (*combine)(Vec, Vec)>
TW_INLINE void fold_across(int slot) {
  fill_all_rows<folded_rows<combine>>(slot);
}

template <Vec (*combine)(Vec, Vec)>
TW_INLINE void fold_down(int slot) {
  fill_all_columns<folded_columns<combine>>(slot);
}

}  // namespace tw
