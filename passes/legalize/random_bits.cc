#include <algorithm>
#include <array>
#include <utility>

#include "passes/legalize/expansions.h"
#include "xla/division.h"

// Threefry and Philox, by Salmon et al. (2011), with their words dealt out to elements as the
// evaluator deals them.

namespace tilewright::legalize {
namespace {

using enum Opcode;

Instruction& Low(Builder& b, Instruction& x) { return b.Convert(x, ElementType::kU32); }
Instruction& High(Builder& b, Instruction& x) {
  return b.Convert(With(b, kShiftRightLogical, x, 32), ElementType::kU32);
}
Instruction& Pair(Builder& b, Instruction& low, Instruction& high) {
  return b.Binary(kOr, b.Convert(low, ElementType::kU64),
                  With(b, kShiftLeft, b.Convert(high, ElementType::kU64), 32));
}
Instruction& Broadcasted(Builder& b, Instruction& scalar, int64_t count) {
  return b.Broadcast(scalar, {count}, {});
}

Values Threefry(Builder& b, Instruction& key, Instruction& counters) {
  constexpr std::array kRotations = {13, 15, 26, 6, 17, 29, 16, 24};
  Instruction& keys = Broadcasted(b, key, counters.shape().dim(0));
  Values schedule = {&Low(b, keys), &High(b, keys)};
  schedule.push_back(&With(b, kXor, b.Binary(kXor, *schedule[0], *schedule[1]), 0x1BD11BDA));
  Instruction* x = &b.Binary(kAdd, Low(b, counters), *schedule[0]);
  Instruction* y = &b.Binary(kAdd, High(b, counters), *schedule[1]);
  for (int group = 0; group < 5; ++group) {
    for (int round = 0; round < 4; ++round) {
      const int turn = kRotations[group % 2 * 4 + round];
      x = &b.Binary(kAdd, *x, *y);
      y = &b.Binary(
          kXor,
          b.Binary(kOr, With(b, kShiftLeft, *y, turn), With(b, kShiftRightLogical, *y, 32 - turn)),
          *x);
    }
    x = &b.Binary(kAdd, *x, *schedule[(group + 1) % 3]);
    y = &With(b, kAdd, b.Binary(kAdd, *y, *schedule[(group + 2) % 3]), group + 1);
  }
  return {x, y};
}

Values Philox(Builder& b, Instruction& key, Instruction& low_counters, Instruction& high_counters) {
  Instruction& keys = Broadcasted(b, key, low_counters.shape().dim(0));
  Values x = {&Low(b, low_counters), &High(b, low_counters), &Low(b, high_counters),
              &High(b, high_counters)};
  for (uint32_t round = 0; round < 10; ++round) {
    Instruction& first = With(b, kMultiply, b.Convert(*x[0], ElementType::kU64), 0xD2511F53);
    Instruction& second = With(b, kMultiply, b.Convert(*x[2], ElementType::kU64), 0xCD9E8D57);
    auto mixed = [&](Instruction& product, Instruction& word, Instruction& key_word,
                     uint32_t bump) {
      return &b.Binary(kXor, b.Binary(kXor, High(b, product), word),
                       With(b, kAdd, key_word, round * bump));
    };
    x = {mixed(second, *x[1], Low(b, keys), 0x9E3779B9), &Low(b, second),
         mixed(first, *x[3], High(b, keys), 0xBB67AE85), &Low(b, first)};
  }
  return x;
}

// Alternates the words along dimension `along` of `dims`, then cuts that to `length`.
Instruction& Interleaved(Builder& b, const Values& words, Dims dims, int64_t along,
                         int64_t length) {
  Dims apart = dims;
  apart.insert(apart.begin() + along + 1, 1);
  Values parts;
  for (Instruction* word : words) parts.push_back(&b.Reshape(*word, apart));
  dims[along] *= std::ssize(words);
  return b.SliceInDim(b.Reshape(b.Concatenate(parts, along + 1), dims), along, 0, length);
}

// A generator's state as u64 scalars: the key, the counter, and perhaps the counter's high half.
Values StateWords(Builder& b, Instruction& state, int64_t count) {
  const int64_t per_word = 64 / BitWidth(state.type());
  const Dims in_parts = per_word == 1 ? Dims{count} : Dims{count, per_word};
  Instruction& whole = b.BitcastConvert(b.Reshape(state, in_parts), ElementType::kU64);
  Values words;
  for (int64_t i = 0; i < count; ++i)
    words.push_back(&b.Reshape(b.SliceInDim(whole, 0, i, i + 1), {}));
  return words;
}

// The way back, into the shape of `old`.
Instruction& StateLike(Builder& b, const Instruction& old, Values words) {
  for (Instruction*& word : words) word = &b.Reshape(*word, {1});
  return b.Reshape(b.BitcastConvert(b.Concatenate(words, 0), old.type()), old.shape().dims());
}

// The high half of a counter whose low half has gone from `before` to `sum`.
Instruction& Carried(Builder& b, Instruction& high, Instruction& sum, Instruction& before) {
  return b.Binary(kAdd, high,
                  b.Convert(b.Compare(Comparison::Direction::kLt, sum, before), ElementType::kU64));
}

}  // namespace

Instruction* ExpandRandomBits(Builder& b, Instruction& generator) {
  Instruction& given = generator.operand(0);
  const int64_t state_words = given.shape().byte_size() / 8;
  const Shape& shape = *generator.shape().Leaves().back();
  if ((state_words != 2 && state_words != 3) || !IsInteger(given.type())) return nullptr;
  if (shape.element_count() == 0) {
    Instruction& nothing = b.FullInteger(shape, 0);
    return generator.shape().is_tuple() ? &b.Tuple({&given, &nothing}) : &nothing;
  }
  Values state = StateWords(b, given, state_words);

  const bool is_threefry = generator.get<RngAlgorithm>() == RngAlgorithm::kThreeFry;
  const bool wide = BitWidth(shape.type()) == 64;
  // Threefry pairs neighbours along the first even dimension, or else the longest.
  Dims dims = is_threefry && !wide && shape.rank() > 0 ? shape.dims() : Dims{shape.element_count()};
  auto* along = std::ranges::find_if(dims, [](int64_t size) { return size % 2 == 0; });
  if (along == dims.end()) along = std::ranges::max_element(dims);
  const int64_t per_counter = (is_threefry ? 2 : 4) / (wide ? 2 : 1);
  const int64_t length = std::exchange(*along, CeilDivide(*along, per_counter));
  const int64_t count = Product(dims);

  Instruction& first = Broadcasted(b, *state[1], count);
  Instruction& counters = b.Binary(kAdd, first, b.Iota(first.shape(), 0));
  Values words =
      is_threefry
          ? Threefry(b, *state[0], counters)
          : Philox(b, *state[0], counters,
                   Carried(b, Broadcasted(b, *state[2 % state_words], count), counters, first));
  if (wide) {
    for (size_t i = 0; i < words.size() / 2; ++i)
      words[i] = &Pair(b, *words[2 * i], *words[2 * i + 1]);
    words.resize(words.size() / 2);
  }
  Instruction& bits =
      b.Convert(b.Reshape(Interleaved(b, words, dims, along - dims.begin(), length), shape.dims()),
                shape.type());
  if (!generator.shape().is_tuple()) return &bits;

  Instruction& before = *state[1];
  state[1] = &With(b, kAdd, before, count);
  if (!is_threefry && state_words == 3) state[2] = &Carried(b, *state[2], *state[1], before);
  return &b.Tuple({&StateLike(b, given, std::move(state)), &bits});
}

}  // namespace tilewright::legalize
