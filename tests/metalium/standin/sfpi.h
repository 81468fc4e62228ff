#ifndef TILEWRIGHT_TESTS_METALIUM_STANDIN_SFPI_H_
#define TILEWRIGHT_TESTS_METALIUM_STANDIN_SFPI_H_

#include <array>
#include <bit>
#include <cstdint>

// The part of SFPI that support/lanes.hpp uses, on the host. It is our reading of the vector unit,
// with its faults: no subnormals, no negative zero from arithmetic, and a short product.

namespace standin {

struct Lanes {
  uint32_t lanes[32];
};

using Row = std::array<uint32_t, 16>;  // Of a face.

struct VectorUnit {
  Row dst[16 * 64];
  int address = 0;
  uint32_t enabled = ~0U;
  std::array<Lanes, 4> registers;  // For instructions that are issued by hand.
  Lanes constants[3];
};
inline VectorUnit unit;

template <typename Function>
[[gnu::noinline]] Lanes Each(Function word_of_lane) {
  Lanes result;
  for (int lane = 0; lane < 32; ++lane) result.lanes[lane] = word_of_lane(lane);
  return result;
}

[[gnu::noinline]] inline Lanes All(uint32_t word) {
  return Each([&](int /*lane*/) { return word; });
}

inline uint32_t& InDst(int offset, int lane) {
  const int address = unit.address + offset;
  return unit.dst[address / 4 * 4 + lane / 8][lane % 8 * 2 + address / 2 % 2];
}

inline double Flushed(uint32_t word) {
  return std::bit_cast<float>((word & 0x7f800000) == 0 ? word & 0x80000000 : word);
}

inline uint32_t MultiplyAdd(uint32_t a, uint32_t b, uint32_t c, int lane) {
  // The product keeps three more bits than a float, the last of which is sticky.
  constexpr uint64_t kLost = (uint64_t{1} << 26) - 1;
  auto product = std::bit_cast<uint64_t>(Flushed(a) * Flushed(b));
  if ((product & kLost) != 0) product = (product & ~kLost) | (kLost + 1);
  const auto sum = static_cast<float>(std::bit_cast<double>(product) + Flushed(c));
  if (sum != sum) return 0x7f800001 | static_cast<uint32_t>(lane) << 31;  // Of either sign.
  const auto word = std::bit_cast<uint32_t>(sum);
  return (word & 0x7f800000) == 0 ? 0 : word;
}

inline uint32_t RoundToBf16(uint32_t word) {
  if ((word & 0x7f800000) == 0) return 0;
  return (word & 0x7f800000) == 0x7f800000 ? word & 0xff800000 : (word + 0x8000) & 0xffff0000;
}

inline uint32_t Shift(uint32_t word, uint32_t places) {
  return places >> 31 == 0 ? word << (places & 31) : word >> (-places & 31);
}

// Floats, as unsigned integers in the same order.
inline uint32_t Rank(uint32_t word) { return word >> 31 == 0 ? word | 0x80000000 : ~word; }

class Condition {
 public:
  explicit Condition(const Lanes& holds) : before_(unit.enabled) {
    for (int lane = 0; lane < 32; ++lane) unit.enabled &= ~((holds.lanes[lane] ^ 1) << lane);
  }
  ~Condition() { unit.enabled = before_; }

 private:
  uint32_t before_;
};

}  // namespace standin

// The lanes of an expression in `i`, which is the lane.
#define STANDIN_LANES(...) standin::Each([&](int i) -> uint32_t { return __VA_ARGS__; })
#define v_if(holds) \
  {                 \
    const standin::Condition condition(holds);
#define v_endif }

inline standin::Lanes __builtin_rvtt_sfpmad(const standin::Lanes& a, const standin::Lanes& b,
                                            const standin::Lanes& c, int /*mode*/) {
  return STANDIN_LANES(standin::MultiplyAdd(a.lanes[i], b.lanes[i], c.lanes[i], i));
}

inline standin::Lanes __builtin_rvtt_sfpmov(const standin::Lanes& a, int /*mode*/) { return a; }

inline void __builtin_rvtt_sfpconfig_v(const standin::Lanes& value, int index) {
  standin::unit.constants[index] = value;
}

inline standin::Lanes __builtin_rvtt_sfpassignlreg(int index) {
  return standin::unit.constants[index];
}

// Modes 2 and 6 take the upper half of a word, as a bf16 and as an integer.
inline standin::Lanes __builtin_rvtt_sfpload(int mode, int /*step*/, int offset) {
  return STANDIN_LANES(standin::InDst(offset, i) >> (mode == 4 ? 0 : 16) << (mode == 2 ? 16 : 0));
}

[[gnu::noinline]] inline void __builtin_rvtt_sfpstore(const standin::Lanes& value, int mode,
                                                      int /*step*/, int offset) {
  for (int i = 0; i < 32; ++i)
    standin::InDst(offset, i) = value.lanes[i] >> (mode == 2 ? 16 : 0) << (mode == 4 ? 0 : 16);
}

namespace sfpi {

using standin::All;
using standin::Lanes;
using __rvtt_vec_t = Lanes;

inline constexpr int SFPLOAD_ADDR_MODE_NOINC = 3;
inline constexpr int SFPSTORE_ADDR_MODE_NOINC = 3;
inline constexpr uint32_t kTop = 0x80000000;

struct __vBase {
  __vBase(const Lanes& lanes) : value(lanes) {}
  const Lanes& get() const { return value; }
  uint32_t operator[](int lane) const { return value.lanes[lane]; }

  Lanes value;
};

struct vFloat : __vBase {
  using __vBase::__vBase;
  vFloat(float number) : __vBase(All(std::bit_cast<uint32_t>(number))) {}
};

struct vInt : __vBase {
  using __vBase::__vBase;
};

struct vUInt : __vBase {
  using __vBase::__vBase;
  vUInt(uint32_t word) : __vBase(All(word)) {}
  vUInt(const vUInt&) = default;
  vUInt& operator=(const vUInt& b) {  // NOLINT(bugprone-unhandled-self-assignment)
    value = STANDIN_LANES((standin::unit.enabled >> i & 1) != 0 ? b[i] : value.lanes[i]);
    return *this;
  }
};

struct Dst {
  void operator+=(int passes) const { standin::unit.address += 2 * passes; }
  void operator++(int) const { *this += 1; }
};

inline constexpr float vConst0 = 0, vConst1 = 1, vConstNeg1 = -1;
inline constexpr int CREG_IDX_PRGM1 = 0;
inline const Lanes vConstTileId = standin::Each([](int lane) { return 2 * lane; });
inline constexpr Dst dst_reg;

inline vInt operator+(const vInt& a, const vInt& b) { return STANDIN_LANES(a[i] + b[i]); }
inline vInt operator+(const vInt& a, int32_t b) { return STANDIN_LANES(a[i] + b); }
inline vInt operator-(const vInt& a, const vInt& b) { return STANDIN_LANES(a[i] - b[i]); }
inline vInt operator&(const vInt& a, const vInt& b) { return STANDIN_LANES(a[i] & b[i]); }
inline vInt operator|(const vInt& a, const vInt& b) { return STANDIN_LANES(a[i] | b[i]); }
inline vInt operator^(const vInt& a, const vInt& b) { return STANDIN_LANES(a[i] ^ b[i]); }
inline vInt operator~(const vInt& a) { return STANDIN_LANES(~a[i]); }
inline vInt abs(const vInt& a) { return STANDIN_LANES(a[i] >= kTop ? -a[i] : a[i]); }
inline vInt lz(const vInt& a) { return STANDIN_LANES(std::countl_zero(a[i])); }
inline vUInt operator<<(const vUInt& a, unsigned b) { return STANDIN_LANES(a[i] << b); }
inline vUInt operator>>(const vUInt& a, unsigned b) { return STANDIN_LANES(a[i] >> b); }
inline vUInt operator<<(const vUInt& a, const vInt& b) {
  return STANDIN_LANES(standin::Shift(a[i], b[i]));
}

inline Lanes operator<(const vInt& a, int32_t b) { return STANDIN_LANES((a[i] - b) >> 31); }
inline Lanes operator==(const vInt& a, int32_t b) { return STANDIN_LANES(a[i] - b == 0); }
inline Lanes operator!=(const vInt& a, int32_t b) { return STANDIN_LANES(a[i] - b != 0); }

inline vFloat operator-(const vFloat& a) { return STANDIN_LANES(a[i] ^ kTop); }
inline vInt exexp_nodebias(const vFloat& a) { return STANDIN_LANES(a[i] >> 23 & 0xff); }
inline vInt exman9(const vFloat& a) { return STANDIN_LANES(a[i] & 0x7fffff); }
inline vInt exman8(const vFloat& a) { return STANDIN_LANES((a[i] & 0x7fffff) | 0x800000); }
inline vFloat setsgn(const vFloat& a, const vInt& b) {
  return STANDIN_LANES((a[i] & ~kTop) | (b[i] & kTop));
}
inline vFloat setsgn(const vFloat& a, int b) { return setsgn(a, vInt(All(b == 0 ? 0 : kTop))); }
inline vFloat setexp(const vFloat& a, const vInt& b) {
  return STANDIN_LANES((a[i] & 0x807fffff) | (b[i] & 0xff) << 23);
}
inline vFloat setexp(const vFloat& a, uint32_t b) { return setexp(a, vInt(All(b))); }
inline vFloat int32_to_float(const vInt& a, int /*stochastic*/) {
  return STANDIN_LANES(std::bit_cast<uint32_t>(static_cast<float>(a[i] & ~kTop)) | (a[i] & kTop));
}
inline vUInt float_to_fp16b(const vFloat& a, int /*stochastic*/) {
  return STANDIN_LANES(standin::RoundToBf16(a[i]));
}

inline void vec_min_max(vFloat& a, vFloat& b) {
  const vFloat low = STANDIN_LANES(standin::Rank(a[i]) < standin::Rank(b[i]) ? a[i] : b[i]);
  b = STANDIN_LANES(a[i] ^ b[i] ^ low[i]);
  a = low;
}

inline Lanes subvec_shflror1(const vFloat& a) { return STANDIN_LANES(a[i / 8 * 8 + (i + 7) % 8]); }

}  // namespace sfpi

inline void TTI_SFPLOAD(int index, int mode, int step, int offset) {
  standin::unit.registers[index] = __builtin_rvtt_sfpload(mode, step, offset);
}

inline void TTI_SFPSTORE(int index, int mode, int step, int offset) {
  __builtin_rvtt_sfpstore(standin::unit.registers[index], mode, step, offset);
}

// A register is four rows of eight lanes. Row j of register i changes places with row i of j.
inline void TTI_SFPTRANSP(int, int, int, int) {
  const auto before = standin::unit.registers;
  for (int row = 0; row < 4; ++row)
    standin::unit.registers[row] = STANDIN_LANES(before[i / 8].lanes[row * 8 + i % 8]);
}

#endif  // TILEWRIGHT_TESTS_METALIUM_STANDIN_SFPI_H_
