// Broadcasts, reshapes, transposes, reverses and iotas. A chain of them tends to one broadcast, at
// its end, so that whatever comes before it is as small as can be.

#include <algorithm>

#include "passes/algsimp/topics.h"
#include "passes/rules/queries.h"
#include "passes/rules/reshapes.h"

namespace tilewright::rules {
namespace {

bool IsInOrder(const Instruction& instruction) {
  return std::ranges::is_sorted(instruction.dimensions());
}

// Broadcasts x itself, if each of its dimensions of size 1 finds one in the result, in order.
Instruction* BroadcastWithoutReshape(const Match& m, Builder& b) {
  const Dims& sizes = Sizes(m);
  const Dims targets = Pick(m.root().dimensions(), NonUnitDims(m[inner].shape().dims()));
  const auto* target = targets.begin();
  Dims dimensions;
  int64_t next = 0;
  for (const int64_t size : m[x].shape().dims()) {
    if (size != 1) {
      next = *target++;
    } else {
      const int64_t end = target == targets.end() ? std::ssize(sizes) : *target;
      while (next < end && sizes[next] != 1) ++next;
      if (next == end) return nullptr;
    }
    dimensions.push_back(next++);
  }
  return &b.Broadcast(m[x], sizes, dimensions);
}

// Where the dimensions that `value` lists lie after the transpose at the root.
Dims Transposed(const Match& m, const Instruction& value) {
  return Pick(InversePermutation(m.root().dimensions()), value.dimensions());
}

Instruction* TransposedBroadcast(const Match& m, Builder& b) {
  const Dims dimensions = Transposed(m, m[inner]);
  return std::ranges::is_sorted(dimensions) ? &b.Broadcast(m[x], Sizes(m), dimensions) : nullptr;
}

Instruction* TransposeBeforeReshape(const Match& m, Builder& b) {
  const Dims moved = DimsBeforeReshape(m[inner], m.root().dimensions());
  const Dims places = NonUnitDims(m[x].shape().dims());
  Dims permutation = Sequence(m[x].shape().rank());
  for (size_t i = 0; i < places.size(); ++i) permutation[places[i]] = moved[i];
  return &b.Reshape(b.Transpose(m[x], permutation), Sizes(m));
}

bool Lists(const Instruction& instruction, int64_t dimension) {
  return std::ranges::count(instruction.dimensions(), dimension) != 0;
}

Instruction* ReverseOnce(const Match& m, Builder& b) {
  Dims dimensions;
  for (int64_t i = 0; i < m[x].shape().rank(); ++i) {
    if (Lists(m.root(), i) != Lists(m[inner], i)) dimensions.push_back(i);
  }
  return dimensions.empty() ? &m[x] : &b.Reverse(m[x], dimensions);
}

bool ReshapeIsFree(const Match& m) { return ReshapesForFree(m[x], Sizes(m)); }
Instruction* FreeReshape(const Match& m, Builder& b) { return &Reshaped(b, m[x], Sizes(m)); }
Instruction* PlainReshape(const Match& m, Builder& b) {
  return KeepsSizes(m) ? &m[x] : &b.Reshape(m[x], Sizes(m));
}

}  // namespace

std::vector<Rule> RearrangementRules() {
  return {
      {.name = "broadcast-to-reshape",
       .about = "a broadcast that repeats nothing is a reshape, or its operand",
       .from = Such(Broadcast(x), IsInOrder),
       .when =
           [](const Match& m) {
             const Dims added = OtherDims(m.root().shape().rank(), m.root().dimensions());
             return Product(Pick(Sizes(m), added)) == 1;
           },
       .build = PlainReshape},
      {.name = "broadcast-of-broadcast",
       .about = "two broadcasts are one",
       .from = Broadcast(Bind(inner, Broadcast(x))),
       .build =
           [](const Match& m, Builder& b) {
             return &b.Broadcast(m[x], Sizes(m),
                                 Pick(m.root().dimensions(), m[inner].dimensions()));
           }},
      {.name = "broadcast-of-reshape",
       .about = "a broadcast absorbs a reshape that adds or drops dimensions of size 1",
       .from = Such(Broadcast(Bind(inner, Such(Reshape(x), IsUnitReshape))), IsInOrder),
       .build = BroadcastWithoutReshape},
      {.name = "broadcast-of-iota",
       .about = "broadcast(iota) = iota",
       .from = Broadcast(Bind(x, Iota())),
       .build =
           [](const Match& m, Builder& b) {
             return &b.Iota(m.root().shape(), m.root().dimensions()[m[x].dimensions()[0]]);
           }},
      {.name = "iota-of-one",
       .about = "an iota along a dimension of size 1 is 0",
       .from = Iota(),
       .when = [](const Match& m) { return Sizes(m)[m.root().dimensions()[0]] == 1; },
       .to = 0},

      {.name = "reshape-identity",
       .about = "a reshape to the same sizes is its operand",
       .from = Reshape(x),
       .when = KeepsSizes,
       .to = x},
      {.name = "reshape-of-reshape",
       .about = "two reshapes are one",
       .from = Reshape(Reshape(x)),
       .build = PlainReshape},
      {.name = "reshape-of-broadcast",
       .about =
           "a reshape goes before a broadcast, unless it mixes repeated dimensions with others",
       .from = Reshape(Bind(x, Op(Opcode::kBroadcast))),
       .when = ReshapeIsFree,
       .build = FreeReshape},
      {.name = "reshape-of-iota",
       .about = "reshape(iota) = iota, where the counted dimension stays whole",
       .from = Reshape(Bind(x, Iota())),
       .when = ReshapeIsFree,
       .build = FreeReshape},

      {.name = "transpose-to-reshape",
       .about = "a transpose that moves only dimensions of size 1 is a reshape, or its operand",
       .from = Transpose(x),
       .when =
           [](const Match& m) {
             return MovesOnlyUnitDims(m[x].shape().dims(), m.root().dimensions());
           },
       .build = PlainReshape},
      {.name = "transpose-of-transpose",
       .about = "two transposes are one, or none",
       .from = Transpose(Bind(inner, Transpose(x))),
       .build =
           [](const Match& m, Builder& b) {
             return &b.Transpose(m[x], Pick(m[inner].dimensions(), m.root().dimensions()));
           }},
      {.name = "transpose-of-reshape",
       .about = "a transpose goes before a reshape that adds or drops dimensions of size 1",
       .from = Transpose(Bind(inner, Such(Reshape(x), IsUnitReshape))),
       .build = TransposeBeforeReshape},
      {.name = "transpose-of-broadcast",
       .about = "a broadcast absorbs a transpose that keeps its operand's dimensions in order",
       .from = Transpose(Bind(inner, Broadcast(x))),
       .build = TransposedBroadcast},
      {.name = "transpose-of-iota",
       .about = "transpose(iota) = iota",
       .from = Transpose(Bind(x, Iota())),
       .build = [](const Match& m,
                   Builder& b) { return &b.Iota(m.root().shape(), Transposed(m, m[x])[0]); }},

      {.name = "reverse-identity",
       .about = "reversing dimensions of size 1 does nothing",
       .from = Reverse(x),
       .when = [](const Match& m) { return Product(Pick(Sizes(m), m.root().dimensions())) == 1; },
       .to = x},
      {.name = "reverse-of-reverse",
       .about = "two reverses are one, or none",
       .from = Reverse(Bind(inner, Reverse(x))),
       .build = ReverseOnce},
      {.name = "reverse-of-broadcast",
       .about = "reversing the dimensions that a broadcast repeats does nothing",
       .from = Reverse(Bind(x, Op(Opcode::kBroadcast))),
       .when =
           [](const Match& m) {
             return std::ranges::none_of(m.root().dimensions(),
                                         [&](int64_t i) { return Lists(m[x], i); });
           },
       .to = x},
  };
}

}  // namespace tilewright::rules
