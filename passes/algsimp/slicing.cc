// Slices, pads and concatenations.

#include <algorithm>

#include "passes/algsimp/topics.h"
#include "passes/rules/queries.h"

namespace tilewright::rules {
namespace {

bool HasElements(const Instruction& value) { return value.shape().element_count() > 0; }

// The slice of `sizes` elements from `starts`, none of which is 0.
Instruction& SliceFrom(Builder& b, Instruction& value, Dims starts, Dims strides, DimSpan sizes) {
  Dims limits;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] == 1) strides[i] = 1;
    limits.push_back(starts[i] + (sizes[i] - 1) * strides[i] + 1);
  }
  return b.Slice(value, {std::move(starts), std::move(limits), std::move(strides)});
}

Instruction* SliceOnce(const Match& m, Builder& b) {
  const auto& outer = m.root().get<SliceBounds>();
  SliceBounds both = m[inner].get<SliceBounds>();
  for (size_t i = 0; i < both.starts.size(); ++i) {
    both.starts[i] += outer.starts[i] * both.strides[i];
    if (Sizes(m)[i] > 1) both.strides[i] *= outer.strides[i];
  }
  return &SliceFrom(b, m[x], both.starts, both.strides, Sizes(m));
}

Instruction* SliceBeforeBroadcast(const Match& m, Builder& b) {
  const auto& bounds = m.root().get<SliceBounds>();
  const Dims& kept = m[inner].dimensions();
  Instruction& part = SliceFrom(b, m[x], Pick(bounds.starts, kept), Pick(bounds.strides, kept),
                                Pick(Sizes(m), kept));
  return &b.Broadcast(part, Sizes(m), kept);
}

Instruction* ShorterIota(const Match& m, Builder& b) {
  const auto& bounds = m.root().get<SliceBounds>();
  const int64_t counted = m[x].dimensions()[0];
  if (bounds.starts[counted] != 0 || bounds.strides[counted] != 1) return nullptr;
  return &b.Iota(m.root().shape(), counted);
}

// A rule that scans the parts for each user, or for each part, would otherwise take quadratic time.
bool HasFewParts(const Instruction& concatenate) { return concatenate.operand_count() <= 1024; }

Instruction* SliceOfOnePart(const Match& m, Builder& b) {
  SliceBounds bounds = m.root().get<SliceBounds>();
  const int64_t along = m[x].dimensions()[0];
  for (Instruction* part : m[x].operands()) {
    const int64_t size = part->shape().dim(along);
    if (bounds.limits[along] <= size) return &b.Slice(*part, std::move(bounds));
    if (bounds.starts[along] < size) break;
    bounds.starts[along] -= size;
    bounds.limits[along] -= size;
  }
  return nullptr;
}

Instruction* SliceInsideOrOutsidePad(const Match& m, Builder& b) {
  SliceBounds bounds = m.root().get<SliceBounds>();
  bool inside = true;
  for (size_t i = 0; i < bounds.starts.size(); ++i) {
    const PaddingDimension& padding = m[inner].get<Padding>().dims[i];
    if (padding.interior != 0) return nullptr;
    const int64_t start = bounds.starts[i] -= padding.low;
    const int64_t limit = bounds.limits[i] -= padding.low;
    const int64_t size = m[x].shape().dims()[i];
    if (limit <= 0 || start >= size) return &b.Broadcast(m[y], Sizes(m), {});
    inside = inside && start >= 0 && limit <= size;
  }
  return inside ? &b.Slice(m[x], std::move(bounds)) : nullptr;
}

Instruction* StaticSlice(const Match& m, Builder& b) {
  const Dims& sizes = Sizes(m);
  if (m.root().operand_count() != std::ssize(sizes) + 1) return nullptr;
  Dims starts;
  for (int64_t i = 0; i < std::ssize(sizes); ++i) {
    const int64_t room = m[x].shape().dim(i) - sizes[i];
    const std::optional<double> index = room == 0 ? 0 : SplatNumber(m.root().operand(i + 1));
    if (!index) return nullptr;
    starts.push_back(static_cast<int64_t>(std::clamp(*index, 0.0, static_cast<double>(room))));
  }
  return &SliceFrom(b, m[x], std::move(starts), Dims(sizes.size(), 1), sizes);
}

bool Pads(const Instruction& pad, bool (*test)(const PaddingDimension&)) {
  return std::ranges::all_of(pad.get<Padding>().dims, test);
}
bool OnlyCrops(const Instruction& pad) {
  return Pads(pad, [](const auto& d) { return d.low <= 0 && d.high <= 0 && d.interior == 0; });
}
bool NeverCrops(const Instruction& pad) {
  return Pads(pad, [](const auto& d) { return d.low >= 0 && d.high >= 0; });
}
bool HasNoInterior(const Instruction& pad) {
  return Pads(pad, [](const auto& d) { return d.interior == 0; });
}

Instruction* Crop(const Match& m, Builder& b) {
  if (KeepsSizes(m)) return &m[x];
  Dims starts;
  for (const PaddingDimension& padding : m.root().get<Padding>().dims) {
    starts.push_back(-padding.low);
  }
  return &SliceFrom(b, m[x], starts, Dims(starts.size(), 1), Sizes(m));
}

Instruction* PadOnce(const Match& m, Builder& b) {
  Padding both = m[inner].get<Padding>();
  for (size_t i = 0; i < both.dims.size(); ++i) {
    both.dims[i].low += m.root().get<Padding>().dims[i].low;
    both.dims[i].high += m.root().get<Padding>().dims[i].high;
  }
  return &b.Pad(m[x], m[y], std::move(both));
}

int64_t Along(const Instruction& concatenate) { return concatenate.dimensions()[0]; }

Instruction* Join(const Match& m, Builder& b, const Operands& parts) {
  if (parts == m.root().operands()) return nullptr;
  return parts.size() == 1 ? parts[0] : &b.Concatenate(parts, Along(m.root()));
}

Instruction* WithoutEmptyParts(const Match& m, Builder& b) {
  Operands parts;
  std::ranges::copy_if(m.root().operands(), std::back_inserter(parts),
                       [](const Instruction* part) { return HasElements(*part); });
  return Join(m, b, parts);
}

// Whether `part` is a concatenation that serves only to be joined once more, in the same direction.
bool IsNested(const Instruction& part) {
  if (part.opcode() != Opcode::kConcatenate || !HasOneUser(part)) return false;
  const Instruction& user = *part.users()[0];
  return user.opcode() == Opcode::kConcatenate && HasFewParts(user) && Along(user) == Along(part) &&
         !IsPinned(part) && !IsPinned(user) && std::ranges::count(user.operands(), &part) == 1;
}

// Only the outermost of a nest does the work, or a long one would take quadratic time.
Instruction* Flatten(const Match& m, Builder& b) {
  if (IsNested(m.root())) return nullptr;
  Operands parts;
  Operands pending(m.root().operands().rbegin(), m.root().operands().rend());
  while (!pending.empty()) {
    Instruction* part = pending.back();
    pending.pop_back();
    if (IsNested(*part)) {
      pending.insert(pending.end(), part->operands().rbegin(), part->operands().rend());
    } else {
      parts.push_back(part);
    }
  }
  return Join(m, b, parts);
}

// Whether both are slices of one array, and `second` goes on where `first` ends.
bool Continues(const Instruction& first, const Instruction& second, int64_t along) {
  if (first.opcode() != Opcode::kSlice || second.opcode() != Opcode::kSlice ||
      &first.operand(0) != &second.operand(0) || IsPinned(first) || IsPinned(second)) {
    return false;
  }
  SliceBounds next = first.get<SliceBounds>();
  next.starts[along] = next.limits[along];
  next.limits[along] = second.get<SliceBounds>().limits[along];
  return next.strides[along] == 1 && next == second.get<SliceBounds>();
}

Instruction* JoinAdjacentSlices(const Match& m, Builder& b) {
  const Operands& old = m.root().operands();
  const int64_t along = Along(m.root());
  Operands parts;
  for (size_t first = 0, last = 0; first < old.size(); first = ++last) {
    while (last + 1 < old.size() && Continues(*old[last], *old[last + 1], along)) ++last;
    if (first == last) {
      parts.push_back(old[first]);
      continue;
    }
    SliceBounds bounds = old[first]->get<SliceBounds>();
    bounds.limits[along] = old[last]->get<SliceBounds>().limits[along];
    parts.push_back(&b.Slice(old[first]->operand(0), std::move(bounds)));
  }
  return Join(m, b, parts);
}

Instruction* SameSplat(const Match& m, Builder& b) { return &Resplat(b, m[x], Sizes(m)); }

}  // namespace

std::vector<Rule> SlicingRules() {
  const auto slice = [](const Pattern& operand) { return Such(Slice(operand), HasElements); };
  const Pattern concatenate = Such(Op(Opcode::kConcatenate, x), HasElements);
  return {
      {.name = "slice-identity",
       .about = "a slice of everything is its operand",
       .from = Slice(x),
       .when = KeepsSizes,
       .to = x},
      {.name = "slice-of-slice",
       .about = "two slices are one",
       .from = slice(Bind(inner, Slice(x))),
       .build = SliceOnce},
      {.name = "slice-of-broadcast",
       .about = "a slice goes before a broadcast",
       .from = slice(Bind(inner, Broadcast(x))),
       .build = SliceBeforeBroadcast},
      {.name = "slice-of-iota",
       .about = "the start of an iota is an iota",
       .from = slice(Bind(x, Iota())),
       .build = ShorterIota},
      {.name = "slice-of-concatenate",
       .about = "a slice within one part of a concatenation reads that part",
       .from = slice(Bind(x, Such(Op(Opcode::kConcatenate), HasFewParts))),
       .build = SliceOfOnePart},
      {.name = "slice-of-pad",
       .about = "a slice of no padding reads the operand, and one of only padding is a broadcast",
       .from = slice(Bind(inner, Pad(x, y))),
       .build = SliceInsideOrOutsidePad},

      {.name = "dynamic-slice-to-slice",
       .about = "a dynamic-slice whose place is known is a slice",
       .from = Such(Op(Opcode::kDynamicSlice, x), HasElements),
       .build = StaticSlice},
      {.name = "dynamic-slice-of-splat",
       .about = "any part of a broadcast scalar is a broadcast scalar",
       .from = Op(Opcode::kDynamicSlice, Such(x, IsSplat)),
       .build = SameSplat},
      {.name = "update-everything",
       .about = "a dynamic-update-slice of everything is the update",
       .from = Op(Opcode::kDynamicUpdateSlice, y, x),
       .when = KeepsSizes,
       .to = x},
      {.name = "update-nothing",
       .about = "a dynamic-update-slice of nothing is its operand",
       .from = Op(Opcode::kDynamicUpdateSlice, x, y),
       .when = [](const Match& m) { return !HasElements(m[y]); },
       .to = x},
      {.name = "scatter-nothing",
       .about = "a scatter of no updates is its operand",
       .from = Pattern(Opcode::kScatter, {x, z, y}),
       .when = [](const Match& m) { return m.root().operand_count() == 3 && !HasElements(m[y]); },
       .to = x},

      {.name = "pad-to-slice",
       .about = "a pad that adds nothing is a slice, or its operand",
       .from = Such(Pad(x, y), OnlyCrops),
       .when = [](const Match& m) { return HasElements(m.root()); },
       .build = Crop},
      {.name = "pad-of-pad",
       .about = "two pads with one value are one, unless the first crops",
       .from = Such(Pad(Bind(inner, Such(Pad(x, y), NeverCrops)), z), HasNoInterior),
       .when = [](const Match& m) { return SameElements(m[y], m[z]); },
       .build = PadOnce},
      {.name = "pad-of-nothing-else",
       .about = "padding an empty array, or one full of the padding value, is a broadcast",
       .from = Pad(x, y),
       .when = [](const Match& m) { return !HasElements(m[x]) || SameElements(m[x], m[y]); },
       .build = [](const Match& m, Builder& b) { return &b.Broadcast(m[y], Sizes(m), {}); }},

      {.name = "concatenate-one",
       .about = "a concatenation of one part is that part",
       .from = concatenate,
       .when = KeepsSizes,
       .to = x},
      {.name = "concatenate-empty",
       .about = "a concatenation needs no empty parts",
       .from = concatenate,
       .build = WithoutEmptyParts},
      {.name = "concatenate-splats",
       .about = "a concatenation of one broadcast scalar is a broadcast scalar",
       .from = concatenate,
       .when =
           [](const Match& m) {
             return IsSplat(m[x]) &&
                    std::ranges::all_of(m.root().operands(), [&](const Instruction* part) {
                      return SameElements(*part, m[x]);
                    });
           },
       .build = SameSplat},
      {.name = "concatenate-of-concatenate",
       .about = "nested concatenations along one dimension are one",
       .from = concatenate,
       .build = Flatten},
      {.name = "concatenate-of-slices",
       .about = "adjacent slices of one array, joined, are one slice",
       .from = concatenate,
       .build = JoinAdjacentSlices},
  };
}

}  // namespace tilewright::rules
