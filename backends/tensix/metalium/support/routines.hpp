// What the vector unit's routines are written with. The math thread runs them until it commits DST,
// and the pack thread after that.

#pragma once

#include <cstdint>

#include "setup.hpp"

namespace tw {

// Before a routine of the pack thread.
ALWI void lend_vector_unit() { MATH((setup.pack_has_vector_unit = true)); }

#if defined(TRISC_MATH) || defined(TRISC_PACK)

// What a load or a store does to the loop's position in DST. The matrix unit's calls leave the last
// two address modes alone, and Wormhole reaches them through a base.
#ifdef ARCH_BLACKHOLE
constexpr int kSamePass = ADDR_MOD_7;
constexpr int kNextPass = ADDR_MOD_6;
#else
constexpr int kSamePass = ADDR_MOD_3;
constexpr int kNextPass = ADDR_MOD_2;
#endif

// Each thread has its own modes.
ALWI void set_pass_modes() {
  addr_mod_t{}.set(ADDR_MOD_7);
  addr_mod_t{.dest = {.incr = 2}}.set(ADDR_MOD_6);
}

template <bool reaches>
ALWI void reach_pass_modes() {
#ifndef ARCH_BLACKHOLE
  TTI_SETC16(ADDR_MOD_SET_Base_ADDR32, reaches);
#endif
}

ALWI void return_to_first_pass() { TTI_SETRWC(p_setrwc::CLR_NONE, 0, 0, 0, 0, p_setrwc::SET_D); }

// Of a pass, in its tile.
constexpr uint32_t first_row(uint32_t pass) { return (pass & 16) + (pass & 6) * 2; }
constexpr uint32_t first_column(uint32_t pass) { return (pass & 8) * 2 + (pass & 1); }

#endif

#if defined(TRISC_MATH)

ALWI void start_vector_unit() {
  set_pass_modes();
  TTI_SFPCONFIG(0, 15, 1);   // No lane has a special mode.
  TTI_SFPENCC(3, 0, 0, 10);  // Flags count, and all are set.
}

// The threads share the unit's registers, so pack must have released every half of DST.
[[gnu::noinline]] inline void reclaim_vector_unit() {
  setup.pack_has_vector_unit = false;
  tensix_sync();
  while (semaphore_read(semaphore::MATH_PACK) > 0) {
  }
}

// Has the vector unit wait for the matrix unit, and start at the first pass of slot 0.
struct VectorScope {
  [[gnu::always_inline]] VectorScope() {
    if (setup.pack_has_vector_unit) reclaim_vector_unit();
    setup.block = 0;  // A routine may overwrite the replay buffer, which holds a product's code.
    select_slot(0);
    reach_pass_modes<true>();
    TTI_STALLWAIT(p_stall::STALL_SFPU, p_stall::MATH);
  }

  [[gnu::always_inline]] ~VectorScope() {
    return_to_first_pass();
    TTI_STALLWAIT(p_stall::STALL_CFG | p_stall::STALL_MATH, p_stall::WAIT_SFPU);
    reach_pass_modes<false>();
  }
};

#elif defined(TRISC_PACK)

// Has the vector unit wait for math's commit, and the packer for the vector unit.
struct VectorScope {
  [[gnu::always_inline]] VectorScope() {
    // tile_regs_wait holds up only the packer.
    TTI_SEMWAIT(p_stall::STALL_TDMA | p_stall::STALL_CFG | p_stall::STALL_SFPU,
                semaphore::t6_sem(semaphore::MATH_PACK), p_stall::STALL_ON_ZERO);
    TT_SETC16(DEST_TARGET_REG_CFG_MATH_Offset_ADDR32, get_dest_buffer_base());
    reach_pass_modes<true>();
    return_to_first_pass();
    TTI_STALLWAIT(p_stall::STALL_SFPU, p_stall::PACK);
  }

  [[gnu::always_inline]] ~VectorScope() {
    TTI_STALLWAIT(p_stall::STALL_CFG | p_stall::STALL_PACK, p_stall::WAIT_SFPU);
    reach_pass_modes<false>();
  }
};

#endif

}  // namespace tw
