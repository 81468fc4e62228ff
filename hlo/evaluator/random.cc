#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "absl/numeric/int128.h"
#include "absl/strings/str_cat.h"
#include "hlo/evaluator/machine.h"
#include "hlo/evaluator/operations.h"
#include "xla/float_formats.h"
#include "xla/literal_ops.h"

// The generators are those of Salmon et al., "Parallel random numbers: as easy as 1, 2, 3" (2011).
// Their words are dealt out to elements as XLA deals them.

namespace tilewright::evaluator {
namespace {

using Words = std::vector<uint64_t>;

uint32_t Low(uint64_t x) { return static_cast<uint32_t>(x); }
uint32_t High(uint64_t x) { return static_cast<uint32_t>(x >> 32); }
uint64_t Pair(uint32_t low, uint32_t high) { return uint64_t{high} << 32 | low; }

// Threefry-2x32, with 20 rounds.
uint64_t Threefry(uint64_t key, uint64_t counter) {
  constexpr std::array kRotations = {13, 15, 26, 6, 17, 29, 16, 24};
  const std::array<uint32_t, 3> keys = {Low(key), High(key), Low(key) ^ High(key) ^ 0x1BD11BDA};
  uint32_t x = Low(counter) + keys[0];
  uint32_t y = High(counter) + keys[1];
  for (uint32_t group = 0; group < 5; ++group) {
    for (uint32_t round = 0; round < 4; ++round) {
      x += y;
      y = std::rotl(y, kRotations[group % 2 * 4 + round]) ^ x;
    }
    x += keys[(group + 1) % 3];
    y += keys[(group + 2) % 3] + group + 1;
  }
  return Pair(x, y);
}

// Philox-4x32, with 10 rounds.
std::array<uint32_t, 4> Philox(uint64_t key, absl::uint128 counter) {
  const uint64_t low = absl::Uint128Low64(counter);
  const uint64_t high = absl::Uint128High64(counter);
  std::array<uint32_t, 4> x = {Low(low), High(low), Low(high), High(high)};
  for (uint32_t round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xD2511F53} * x[0];
    const uint64_t second = uint64_t{0xCD9E8D57} * x[2];
    x = {High(second) ^ x[1] ^ (Low(key) + round * 0x9E3779B9), Low(second),
         High(first) ^ x[3] ^ (High(key) + round * 0xBB67AE85), Low(first)};
  }
  return x;
}

// Pairs of elements that are neighbours along one dimension: the first that is even, or else the
// longest, whose last element is then alone.
class ElementPairs {
 public:
  explicit ElementPairs(DimSpan dims) {
    if (dims.empty()) return;
    const auto* split = std::ranges::find_if(dims, [](int64_t size) { return size % 2 == 0; });
    if (split == dims.end()) split = std::ranges::max_element(dims);
    length_ = *split;
    stride_ = RowMajorStrides(dims)[split - dims.begin()];
    count_ = length_ == 0 ? 0 : Product(dims) / length_ * ((length_ + 1) / 2);
  }

  int64_t count() const { return count_; }
  int64_t stride() const { return stride_; }

  template <typename T>
  void Deal(int64_t pair, T first, T second, std::vector<T>& elements) const {
    const int64_t half = (length_ + 1) / 2;
    const int64_t place = pair / stride_ % half * 2;
    const int64_t position = (pair / stride_ / half * length_ + place) * stride_ + pair % stride_;
    elements[position] = first;
    if (place + 1 < length_) elements[position + stride_] = second;
  }

 private:
  int64_t length_ = 1;
  int64_t stride_ = 1;
  int64_t count_ = 1;
};

// Both give a word for each element, of 64 bits if `wide` and else of 32, and advance the counter.
Words ThreefryWords(uint64_t key, uint64_t& counter, DimSpan dims, bool wide) {
  Words words(Product(dims));
  if (wide) {
    for (uint64_t& word : words) word = Threefry(key, counter++);
    return words;
  }
  const ElementPairs pairs(dims);
  for (int64_t pair = 0; pair < pairs.count(); ++pair) {
    const uint64_t bits = Threefry(key, counter++);
    pairs.Deal<uint64_t>(pair, Low(bits), High(bits), words);
  }
  return words;
}

Words PhiloxWords(uint64_t key, absl::uint128& counter, size_t count, bool wide) {
  Words words;
  while (words.size() < count) {
    const std::array<uint32_t, 4> x = Philox(key, counter++);
    if (wide) {
      words.insert(words.end(), {Pair(x[0], x[1]), Pair(x[2], x[3])});
    } else {
      words.insert(words.end(), x.begin(), x.end());
    }
  }
  words.resize(count);
  return words;
}

// In [0, 1), from the word's top bits.
double Fraction(uint64_t word, ElementType type) {
  const int bits = FormatOf(type).mantissa_bits;
  return std::ldexp(static_cast<double>(word >> (BitWidth(type) - bits)), -bits);
}

// By the method of Box and Muller. There are two words for each pair.
std::vector<double> StandardNormals(const Words& words, DimSpan dims, ElementType type) {
  const ElementPairs pairs(dims);
  std::vector<double> values(Product(dims));
  for (int64_t pair = 0; pair < pairs.count(); ++pair) {
    const int64_t first = 2 * pair - pair % pairs.stride();
    const double radius = std::sqrt(-2 * std::log(std::max(Fraction(words[first], type), 1e-7)));
    const double angle = 2 * std::numbers::pi * Fraction(words[first + pairs.stride()], type);
    pairs.Deal(pair, radius * std::sin(angle), radius * std::cos(angle), values);
  }
  return values;
}

// A narrow float that rounds up to the open end of the range takes the value below it.
void KeepBelow(Literal& values, double limit) {
  const ElementType type = values.shape().type();
  const uint64_t magnitude = EncodeFloat(type, std::abs(limit));
  const double below =
      limit > 0 ? DecodeFloat(type, magnitude - 1) : -DecodeFloat(type, magnitude + 1);
  for (int64_t i = 0; i < values.shape().element_count(); ++i) {
    if (values.GetDouble(i) >= limit) values.SetDouble(i, below);
  }
}

}  // namespace

Result EvaluateRngBitGenerator(const Invocation& call) {
  const Shape& state_shape = call.operand_shape(0);
  const bool is_threefry = call.instruction.get<RngAlgorithm>() == RngAlgorithm::kThreeFry;
  // JAX holds the state as u32[4] in some programs.
  Words state(state_shape.byte_size() / sizeof(uint64_t));
  if (state_shape.byte_size() != 16 && state_shape.byte_size() != 24) {
    return call.Invalid(absl::StrCat("the state is ", state_shape.ToString()),
                        "give a state of u64[2] or u64[3]");
  }
  std::ranges::copy(call.operands[0].data<uint64_t>(), state.begin());
  const Shape& whole = call.instruction.shape();
  const Shape& shape = whole.is_tuple() ? whole.elements()[1] : whole;
  const bool wide = BitWidth(shape.type()) == 64;
  Words words;
  if (is_threefry) {
    words = ThreefryWords(state[0], state[1], shape.dims(), wide);
  } else {
    // A short state lends its key to the counter as the high half.
    absl::uint128 counter = absl::MakeUint128(state[2 % state.size()], state[1]);
    words = PhiloxWords(state[0], counter, shape.element_count(), wide);
    state[1] = absl::Uint128Low64(counter);
    if (state.size() == 3) state[2] = absl::Uint128High64(counter);
  }
  Literal bits = FromLanes(shape, words);
  if (!whole.is_tuple()) return bits;
  const Literal next = FromLanes(Shape(ElementType::kU64, {std::ssize(state)}), state);
  return Literal::Tuple({next.WithShape(state_shape), bits});
}

Result EvaluateRngGetAndUpdateState(const Invocation& call) {
  const absl::uint128 state =
      call.machine.AdvanceRandomState(call.instruction.get<RngDelta>().delta);
  Words words = {absl::Uint128Low64(state), absl::Uint128High64(state)};
  words.resize(call.instruction.shape().element_count());
  return FromLanes(call.instruction.shape(), words);
}

Result EvaluateRng(const Invocation& call) {
  // XLA draws a new key for each `rng` that a process compiles. This is its first.
  constexpr uint64_t kKey = 0xbaa1723ebde0c74f;
  const Shape& shape = call.instruction.shape();
  const bool wide = BitWidth(shape.type()) == 64;
  const bool is_normal = call.instruction.get<RngDistribution>() == RngDistribution::kNormal;
  absl::uint128 counter = call.machine.AdvanceRandomState(shape.element_count() * (wide ? 2 : 1));
  const int64_t count = is_normal ? 2 * ElementPairs(shape.dims()).count() : shape.element_count();
  Words words = PhiloxWords(kKey, counter, count, wide);

  if (!IsFloat(shape.type())) {
    const uint64_t low = call.operands[0].GetInteger(0);
    const uint64_t range = call.operands[1].GetInteger(0) - low;
    words.resize(shape.element_count());
    for (uint64_t& word : words) word = low + (range == 0 ? 0 : word % range);
    return FromLanes(shape, words);
  }
  const ElementType type = wide ? ElementType::kF64 : ElementType::kF32;
  const double a = call.operands[0].GetDouble(0);
  const double b = call.operands[1].GetDouble(0);
  std::vector<double> values;
  if (is_normal) {
    values = StandardNormals(words, shape.dims(), type);
    for (double& value : values) value = a + b * value;
    return FromLanes(shape, values);
  }
  for (uint64_t word : words) values.push_back(a + (b - a) * Fraction(word, type));
  Literal result = FromLanes(shape, values);
  if (a < b) KeepBelow(result, b);
  return result;
}

}  // namespace tilewright::evaluator
