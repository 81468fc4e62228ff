// Moves between the source registers and DST, which lose no bit. They belong to the math thread.
//
// A source register has 19 bits. So a word moves as two halves: its upper half as a tf32, which
// also clears the lower, and then its lower half as a bf16.

#pragma once

#include <cstdint>
#include <utility>

#include "setup.hpp"

namespace tw {

// With it, an instruction's rows are those that it names.
constexpr int kStay = ADDR_MOD_0;
constexpr int kFaceRows = 16;

template <typename Step, int... numbers>
ALWI void repeat_for(Step step, std::integer_sequence<int, numbers...>) {
  (step(std::integral_constant<int, numbers>()), ...);
}

// Gives `step` each number as a constant, since an instruction in the code must be one.
template <int count, typename Step>
ALWI void repeat(Step step) {
  repeat_for(step, std::make_integer_sequence<int, count>());
}

ALWI void move_as(uint32_t format) { set_math_formats(format, format, /*moves=*/true); }

// The format in which all that a source register holds reaches DST.
constexpr uint32_t kWholeMoves = DST_ACCUM_MODE ? kTf32 : kBf16;

ALWI void await_sources() {
  TTI_STALLWAIT(p_stall::STALL_MATH, p_stall::SRCA_VLD | p_stall::SRCB_VLD);
}

template <int sources>
ALWI void release_sources() {
  TTI_SETRWC(sources, 0, 0, 0, 0, p_setrwc::SET_ABD);
}

constexpr int transposed_face(int face) { return face % 2 * 2 + face / 2; }

template <bool low, int from_row, int to_face>
ALWI void move_face_to_dst() {
  TTI_MOVA2D(low, from_row, kStay, p_mova2d::MOV_8_ROWS, to_face * kFaceRows);
  TTI_MOVA2D(low, from_row + 8, kStay, p_mova2d::MOV_8_ROWS, to_face * kFaceRows + 8);
}

// From source A. The unpacker has transposed each face, if it is to be.
template <bool transpose>
ALWI void move_tile_to_dst() {
  repeat<4>([](auto face) {
    move_face_to_dst<false, face * kFaceRows, transpose ? transposed_face(face) : face>();
  });
}

template <bool low, int face, int rows, int to_row>
ALWI void move_rows_to_b() {
  repeat<rows / 4>([](auto i) {
    TTI_MOVD2B(low, to_row + 4 * i, kStay, p_movd2b::MOV_4_ROWS, face * kFaceRows + 4 * i);
  });
}

// Only the second 16 rows of source B can be transposed.
template <bool low, int face, int to_row>
ALWI void transpose_face_into_a() {
  move_rows_to_b<low, face, kFaceRows, kFaceRows>();
  TTI_TRNSPSRCB;
  repeat<4>(
      [](auto i) { TTI_MOVB2A(to_row + 4 * i, kStay, p_movb2a::MOV_4_ROWS, kFaceRows + 4 * i); });
}

template <int first, int second>
ALWI void transpose_faces_of_words() {
  transpose_face_into_a<false, first, 0>();
  transpose_face_into_a<false, second, 16>();
  transpose_face_into_a<true, first, 32>();
  transpose_face_into_a<true, second, 48>();
  move_as(kTf32);
  move_face_to_dst<false, 0, transposed_face(first)>();
  move_face_to_dst<false, 16, transposed_face(second)>();
  move_as(kBf16);
  move_face_to_dst<true, 32, transposed_face(first)>();
  move_face_to_dst<true, 48, transposed_face(second)>();
}

[[gnu::noinline]] inline void transpose_words() {
  transpose_faces_of_words<0, 3>();
  transpose_faces_of_words<1, 2>();
}

// Puts what a broadcast repeats into half of source B.
template <BroadcastType broadcast, bool low>
ALWI void collect_for_broadcast() {
  constexpr bool of_column = broadcast == BroadcastType::COL;
  constexpr int rows = of_column ? kFaceRows : 4;
  move_rows_to_b<low, 0, rows, low * 32>();
  if constexpr (broadcast != BroadcastType::SCALAR)
    move_rows_to_b<low, of_column ? 2 : 1, rows, low * 32 + kFaceRows>();
}

template <BroadcastType broadcast, bool low>
ALWI void broadcast_collected() {
  if constexpr (broadcast == BroadcastType::COL) {
    repeat<16>([](auto i) {
      TTI_MOVB2D(low, low * 32 + i / 8 * kFaceRows + i % 4 * 4, kStay,
                 p_movb2d::MOV_4_ROWS_D0_BRCST, 4 * i);
    });
  } else if constexpr (broadcast == BroadcastType::ROW) {
    repeat<8>([](auto i) {
      TTI_MOVB2D(low, low * 32 + i / 2 % 2 * kFaceRows, kStay, p_movb2d::MOV_8_ROW_BRCST, 8 * i);
    });
  } else {
    repeat<8>([](auto i) {
      TTI_MOVB2D(low, low * 32, kStay, p_movb2d::MOV_8_ROW_BRCST_D0_BRCST, 8 * i);
    });
  }
}

template <BroadcastType broadcast, bool of_words>
[[gnu::noinline]] void broadcast_in_dst() {
  collect_for_broadcast<broadcast, false>();
  if constexpr (of_words) {
    collect_for_broadcast<broadcast, true>();
    move_as(kTf32);
  }
  broadcast_collected<broadcast, false>();
  if constexpr (of_words) {
    move_as(kBf16);
    broadcast_collected<broadcast, true>();
  }
}

}  // namespace tw
