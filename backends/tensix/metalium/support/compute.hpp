// What compute kernels need beside Metalium's own calls.
//
// Which operation ran last depends on a kernel's loops and branches. So each init_* call here
// compares what it is asked for with what the units have, and sets them up only if that differs.

#pragma once

#include <cstdint>

#include "compute_kernel_api/bcast.h"
#include "compute_kernel_api/common.h"
#include "compute_kernel_api/eltwise_binary.h"
#include "compute_kernel_api/eltwise_unary/eltwise_unary.h"
#include "compute_kernel_api/matmul.h"
#include "compute_kernel_api/tile_move_copy.h"
#include "compute_kernel_api/transpose_wh.h"
#include "scalar.hpp"
#include "setup.hpp"

#ifdef TRISC_MATH
#include "llk_math_transpose_dest.h"
#include "tiles.hpp"
#endif

namespace tw {

constexpr int kAllPhases = 4;

enum Packing : int32_t { kOverwrite, kAdd, kRelu };

// Whether the value is new.
ALWI bool changes(uint32_t& current, uint32_t wanted) {
  if (__builtin_expect(current == wanted, true)) return false;
  current = wanted;
  return true;
}

#if defined(TRISC_UNPACK) || defined(TRISC_MATH)

// The first buffer that unpacks as this one does. All such share their set-up, and its code.
constexpr uint32_t source_like(uint32_t buffer) {
  uint32_t first = 0;
  while (unpack_src_format[first] != unpack_src_format[buffer] ||
         unpack_dst_format[first] != unpack_dst_format[buffer]) {
    ++first;
  }
  return first;
}

// A buffer that is also copied unpacks to 32 bits, which the matrix unit's registers do not have.
constexpr uint32_t format_to_multiply(uint32_t buffer) {
  const uint32_t format = unpack_dst_format[buffer];
  return format == uint32_t(DataFormat::Float32) ? uint32_t(DataFormat::Tf32) : format;
}

template <uint32_t a, uint32_t b, bool computes>
[[gnu::noinline]] void reconfigure_sources() {
  reconfig_data_format<DST_ACCUM_MODE>(a, b);
  constexpr uint32_t a_format = format_to_multiply(a);
  constexpr uint32_t b_format = format_to_multiply(b);
  if constexpr (computes &&
                (a_format != unpack_dst_format[a] || b_format != unpack_dst_format[b])) {
    UNPACK((cfg_reg_rmw_tensix<THCON_SEC0_REG2_Out_data_format_RMW>(a_format)));
    UNPACK((cfg_reg_rmw_tensix<THCON_SEC1_REG2_Out_data_format_RMW>(b_format)));
    MATH((_llk_math_reconfig_data_format_<DST_ACCUM_MODE, DST_ACCUM_MODE>(a_format, b_format)));
  }
}

template <uint32_t a, uint32_t b, bool transpose>
[[gnu::noinline]] void reinit_matmul(int32_t columns, int32_t rows, int32_t stride) {
  mm_block_init_short(a, b, transpose, columns, rows, stride);
}

template <uint32_t buffer, bool transpose>
[[gnu::noinline]] void reinit_copy() {
  transpose ? transpose_wh_init_short(buffer) : copy_tile_init(buffer);
}

template <EltwiseBinaryType type, BroadcastType spread, uint32_t a, uint32_t b, bool accumulates>
[[gnu::noinline]] void reinit_binary() {
  MATH((llk_math_eltwise_binary_init<type, spread, accumulates ? kAllPhases : MATH_FIDELITY>(
      /*transpose=*/0, accumulates)));
  UNPACK((llk_unpack_AB_init<spread>(a, b)));
}

enum Operation : uint32_t { kCopy = 1, kMatmul, kBinary };

// Sets the formats of the two source registers. Returns whether the operation needs its init call.
template <Operation operation, uint32_t variant, uint32_t a, uint32_t b>
ALWI bool needs_init() {
  constexpr bool computes = operation != kCopy;
  constexpr uint32_t sources = 1 << 11 | computes << 10 | a << 5 | b;
  if (!changes(setup.operation, variant << 16 | operation << 12 | sources)) return false;
  if (changes(setup.sources, sources)) reconfigure_sources<a, b, computes>();
  return true;
}

#endif

// Before copy_tile, or with `transpose` before transpose_wh_tile.
template <uint32_t buffer, bool transpose = false>
ALWI void init_copy() {
#if defined(TRISC_UNPACK) || defined(TRISC_MATH)
  constexpr uint32_t like = source_like(buffer);
  if (needs_init<kCopy, transpose, like, like>()) reinit_copy<like, transpose>();
#endif
}

// Before matmul_block. Its left operand goes to source B.
template <uint32_t a, uint32_t b, bool transpose>
ALWI void init_matmul(int32_t columns, int32_t rows, int32_t stride) {
#if defined(TRISC_UNPACK) || defined(TRISC_MATH)
  constexpr uint32_t left = source_like(a);
  constexpr uint32_t right = source_like(b);
  const bool is_new_block = changes(setup.block, stride << 16 | rows << 8 | columns);
  if (needs_init<kMatmul, transpose, right, left>() || is_new_block)
    reinit_matmul<left, right, transpose>(columns, rows, stride);
#endif
}

// Before add_tiles, sub_tiles or mul_tiles, their _bcast forms, or accumulate_products. A product
// is always added to its slot, and a sum only if it `accumulates`.
template <EltwiseBinaryType type, BroadcastType spread, uint32_t a, uint32_t b,
          bool accumulates = false>
ALWI void init_binary() {
#if defined(TRISC_UNPACK) || defined(TRISC_MATH)
  constexpr uint32_t left = source_like(a);
  constexpr uint32_t right = source_like(b);
  if (needs_init<kBinary, accumulates << 8 | uint32_t(type) << 4 | uint32_t(spread), left, right>())
    reinit_binary<type, spread, left, right, accumulates>();
#endif
}

// As mul_tiles_bcast, whatever the kernel's fidelity.
template <BroadcastType spread>
ALWI void accumulate_products(uint32_t a, uint32_t b, uint32_t a_tile, uint32_t b_tile,
                              uint32_t slot) {
  UNPACK((llk_unpack_AB<spread>(a, b, a_tile, b_tile)));
  MATH((llk_math_eltwise_binary<ELWMUL, spread, DST_ACCUM_MODE, kAllPhases>(a, b, slot, true)));
}

// A tile of 32-bit elements bypasses the source registers, and so is transposed in DST.
[[gnu::noinline]] inline void transpose_words(uint32_t slot) {
  setup.operation = 0;
  UNPACK((llk_unpack_set_srcb_dummy_valid()));
  MATH((_llk_math_transpose_dest_init_<true, true>()));
  MATH((_llk_math_transpose_dest_<true, true>(slot)));
  // That ends by resetting the source registers, so the unpacker must not have run ahead.
  MATH((tensix_sync(), mailbox_write(ThreadId::UnpackThreadId, 0)));
  UNPACK((setup.operation = mailbox_read(ThreadId::MathThreadId)));
}

// Lets 16-bit and 8-bit integers into a 32-bit DST, as Metalium does if it starts with them.
ALWI void allow_short_integers() { UNPACK((llk_unpack_dbg_feature_disable())); }

#ifdef TRISC_PACK

constexpr uint32_t output_like(uint32_t buffer) {
  uint32_t first = 0;
  while (pack_dst_format[first] != pack_dst_format[buffer]) ++first;
  return first;
}

template <uint32_t buffer>
[[gnu::noinline]] void reconfigure_output() {
  pack_reconfig_data_format(buffer);
}

[[gnu::noinline]] inline void reconfigure_packing(int32_t packing) {
  setup.packing = packing;
  TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::PACK);
  pack_reconfig_l1_acc(packing == kAdd);
  // llk_pack_relu_config would also clear a flag in this word that 16-bit integers need.
  cfg_reg_rmw_tensix<STACC_RELU_ApplyRelu_RMW>(packing == kRelu ? ZERO_RELU : NO_RELU);
}

#endif

// Before pack_tile. A change of format also stops the packer from adding.
template <uint32_t buffer>
ALWI void init_pack(int32_t packing = kOverwrite) {
#ifdef TRISC_PACK
  constexpr uint32_t like = output_like(buffer);
  const bool is_new_format = changes(setup.output, like + 1);
  if (is_new_format) reconfigure_output<like>();
  if (is_new_format || packing != setup.packing) reconfigure_packing(packing);
#endif
}

}  // namespace tw
