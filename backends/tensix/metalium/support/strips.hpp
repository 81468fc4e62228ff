// Tiles that lie in L1 as parts of strips: 32 plain rows, each `strip_tiles` tiles wide.

#pragma once

#include <cstdint>

#include "copies.hpp"
#include "packing.hpp"
#include "routines.hpp"

namespace tw {

#if defined(TRISC_UNPACK) || defined(TRISC_PACK)

// Of a tile's first row from the start of its block, in units of 16 bytes, as is the tile's size.
constexpr uint32_t offset_in_strips(uint32_t tile, uint32_t strip_tiles, uint32_t size) {
  const uint32_t column = tile % strip_tiles;
  return (tile - column) * size + column * (size / TILE_R_DIM);
}

#endif

#if defined(TRISC_UNPACK)

template <uint32_t format>
[[gnu::noinline]] void reinit_tilize(uint32_t tile_size, uint32_t strip_tiles) {
  reinit_copy<format, false>(tile_size);
  set_row_step(strip_tiles * tile_size / TILE_R_DIM);
}

#ifndef ARCH_BLACKHOLE
// Wormhole takes 16 elements from each row, and so a face at a time.
template <bool to_dst>
[[gnu::noinline]] void unpack_faces(uint32_t address, uint32_t strip_tiles) {
  TTI_SETADCZW(p_setadc::UNP_A, 0, 0, 0, 0, 0b1111);
  wait_for_next_context(2);
  get_cfg_pointer()[unp_cfg_context == 0 ? THCON_SEC0_REG3_Base_address_ADDR32
                                         : THCON_SEC0_REG3_Base_cntx1_address_ADDR32] = address;
  if constexpr (to_dst) {
    set_dst_write_addr(unp_cfg_context, kF32);
    wait_for_dest_available();
  }
  semaphore_post(semaphore::UNPACK_SYNC);
  TTI_STALLWAIT(p_stall::STALL_UNPACK, p_stall::TRISC_CFG);
  constexpr uint32_t kFace = FACE_R_DIM * FACE_C_DIM;
  constexpr uint32_t kToNextFace = 0b00010000;  // Of the destination alone.
  for (uint32_t half = 0; half < 2; ++half) {
    // That counter counts faces, and a half of a strip has two for each tile.
    TT_SETADC(p_setadc::UNP_A, p_setadc::CH_0, p_setadc::SET_Y, half * 2 * strip_tiles);
    TTI_SETADCXX(p_setadc::UNP_A, kFace - 1, 0);
    TTI_UNPACR(SrcA, kToNextFace, 0, 0, 0, 1, 0, p_unpacr::RAREFYB_DISABLE, 0, 0, 0, 0, 1);
    TTI_SETADCXX(p_setadc::UNP_A, FACE_C_DIM + kFace - 1, FACE_C_DIM);
    TT_UNPACR(SrcA, kToNextFace, 0, 0, 0, 1, !to_dst && half == 1, p_unpacr::RAREFYB_DISABLE, 0, 0,
              0, 0, 1);
  }
  TTI_SETADC(p_setadc::UNP_A, p_setadc::CH_0, p_setadc::SET_Y, 0);
  t6_semaphore_get(semaphore::UNPACK_SYNC);
  if constexpr (to_dst) unpack_to_dest_tile_done(unp_cfg_context);
  switch_config_context(unp_cfg_context);
}
#endif

#elif defined(TRISC_MATH) && defined(ARCH_BLACKHOLE)

// Blackhole takes 32 elements from each row, so the rows of two faces alternate. The vector unit
// sorts them: a transposition trades two bits of a row's number for two of a register's.
[[gnu::noinline]] inline void separate_faces(uint32_t slot) {
  [[maybe_unused]] constexpr uint32_t kBits =
      DST_ACCUM_MODE ? 4 : 6;  // The formats that convert nothing.
  const VectorScope scope;
  select_slot(slot);
  repeat<4>([](auto part) {
    // The even or the odd columns of half a tile.
    [[maybe_unused]] constexpr uint32_t first =
        decltype(part)::value / 2 * 2 * kFaceRows + decltype(part)::value % 2 * 2;
    repeat<8>([](auto i) { TTI_SFPLOAD(i, kBits, kSamePass, first + i % 4 * 8 + i / 4 * 4); });
    TTI_SFPTRANSP(0, 0, 0, 0);
    repeat<4>([](auto i) {
      TTI_SFPSWAP(0, i < 2 ? 1 : 3, i == 0 ? 4 : i == 1 ? 2 : i + 3, 0);
      TTI_SFPNOP;
    });
    TTI_SFPTRANSP(0, 0, 0, 0);
    repeat<8>([](auto i) { TTI_SFPSTORE(i, kBits, kSamePass, first + 4 * i); });
  });
}

#elif defined(TRISC_PACK)

// Each row is packed as a small tile of its own. `face_row` is the size of 16 elements.
[[gnu::noinline]] inline void pack_rows(uint32_t slot, uint32_t address, uint32_t row_step,
                                        [[maybe_unused]] uint32_t face_row) {
  TT_SETADC(p_setadc::PAC, p_setadc::CH_0, p_setadc::SET_W, slot);
#ifdef ARCH_BLACKHOLE
  for (uint32_t row = 0; row < TILE_R_DIM; ++row, address += row_step) {
    program_packer_destination(address);
    for (uint32_t side = 0; side < 2; ++side) {
      TT_SETADC(p_setadc::PAC, p_setadc::CH_0, p_setadc::SET_Z, row / FACE_R_DIM * 2 + side);
      TT_SETADC(p_setadc::PAC, p_setadc::CH_0, p_setadc::SET_Y, row % FACE_R_DIM);
      TT_PACR(p_pacr::CFG_CTXT_0, p_pacr::NO_ROW_PAD_ZERO, p_pacr::DST_ACCESS_NORMAL_MODE,
              ADDR_MOD_1, p_pacr::ADDR_CNT_CTXT_0, p_pacr::P_ZERO_OUTPUT_DISABLED,
              p_pacr::SINGLE_INTF_ACTIVE, 0, 0, p_pacr::NO_CTXT_CTRL, 0, /*last=*/side);
    }
  }
#else
  // Each of the four packers has a face, and an address that counts from the first one's.
  const auto place_packers = [](uint32_t right, uint32_t below) {
    TT_SETDMAREG(0, right - 1, 0, LO_16(p_gpr_pack::TMP_LO));
    TTI_REG2FLOP(2, 0, 0, 0, THCON_SEC0_REG8_L1_Dest_addr_ADDR32 - THCON_CFGREG_BASE_ADDR32,
                 p_gpr_pack::TMP_LO);
    TT_SETDMAREG(0, below - 1, 0, LO_16(p_gpr_pack::TMP_LO));
    TTI_REG2FLOP(2, 0, 0, 0, THCON_SEC1_REG1_L1_Dest_addr_ADDR32 - THCON_CFGREG_BASE_ADDR32,
                 p_gpr_pack::TMP_LO);
    TT_SETDMAREG(0, below + right - 1, 0, LO_16(p_gpr_pack::TMP_LO));
    TTI_REG2FLOP(2, 0, 0, 0, THCON_SEC1_REG8_L1_Dest_addr_ADDR32 - THCON_CFGREG_BASE_ADDR32,
                 p_gpr_pack::TMP_LO);
  };
  place_packers(face_row, FACE_R_DIM * row_step);
  TTI_SETADCXX(p_setadc::PAC, FACE_C_DIM - 1, 0);
  for (uint32_t row = 0; row < FACE_R_DIM; ++row, address += row_step) {
    program_packer_destination(address);
    TT_SETADC(p_setadc::PAC, p_setadc::CH_0, p_setadc::SET_Y, row);
    TTI_PACR(ADDR_MOD_1, 0, 0xf, 0, 0, 0, /*last=*/1);
  }
  TTI_SETADCXX(p_setadc::PAC, FACE_R_DIM * FACE_C_DIM - 1, 0);
  place_packers(FACE_R_DIM * face_row, 2 * FACE_R_DIM * face_row);
#endif
}

#endif

// As copy_tile.
template <uint32_t buffer, uint32_t strip_tiles, bool raw = false>
ALWI void tilize_tile([[maybe_unused]] uint32_t tile, [[maybe_unused]] uint32_t slot) {
#if defined(TRISC_UNPACK) || defined(TRISC_MATH)
  constexpr uint32_t format = format_to_copy(buffer, raw);
  constexpr bool of_words = has_words(format);
#endif
#if defined(TRISC_UNPACK)
  if (needs_init<kCopy, 2 * strip_tiles, format, 0>())
    reinit_tilize<format>(tile_size(buffer), strip_tiles);
  const uint32_t address = get_local_cb_interface(buffer).fifo_rd_ptr - 1 +
                           offset_in_strips(tile, strip_tiles, tile_size(buffer));
#ifdef ARCH_BLACKHOLE
  static_assert(!of_words);
  unpack_for_copy<false>(address);
#else
  unpack_faces<of_words>(address, strip_tiles);
#endif
#elif defined(TRISC_MATH)
  constexpr uint32_t moved_as = of_words ? kBf16 : kWholeMoves;
  if (needs_init<kCopy, 0, moved_as, 0>()) reinit_moves(moved_as);
  if constexpr (of_words) return receive_words(slot);
  select_slot(slot);
  move_tile_to_dst<false>();
  release_sources<p_setrwc::CLR_A>();
#ifdef ARCH_BLACKHOLE
  separate_faces(slot);
#endif
#endif
}

// As pack_tile.
template <uint32_t buffer, uint32_t strip_tiles>
ALWI void untilize_tile([[maybe_unused]] uint32_t slot, [[maybe_unused]] uint32_t tile) {
#ifdef TRISC_PACK
  const auto& queue = get_local_cb_interface(buffer);
  const uint32_t size = queue.fifo_page_size;
  pack_rows(slot, queue.fifo_wr_ptr - 1 + offset_in_strips(tile, strip_tiles, size),
            strip_tiles * size / TILE_R_DIM, size / (2 * TILE_R_DIM));
#endif
}

}  // namespace tw
