// Copies of tiles to DST. Metalium's own add zero to a tile on its way to a 32-bit DST, which loses
// subnormals, NaNs and the sign of a zero, and they transpose words with what ttsim refuses.

#pragma once

#include <cstdint>

#include "setup.hpp"

#ifdef TRISC_MATH
#include "moves.hpp"
#endif
#ifdef TRISC_UNPACK
#include "llk_unpack_A_api.h"
#endif

namespace tw {

#if defined(TRISC_UNPACK) || defined(TRISC_MATH)

// All 16-bit elements move as bf16 does, unless they are to be packed raw.
constexpr uint32_t format_to_copy(uint32_t buffer, bool raw) {
  const uint32_t stored = unpack_src_format[buffer];
  return stored == kBf16 || stored == kU16 ? (raw ? kU16 : kBf16) : stored;
}

// Those go straight to DST, since the source registers are too narrow.
constexpr bool has_words(uint32_t format) { return format == kF32 || format == kU32; }

#endif

#if defined(TRISC_UNPACK)

template <uint32_t format, bool transpose>
[[gnu::noinline]] void reinit_copy(uint32_t tile_size) {
  set_source_a(format, format, tile_size);
  cfg_reg_rmw_tensix<THCON_SEC0_REG2_Haloize_mode_RMW>(transpose);
  if constexpr (format == kU8) cfg_reg_rmw_tensix<ALU_FORMAT_SPEC_REG0_SrcAUnsigned_RMW>(1);
  if constexpr (has_words(format)) {
    _llk_unpack_A_init_<BroadcastType::NONE, false, EltwiseBinaryReuseDestType::NONE, true>(
        0, 0, FACE_R_DIM, 4, format, format);
  } else {
    TTI_SETADCXX(p_setadc::UNP_A, TILE_R_DIM * TILE_C_DIM - 1, 0);
    ckernel_template whole_tile(
        1, 1, TT_OP_UNPACR(SrcA, 0, 0, 0, 0, 1, 1, p_unpacr::RAREFYB_DISABLE, 0, 0, 0, 0, 1));
    whole_tile.program(instrn_buffer);
  }
}

template <bool to_dst>
[[gnu::noinline]] void unpack_for_copy(uint32_t address) {
  _llk_unpack_A_<BroadcastType::NONE, false, EltwiseBinaryReuseDestType::NONE, to_dst>(
      address, false, kF32, kF32);
}

// Hands math a bank of a source register to work in.
template <uint32_t source>
ALWI void lend_source() {
#ifdef ARCH_BLACKHOLE
  TTI_UNPACR_NOP(source, 0, 0, p_unpacr_nop::SET_DVALID, 0, /*waits for its own bank*/ 1, 0, 0,
                 p_unpacr_nop::UNP_ZEROSRC);
#else
  TTI_STALLWAIT(p_stall::STALL_UNPACK,
                p_stall::UNPACK | (source == SrcA ? p_stall::SRCA_CLR : p_stall::SRCB_CLR));
  TTI_UNPACR_NOP(source, p_unpacr_nop::UNP_SET_DVALID);
#endif
}

#elif defined(TRISC_MATH)

[[gnu::noinline]] inline void reinit_moves(uint32_t format) {
  move_as(format);
  addr_mod_t{}.set(kStay);
  TTI_SETC16(CLR_DVALID_SrcA_Disable_ADDR32, 0);
  math::reset_counters(p_setrwc::SET_ABD_F);
}

[[gnu::noinline]] inline void receive_words(uint32_t slot) {
  math::math_unpack_to_dest_math_ready();
  math::set_dst_write_addr<DstTileLayout::Default, DstTileShape::Tile32x32, true>(slot);
  math::math_unpack_to_dest_tile_ready();
#ifdef ARCH_BLACKHOLE
  // Its unpacker may fail to mark the rows as written.
  for (uint32_t face = 0; face < 4; ++face)
    TT_ZEROACC(p_zeroacc::CLR_16, 1, 1, kStay, first_face(slot) + face);
#endif
}

#endif

// The broadcast follows the transposition.
template <uint32_t buffer, BroadcastType broadcast = BroadcastType::NONE, bool transpose = false,
          bool raw = false>
ALWI void copy_tile([[maybe_unused]] uint32_t tile, [[maybe_unused]] uint32_t slot) {
#if defined(TRISC_UNPACK) || defined(TRISC_MATH)
  constexpr uint32_t format = format_to_copy(buffer, raw);
  constexpr bool of_words = has_words(format);
  constexpr bool broadcasts = broadcast != BroadcastType::NONE;
  constexpr bool needs_b = broadcasts || (of_words && transpose);
#endif
#if defined(TRISC_UNPACK)
  constexpr bool transposes = transpose && !of_words;
  if (needs_init<kCopy, transposes, format, 0>())
    reinit_copy<format, transposes>(tile_size(buffer));
  unpack_for_copy<of_words>(get_local_cb_interface(buffer).fifo_rd_ptr - 1 +
                            tile * tile_size(buffer));
  if constexpr (needs_b) lend_source<SrcB>();
  if constexpr (needs_b && of_words) lend_source<SrcA>();
#elif defined(TRISC_MATH)
  constexpr uint32_t moved_as = of_words ? kBf16 : kWholeMoves;
  if (needs_init<kCopy, 0, moved_as, 0>()) reinit_moves(moved_as);
  if constexpr (of_words) receive_words(slot);
  if constexpr (needs_b || !of_words) select_slot(slot);
  if constexpr (needs_b) await_sources();
  if constexpr (!of_words) move_tile_to_dst<transpose>();
  if constexpr (of_words && transpose) transpose_words();
  if constexpr (broadcasts) broadcast_in_dst<broadcast, of_words>();
  if constexpr (needs_b || !of_words)
    release_sources<needs_b ? p_setrwc::CLR_AB : p_setrwc::CLR_A>();
#endif
}

}  // namespace tw
