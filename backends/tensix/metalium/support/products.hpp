// The matrix unit's products and sums.

#pragma once

#include <cstdint>

#include "compute_kernel_api/matmul.h"
#include "setup.hpp"

#ifdef TRISC_MATH
#include "llk_math_binary_api.h"
#endif

namespace tw {

#if defined(TRISC_UNPACK) || defined(TRISC_MATH)

// The first buffer with this one's format. All such share their set-up, and its code.
constexpr uint32_t source_like(uint32_t buffer) {
  uint32_t first = 0;
  while (unpack_src_format[first] != unpack_src_format[buffer]) ++first;
  return first;
}

constexpr uint32_t format_to_multiply(uint32_t buffer) {
  return unpack_src_format[buffer] == kF32 ? kTf32 : unpack_src_format[buffer];
}

template <uint32_t a, uint32_t b>
ALWI void set_sources() {
  UNPACK((set_source_a(unpack_src_format[a], format_to_multiply(a), tile_size(a))));
  UNPACK((set_source_b(unpack_src_format[b], format_to_multiply(b), tile_size(b))));
  MATH((set_math_formats(format_to_multiply(a), format_to_multiply(b), /*moves=*/false)));
}

// The left factor goes to source B.
template <uint32_t left, uint32_t right, bool transpose>
[[gnu::noinline]] void reinit_matmul(int32_t columns, int32_t rows, int32_t stride) {
  set_sources<right, left>();
  mm_block_init_short(left, right, transpose, columns, rows, stride);
}

template <EltwiseBinaryType type, BroadcastType broadcast, uint32_t a, uint32_t b, bool accumulates,
          int phases>
[[gnu::noinline]] void reinit_binary() {
  set_sources<a, b>();
  MATH((llk_math_eltwise_binary_init<type, broadcast, phases>(/*transpose=*/0, accumulates)));
  UNPACK((llk_unpack_AB_init<broadcast>(a, b)));
}

#endif

#ifdef TRISC_MATH

// The matrix unit adds a product to what its slot holds.
[[gnu::noinline]] inline void clear_slot(uint32_t slot) {
#ifdef ARCH_BLACKHOLE
  for (uint32_t face = 0; face < 4; ++face)
    TT_ZEROACC(p_zeroacc::CLR_16, DST_ACCUM_MODE, 0, ADDR_MOD_1, first_face(slot) + face);
#else
  constexpr uint32_t blocks = DST_ACCUM_MODE ? 8 : 4;
  for (uint32_t block = 0; block < blocks; ++block) {
    TT_ZEROACC(p_zeroacc::CLR_16, ADDR_MOD_1,
               (get_dest_buffer_base() >> 4) + slot * blocks + block);
  }
#endif
}

// Metalium's own would clear two faces of the slot on Wormhole.
ALWI void multiply_by_column(uint32_t slot) {
  select_slot(slot);
  for (int half = 0; half < 2; ++half) {
    ckernel_template::run(instrn_buffer);
    ckernel_template::run(instrn_buffer);
    TTI_SETRWC(p_setrwc::CLR_B, 0, 0, 0, 0, 0);
  }
  math::clear_dst_reg_addr();
}

#endif

// Before matmul_block.
template <uint32_t a, uint32_t b, bool transpose>
ALWI void init_matmul(int32_t columns, int32_t rows, int32_t stride) {
#if defined(TRISC_UNPACK) || defined(TRISC_MATH)
  constexpr uint32_t left = source_like(a);
  constexpr uint32_t right = source_like(b);
  const bool is_new_block = changes(setup.block, stride << 16 | rows << 8 | columns);
  if (needs_init<kMatmul, transpose, unpack_src_format[a], unpack_src_format[b]>() || is_new_block)
    reinit_matmul<left, right, transpose>(columns, rows, stride);
#endif
}

// As add_tiles, sub_tiles, mul_tiles and their _bcast forms. A product that `accumulates` takes all
// four phases, whatever the kernel's fidelity.
template <EltwiseBinaryType type, BroadcastType broadcast, uint32_t a, uint32_t b,
          bool accumulates = false>
ALWI void combine_tiles([[maybe_unused]] uint32_t a_tile, [[maybe_unused]] uint32_t b_tile,
                        [[maybe_unused]] uint32_t slot) {
#if defined(TRISC_UNPACK) || defined(TRISC_MATH)
#ifdef TRISC_MATH
  constexpr int phases = type != ELWMUL ? 0 : accumulates ? 4 : MATH_FIDELITY;
#else
  constexpr int phases = 0;
#endif
  constexpr uint32_t variant = accumulates << 8 | uint32_t(type) << 4 | uint32_t(broadcast);
  if (needs_init<kBinary, variant, unpack_src_format[a], unpack_src_format[b]>())
    reinit_binary<type, broadcast, source_like(a), source_like(b), accumulates, phases>();
#endif
  UNPACK((llk_unpack_AB<broadcast>(a, b, a_tile, b_tile)));
#ifdef TRISC_MATH
  if constexpr (type == ELWMUL && !accumulates) clear_slot(slot);
  if constexpr (phases > 0 && broadcast == BroadcastType::COL) {
    multiply_by_column(slot);
  } else {
    llk_math_eltwise_binary<type, broadcast, DST_ACCUM_MODE, phases>(a, b, slot, false);
  }
#endif
}

}  // namespace tw
