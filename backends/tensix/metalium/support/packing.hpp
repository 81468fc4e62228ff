// The packer's formats and modes.

#pragma once

#include <cstdint>

#include "setup.hpp"

namespace tw {

enum Packing : int32_t { kOverwrite, kAdd, kRelu };

// `ceiling` is a bf16.
constexpr int32_t relu_up_to(int32_t ceiling) { return kRelu | ceiling << 8; }

#ifdef TRISC_PACK

// The format in which the packer reads DST. A block float is rounded only once from it.
constexpr uint32_t format_to_pack(uint32_t stored) {
  const bool is_block_float =
      stored == uint32_t(DataFormat::Bfp8_b) || stored == uint32_t(DataFormat::Bfp4_b);
  return !is_block_float ? stored : DST_ACCUM_MODE ? kF32 : kBf16;
}

template <uint32_t stored>
[[gnu::noinline]] void reconfigure_output(uint32_t tile_size) {
  TTI_STALLWAIT(p_stall::STALL_CFG | p_stall::STALL_THCON, p_stall::PACK);
#ifdef ARCH_BLACKHOLE
  reconfig_packer_data_format<DST_ACCUM_MODE>(format_to_pack(stored), stored, tile_size, FACE_R_DIM,
                                              TILE_C_DIM);
#else
  reconfig_packer_data_format<DST_ACCUM_MODE>(format_to_pack(stored), stored, tile_size);
#endif
}

[[gnu::noinline]] inline void reconfigure_packing(int32_t packing) {
  setup.packing = packing;
  TTI_STALLWAIT(p_stall::STALL_CFG, p_stall::PACK);
  pack_reconfig_l1_acc(packing == kAdd);
  // llk_pack_relu_config would also clear a flag in this word that copies need.
  const uint32_t ceiling = packing >> 8;
  cfg_reg_rmw_tensix<STACC_RELU_ApplyRelu_RMW>(ceiling != 0       ? MAX_THRESHOLD_RELU
                                               : packing == kRelu ? ZERO_RELU
                                                                  : NO_RELU);
  if (ceiling != 0) cfg_reg_rmw_tensix<STACC_RELU_ReluThreshold_RMW>(ceiling);
}

#endif

// Before pack_tile. A change of format also stops the packer from adding.
template <uint32_t buffer, bool raw = false>
ALWI void init_pack([[maybe_unused]] int32_t packing = kOverwrite) {
#ifdef TRISC_PACK
  constexpr uint32_t stored = raw ? kU16 : pack_dst_format[buffer];
  const bool is_new_format = changes(setup.output, stored + 1);
  if (is_new_format) reconfigure_output<stored>(get_local_cb_interface(buffer).fifo_page_size);
  if (is_new_format || packing != setup.packing) reconfigure_packing(packing);
#endif
}

}  // namespace tw
