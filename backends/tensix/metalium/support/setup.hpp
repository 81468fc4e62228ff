// What a compute thread has last set its unit up for.
//
// Which operation ran last depends on a kernel's loops and branches. So each init_* call compares
// what it is asked for with what the units have, and sets them up only if that differs.

#pragma once

#include <cstdint>

#include "compute_kernel_api/common.h"

#ifdef TRISC_MATH
#include "llk_math_common_api.h"
#endif
#ifdef TRISC_UNPACK
#include "llk_unpack_AB_api.h"
#endif

namespace tw {

constexpr uint32_t kF32 = uint32_t(DataFormat::Float32);
constexpr uint32_t kTf32 = uint32_t(DataFormat::Tf32);
constexpr uint32_t kBf16 = uint32_t(DataFormat::Float16_b);
constexpr uint32_t kU32 = uint32_t(DataFormat::Int32);
constexpr uint32_t kU16 = uint32_t(DataFormat::UInt16);
constexpr uint32_t kU8 = uint32_t(DataFormat::UInt8);

// Zero is nothing.
struct Setup {
  uint32_t operation;
  uint32_t block;  // A product's shape.
  uint32_t output;
  int32_t packing;
  bool pack_has_vector_unit;
};
inline Setup setup;

// Whether the value is new.
ALWI bool changes(uint32_t& current, uint32_t wanted) {
  if (__builtin_expect(current == wanted, true)) return false;
  current = wanted;
  return true;
}

enum Operation : uint32_t { kCopy = 1, kMatmul, kBinary };

// Whether the operation needs its init call. `a` and `b` are formats.
template <Operation operation, uint32_t variant, uint32_t a, uint32_t b>
ALWI bool needs_init() {
  return changes(setup.operation, variant << 12 | operation << 10 | a << 5 | b);
}

#if defined(TRISC_UNPACK)

// Has the unpacker take rows that are so many units of 16 bytes apart, or with 0, tiles as they
// lie.
ALWI void set_row_step(uint32_t step) {
  cfg_reg_rmw_tensix<THCON_SEC0_REG2_Tileize_mode_RMW>(step != 0);
  cfg_reg_rmw_tensix<THCON_SEC0_REG2_Shift_amount_cntx0_ADDR32,
                     THCON_SEC0_REG2_Shift_amount_cntx0_SHAMT,
                     0xfffU << THCON_SEC0_REG2_Shift_amount_cntx0_SHAMT>(step);
}

// From a format in L1 to one in the source register. The size is in units of 16 bytes.
[[gnu::noinline]] inline void set_source_a(uint32_t stored, uint32_t format, uint32_t tile_size) {
  _llk_unpack_reconfig_data_format_srca_impl_<DST_ACCUM_MODE>(stored, format, tile_size);
  set_row_step(0);
}

[[gnu::noinline]] inline void set_source_b(uint32_t stored, uint32_t format, uint32_t tile_size) {
  _llk_unpack_reconfig_data_format_srcb_impl_<DST_ACCUM_MODE>(stored, format, tile_size);
}

ALWI uint32_t tile_size(uint32_t buffer) { return get_local_cb_interface(buffer).fifo_page_size; }

#elif defined(TRISC_MATH)

// Moves keep every bit, so they need subnormals, and take their format from here on both chips.
[[gnu::noinline]] inline void set_math_formats(uint32_t a, uint32_t b, bool moves) {
  TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::MATH | p_stall::WAIT_SFPU);
  cfg_reg_rmw_tensix<ALU_FORMAT_SPEC_REG0_SrcA_ADDR32, ALU_FORMAT_SPEC_REG0_SrcA_SHAMT,
                     ALU_FORMAT_SPEC_REG0_SrcA_MASK | ALU_FORMAT_SPEC_REG1_SrcB_MASK>(b << 4 | a);
  cfg_reg_rmw_tensix<ALU_ACC_CTRL_Zero_Flag_disabled_src_RMW>(moves);
#ifdef ARCH_BLACKHOLE
  TT_SETC16(DISABLE_IMPLIED_SRCA_FMT_Base_ADDR32, moves);
  TT_SETC16(DISABLE_IMPLIED_SRCB_FMT_Base_ADDR32, moves);
#endif
}

ALWI void select_slot(uint32_t slot) {
  math::set_dst_write_addr<DstTileLayout::Default, DstTileShape::Tile32x32>(slot);
}

// In DST's blocks of 16 rows, as ZEROACC counts them on Blackhole.
ALWI uint32_t first_face(uint32_t slot) {
  return (get_dest_buffer_base() >> (DST_ACCUM_MODE ? 5 : 4)) + 4 * slot;
}

#endif

}  // namespace tw
