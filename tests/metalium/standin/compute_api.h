#ifndef TILEWRIGHT_TESTS_METALIUM_STANDIN_COMPUTE_API_H_
#define TILEWRIGHT_TESTS_METALIUM_STANDIN_COMPUTE_API_H_

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "chip.h"
#include "sfpi.h"

// Stands for all of Metalium's compute headers, with the three threads as one. Each call checks
// that its unit was set up for it. Products are exact in any fidelity.

#define TRISC_UNPACK
#define TRISC_MATH
#define TRISC_PACK
#define UNPACK(call) call
#define MATH(call) call
#define ALWI inline
#define NAMESPACE compute
#define MAIN Main()
#define TTI_STALLWAIT(...)

constexpr bool DST_ACCUM_MODE = STANDIN_WIDE_DST;
constexpr int MATH_FIDELITY = 4;
constexpr uint32_t unpack_src_format[32] = {STANDIN_FORMATS};
constexpr uint32_t unpack_dst_format[32] = {STANDIN_UNPACKED_FORMATS};
constexpr const uint32_t* pack_dst_format = unpack_src_format;

// In the order of tw::Format.
enum class DataFormat : uint8_t { Float32, Bf16, F16, Bfp8, Bfp4, U32, U16, U8, Tf32 };
enum class BroadcastType : uint8_t { NONE, COL, ROW, SCALAR };
enum EltwiseBinaryType : uint8_t { ELWMUL, ELWADD, ELWSUB };
enum ReluType : uint8_t { NO_RELU, ZERO_RELU };
enum ThreadId : uint8_t { UnpackThreadId, MathThreadId };
enum Field : uint8_t {
  THCON_SEC0_REG2_Out_data_format_RMW,
  THCON_SEC1_REG2_Out_data_format_RMW,
  STACC_RELU_ApplyRelu_RMW,
};

namespace standin {

using Tile = std::array<std::array<uint32_t, 32>, 32>;
using Operation = std::array<uint32_t, 5>;  // Its kind, and its parameters.
enum Kind : uint8_t { kCopy = 1, kMatmul, kBinary };

struct Units {
  Operation operation;
  bool accumulates;
  uint32_t sources[2];
  uint32_t fields[3];
  uint32_t output;
  bool packer_adds;
};
inline Units units;

inline float Float(uint32_t word) { return std::bit_cast<float>(word); }
inline uint32_t Word(float value) { return std::bit_cast<uint32_t>(value); }
inline int Position(int r, int c) { return r / 16 * 512 + c / 16 * 256 + r % 16 * 16 + c % 16; }

inline uint32_t& InSlot(uint32_t slot, int r, int c) {
  return unit.dst[slot * 64 + Position(r, c) / 16][c % 16];
}

template <typename Visit>
void ForElements(Visit visit) {
  for (int i = 0; i < 1024; ++i) visit(i / 32, i % 32);
}

// Sixteen bits of any type go to the upper half of a word.
inline uint32_t Element(DataFormat format, uint32_t tile, int i) {
  if (format == DataFormat::Float32 || format == DataFormat::U32) return InL1<uint32_t>(tile)[i];
  if (format == DataFormat::U8) return InL1<uint8_t>(tile)[i];
  if (format != DataFormat::Bfp8 && format != DataFormat::Bfp4)
    return InL1<uint16_t>(tile)[i] << 16;
  const int bits = format == DataFormat::Bfp8 ? 8 : 4;
  const int code = InL1<uint8_t>(tile + 64)[i * bits / 8] >> i * bits % 8 & ((1 << bits) - 1);
  const int magnitude = code & ((1 << (bits - 1)) - 1);
  return Word(std::ldexp(code == magnitude ? magnitude : -magnitude,
                         InL1<uint8_t>(tile)[i / 16] - 125 - bits));
}

inline Tile Unpack(int source, uint32_t buffer, uint32_t page, bool transpose) {
  Require(units.sources[source] == unpack_src_format[buffer], "the unpacker has another format");
  const auto unpacked = static_cast<DataFormat>(units.fields[source]);
  Require(units.operation[0] == kCopy ? units.fields[source] == unpack_dst_format[buffer]
                                      : unpacked != DataFormat::Float32,
          "the unpacker gives another format");
  const uint32_t address = AddressOf(buffer, false, page);
  Tile tile;
  ForElements([&](int r, int c) {
    const uint32_t word =
        Element(static_cast<DataFormat>(unpack_src_format[buffer]), address, Position(r, c));
    (transpose ? tile[c][r] : tile[r][c]) = unpacked == DataFormat::Tf32 ? word & ~0x1fffU : word;
  });
  return tile;
}

inline void Copy(uint32_t buffer, uint32_t page, uint32_t slot, bool transpose) {
  Require(units.operation == Operation{kCopy, transpose}, "a copy is not set up");
  const Tile tile = Unpack(0, buffer, page, transpose);
  ForElements([&](int r, int c) { InSlot(slot, r, c) = tile[r][c]; });
}

template <EltwiseBinaryType type, BroadcastType spread>
void Binary(uint32_t a, uint32_t b, uint32_t a_page, uint32_t b_page, uint32_t slot) {
  using enum BroadcastType;
  Require(units.operation == Operation{kBinary, type, static_cast<uint32_t>(spread)},
          "an elementwise operation is not set up");
  const Tile left = Unpack(0, a, a_page, false);
  const Tile right = Unpack(1, b, b_page, false);
  ForElements([&](int r, int c) {
    const float x = Float(left[r][c]);
    const float y = Float(right[spread == ROW || spread == SCALAR ? 0 : r]
                               [spread == COL || spread == SCALAR ? 0 : c]);
    const float held = type == ELWMUL || units.accumulates ? Float(InSlot(slot, r, c)) : 0;
    InSlot(slot, r, c) = Word(held + (type == ELWMUL ? x * y : type == ELWADD ? x + y : x - y));
  });
}

}  // namespace standin

template <Field field>
void cfg_reg_rmw_tensix(uint32_t value) {
  standin::units.fields[field] = value;
}

template <bool>
void reconfig_data_format(uint32_t a, uint32_t b) {
  for (int source = 0; const uint32_t buffer : {a, b}) {
    standin::units.sources[source] = unpack_src_format[buffer];
    standin::units.fields[source++] = unpack_dst_format[buffer];
  }
}

inline void pack_reconfig_l1_acc(bool adds) { standin::units.packer_adds = adds; }

inline void pack_reconfig_data_format(uint32_t buffer) {
  standin::units.output = pack_dst_format[buffer];
  standin::units.packer_adds = false;
}

inline void copy_tile_init(uint32_t) { standin::units.operation = {standin::kCopy, false}; }
inline void transpose_wh_init_short(uint32_t) { standin::units.operation = {standin::kCopy, true}; }

inline void copy_tile(uint32_t buffer, uint32_t page, uint32_t slot) {
  standin::Copy(buffer, page, slot, false);
}

inline void transpose_wh_tile(uint32_t buffer, uint32_t page, uint32_t slot) {
  standin::Copy(buffer, page, slot, true);
}

template <bool, bool>
void _llk_math_transpose_dest_init_() {
  standin::units.operation = {};
}

template <bool, bool>
void _llk_math_transpose_dest_(uint32_t slot) {
  standin::ForElements([&](int r, int c) {
    if (r < c) std::swap(standin::InSlot(slot, r, c), standin::InSlot(slot, c, r));
  });
}

inline void mm_block_init_short(uint32_t, uint32_t, bool transpose, uint32_t columns, uint32_t rows,
                                uint32_t stride) {
  standin::units.operation = {standin::kMatmul, transpose, columns, rows, stride};
}

inline void matmul_block(uint32_t a, uint32_t b, uint32_t a_page, uint32_t b_page, uint32_t slot,
                         bool transpose, uint32_t columns, uint32_t rows, uint32_t stride) {
  using standin::Float;
  standin::Require(standin::units.operation ==
                       standin::Operation{standin::kMatmul, transpose, columns, rows, stride},
                   "a product is not set up");
  for (uint32_t i = 0; i < rows * columns; ++i) {
    const standin::Tile left = standin::Unpack(1, a, a_page + i / columns * stride, false);
    const standin::Tile right = standin::Unpack(0, b, b_page + i % columns, transpose);
    standin::ForElements([&](int r, int c) {
      float sum = Float(standin::InSlot(slot + i, r, c));
      for (int k = 0; k < 32; ++k) sum += Float(left[r][k]) * Float(right[k][c]);
      standin::InSlot(slot + i, r, c) = standin::Word(sum);
    });
  }
}

template <EltwiseBinaryType type, BroadcastType spread, int>
void llk_math_eltwise_binary_init(int /*transpose*/, bool accumulates) {
  standin::units.operation = {standin::kBinary, type, static_cast<uint32_t>(spread)};
  standin::units.accumulates = accumulates;
}

template <BroadcastType spread>
constexpr auto add_tiles_bcast = standin::Binary<ELWADD, spread>;
template <BroadcastType spread>
constexpr auto sub_tiles_bcast = standin::Binary<ELWSUB, spread>;
template <BroadcastType spread>
constexpr auto mul_tiles_bcast = standin::Binary<ELWMUL, spread>;
constexpr auto add_tiles = add_tiles_bcast<BroadcastType::NONE>;
constexpr auto sub_tiles = sub_tiles_bcast<BroadcastType::NONE>;
constexpr auto mul_tiles = mul_tiles_bcast<BroadcastType::NONE>;

// The unpacker's half of a product of elements, and then math's.
inline uint32_t standin_pages[2];

template <BroadcastType>
void llk_unpack_AB(uint32_t, uint32_t, uint32_t a_page, uint32_t b_page) {
  standin_pages[0] = a_page;
  standin_pages[1] = b_page;
}

template <EltwiseBinaryType type, BroadcastType spread, bool, int>
void llk_math_eltwise_binary(uint32_t a, uint32_t b, uint32_t slot, bool) {
  standin::Binary<type, spread>(a, b, standin_pages[0], standin_pages[1], slot);
}

template <bool>
void pack_tile(uint32_t slot, uint32_t buffer, uint32_t page) {
  using standin::Float, standin::InL1, standin::Word, standin::units;
  const auto format = static_cast<DataFormat>(pack_dst_format[buffer]);
  standin::Require(units.output == pack_dst_format[buffer], "the packer has another format");
  standin::Require(format != DataFormat::Bfp8 && format != DataFormat::Bfp4,
                   "the stand-in packs no block floats");
  const uint32_t tile = standin::AddressOf(buffer, true, page);
  standin::ForElements([&](int r, int c) {
    const int i = standin::Position(r, c);
    uint32_t word = standin::InSlot(slot, r, c);
    if (units.fields[STACC_RELU_ApplyRelu_RMW] == ZERO_RELU && Float(word) < 0) word = 0;
    if (units.packer_adds) word = Word(Float(word) + Float(standin::Element(format, tile, i)));
    if (format == DataFormat::Float32 || format == DataFormat::U32) {
      InL1<uint32_t>(tile)[i] = word;
    } else if (format == DataFormat::U8) {
      InL1<uint8_t>(tile)[i] = std::min(word, 255U);
    } else {
      InL1<uint16_t>(tile)[i] =
          (format == DataFormat::Bf16 ? standin::RoundToBf16(word) : word) >> 16;
    }
  });
}

inline void tile_regs_acquire() { std::ranges::fill(standin::unit.dst, standin::Row{}); }

// These have nothing to do on one thread.
constexpr auto kNothing = [](auto...) { return 0U; };
constexpr auto init_sfpu = kNothing, tile_regs_commit = kNothing, tile_regs_wait = kNothing,
               tile_regs_release = kNothing, tensix_sync = kNothing, mailbox_write = kNothing,
               mailbox_read = kNothing, llk_unpack_set_srcb_dummy_valid = kNothing,
               llk_unpack_dbg_feature_disable = kNothing;
template <BroadcastType>
constexpr auto llk_unpack_AB_init = kNothing;
template <bool, bool>
constexpr auto _llk_math_reconfig_data_format_ = kNothing;

namespace compute {
void Main();
}  // namespace compute

void kernel_main() { compute::Main(); }
STANDIN_ENTRY

#endif  // TILEWRIGHT_TESTS_METALIUM_STANDIN_COMPUTE_API_H_
