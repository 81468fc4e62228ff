#include "xla/lanes.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <type_traits>

#include "xla/float_formats.h"

namespace tilewright {
namespace {

using enum ElementType;

template <typename To, typename From>
To Cast(From value) {
  if constexpr (std::is_same_v<To, Complex> && std::is_arithmetic_v<From>) {
    return static_cast<double>(value);
  } else if constexpr (std::is_arithmetic_v<To> && !std::is_arithmetic_v<From>) {
    return static_cast<To>(value.real());
  } else {
    return static_cast<To>(value);
  }
}

constexpr auto kAsIs = [](auto value) { return value; };

template <typename Stored, typename Lane, typename Decode>
void Load(const std::byte* from, int64_t count, Lane* __restrict lanes, Decode decode) {
  const auto* elements = reinterpret_cast<const Stored*>(from);
  for (int64_t i = 0; i < count; ++i) lanes[i] = Cast<Lane>(decode(elements[i]));
}

template <typename Stored, typename Lane, typename Encode>
void Store(const Lane* lanes, int64_t count, std::byte* to, Encode encode) {
  auto* __restrict elements = reinterpret_cast<Stored*>(to);
  for (int64_t i = 0; i < count; ++i) elements[i] = Cast<Stored>(encode(lanes[i]));
}

// Calls `visit` with a zero of the unsigned type that has `bytes` bytes.
template <typename Visitor>
void WithUnsigned(int bytes, Visitor visit) {
  if (bytes == 1) return visit(uint8_t{});
  if (bytes == 2) return visit(uint16_t{});
  if (bytes == 4) return visit(uint32_t{});
  visit(uint64_t{});
}

// Keeps 12 bits of the mantissa, the last of them set if any later one was. Rounding that to a
// 16-bit type gives what rounding `value` itself would.
float RoundToOdd(double value) {
  constexpr uint64_t kDropped = (uint64_t{1} << 40) - 1;
  const auto bits = std::bit_cast<uint64_t>(value);
  return static_cast<float>(
      std::bit_cast<double>((bits | ((bits & kDropped) + kDropped)) & ~kDropped));
}

template <typename Lane>
void StoreIntegers(ElementType type, const Lane* lanes, int64_t count, std::byte* to) {
  const int64_t min = MinInteger(type);
  const uint64_t max = MaxInteger(type);
  const auto encode = [min, max](Lane lane) -> uint64_t {
    if constexpr (std::is_integral_v<Lane>) {
      const auto offset = static_cast<uint64_t>(min);
      return ((lane - offset) & (max - offset)) + offset;
    } else {
      const auto value = Cast<double>(lane);
      if (std::isnan(value)) return 0;
      if (value <= static_cast<double>(min)) return min;
      if (value >= static_cast<double>(max)) return max;
      return value < 0 ? static_cast<int64_t>(value) : static_cast<uint64_t>(value);
    }
  };
  WithUnsigned(ByteWidth(type), [&]<typename T>(T) { Store<T>(lanes, count, to, encode); });
}

template <typename Lane>
void LoadInexact(ElementType type, const std::byte* from, int64_t count, Lane* lanes) {
  switch (type) {
    case kF16:
      return Load<uint16_t>(from, count, lanes, [](uint16_t bits) { return F16ToFloat(bits); });
    case kBf16:
      return Load<uint16_t>(from, count, lanes, [](uint16_t bits) { return Bf16ToFloat(bits); });
    case kF32:
      return Load<float>(from, count, lanes, kAsIs);
    case kF64:
      return Load<double>(from, count, lanes, kAsIs);
    case kC64:
      return Load<std::complex<float>>(from, count, lanes, kAsIs);
    case kC128:
      return Load<Complex>(from, count, lanes, kAsIs);
    default:
      Load<uint8_t>(from, count, lanes, [type](uint8_t bits) { return DecodeFloat(type, bits); });
  }
}

}  // namespace

template <typename Lane>
void LoadLanes(ElementType type, const std::byte* from, int64_t count, Lane* lanes) {
  if constexpr (!std::is_integral_v<Lane>) {
    if (type >= kF16) return LoadInexact(type, from, count, lanes);
  }
  WithUnsigned(ByteWidth(type), [&]<typename T>(T) {
    if (IsSignedInteger(type)) return Load<std::make_signed_t<T>>(from, count, lanes, kAsIs);
    Load<T>(from, count, lanes, kAsIs);
  });
}

template <typename Lane>
void StoreLanes(ElementType type, const Lane* lanes, int64_t count, std::byte* to) {
  if (IsInteger(type)) return StoreIntegers(type, lanes, count, to);
  switch (type) {
    case kPred:
      return Store<uint8_t>(lanes, count, to, [](Lane x) { return Cast<bool>(x); });
    case kF16:
      return Store<uint16_t>(lanes, count, to,
                             [](Lane x) { return FloatToF16(RoundToOdd(Cast<double>(x))); });
    case kBf16:
      return Store<uint16_t>(lanes, count, to,
                             [](Lane x) { return FloatToBf16(RoundToOdd(Cast<double>(x))); });
    case kF32:
      return Store<float>(lanes, count, to, kAsIs);
    case kF64:
      return Store<double>(lanes, count, to, kAsIs);
    case kC64:
      if constexpr (std::is_integral_v<Lane>) {
        return Store<std::complex<float>>(lanes, count, to, [](Lane x) { return Cast<float>(x); });
      } else {
        return Store<std::complex<float>>(
            lanes, count, to, [](Lane x) { return static_cast<std::complex<float>>(Complex(x)); });
      }
    case kC128:
      return Store<Complex>(lanes, count, to, kAsIs);
    default:
      Store<uint8_t>(lanes, count, to,
                     [type](Lane x) { return EncodeFloat(type, Cast<double>(x)); });
  }
}

template void LoadLanes(ElementType, const std::byte*, int64_t, float*);
template void LoadLanes(ElementType, const std::byte*, int64_t, double*);
template void LoadLanes(ElementType, const std::byte*, int64_t, Complex*);
template void LoadLanes(ElementType, const std::byte*, int64_t, int64_t*);
template void LoadLanes(ElementType, const std::byte*, int64_t, uint64_t*);
template void StoreLanes(ElementType, const double*, int64_t, std::byte*);
template void StoreLanes(ElementType, const Complex*, int64_t, std::byte*);
template void StoreLanes(ElementType, const int64_t*, int64_t, std::byte*);
template void StoreLanes(ElementType, const uint64_t*, int64_t, std::byte*);

void ConvertElements(ElementType from_type, const std::byte* from, int64_t count,
                     ElementType to_type, std::byte* to) {
  WithLaneType(from_type, [&]<typename Lane>(Lane) {
    LaneBuffer<Lane> lanes;
    for (int64_t done = 0; done < count; done += kLanes) {
      const int64_t run = std::min(kLanes, count - done);
      LoadLanes(from_type, from + done * ByteWidth(from_type), run, lanes.data());
      StoreLanes(to_type, lanes.data(), run, to + done * ByteWidth(to_type));
    }
  });
}

}  // namespace tilewright
