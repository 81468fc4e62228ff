#include "passes/spmd/shard_builder.h"

#include <algorithm>
#include <limits>

#include "absl/strings/str_cat.h"
#include "xla/division.h"

namespace tilewright::spmd {
namespace {

using enum Opcode;
using Direction = Comparison::Direction;

Shape WithSize(const Shape& shape, int64_t dimension, int64_t size) {
  Dims sizes = shape.dims();
  sizes[dimension] = size;
  return {shape.type(), sizes};
}

// How many of a dimension's axes need not move. Uneven shards of two splits do not line up.
size_t KeptAxes(int64_t size, const Axes& from, const Axes& to, const AxisMesh& mesh) {
  if (from == to) return from.size();
  if (size % mesh.Count(from) != 0 || size % mesh.Count(to) != 0) return 0;
  return std::ranges::mismatch(from, to).in1 - from.begin();
}

Axes After(const Axes& axes, size_t count) { return {axes.begin() + count, axes.end()}; }

bool HasEqualCounts(const Split& a, const Split& b, const AxisMesh& mesh) {
  return std::ranges::equal(
      a, b, [&](const Axes& x, const Axes& y) { return mesh.Count(x) == mesh.Count(y); });
}

// The dimension to which the axes that `d` gives up go, and nothing else does, or -1.
int64_t Destination(const Shape& whole, const Split& from, const Split& to, int64_t d,
                    const AxisMesh& mesh) {
  const Axes leaving = After(from[d], KeptAxes(whole.dim(d), from[d], to[d], mesh));
  for (int64_t other = 0; other < whole.rank() && !leaving.empty(); ++other) {
    if (other != d && to[other] == Join(from[other], leaving) &&
        KeptAxes(whole.dim(other), from[other], to[other], mesh) == from[other].size())
      return other;
  }
  return -1;
}

Axes AllAxes(const Split& split) {
  Axes all;
  for (const Axes& axes : split) all = Join(all, axes);
  return all;
}

// Each device gets its new shard from one that holds it, and that differs from it only along the
// axes of the two splits.
std::vector<Dims> Exchanges(const Split& from, const Split& to, const AxisMesh& mesh) {
  const Axes before = AllAxes(from);
  const Axes after = AllAxes(to);
  const Axes idle = OtherDims(mesh.rank(), Join(before, after));
  const Axes sending = Join(before, idle, OtherDims(mesh.rank(), Join(before, idle)));
  const Axes receiving = Join(after, idle, OtherDims(mesh.rank(), Join(after, idle)));
  std::vector<Dims> pairs(mesh.grid().partitions, Dims(2));
  for (int64_t p = 0; p < mesh.grid().partitions; ++p) {
    pairs[mesh.Position(p, sending)][0] = p;
    pairs[mesh.Position(p, receiving)][1] = p;
  }
  return pairs;
}

}  // namespace

Instruction& ShardBuilder::Offset(const Axes& axes, int64_t step) {
  Instruction*& offset = shared_.offsets[{axes, step}];
  if (offset != nullptr) return *offset;
  const int64_t partitions = mesh_.grid().partitions;
  const ElementType type = step > INT32_MAX / partitions ? ElementType::kS64 : ElementType::kS32;
  Literal table(Shape(type, {partitions}));
  for (int64_t p = 0; p < partitions; ++p) table.SetInteger(p, mesh_.Position(p, axes) * step);
  Instruction& partition =
      Convert(Add({kPartitionId, Shape(ElementType::kU32, {})}), ElementType::kS32);
  Instruction& offsets = Constant(std::move(table));
  offset = &Reshape(Add({kDynamicSlice, {}, {&offsets, &partition}, SliceSizes{{1}}}), {});
  return *offset;
}

Instruction& ShardBuilder::IsAt(const Axes& axes, int64_t position, DimSpan sizes) {
  Instruction& own = Offset(axes, 1);
  return Broadcast(Compare(Direction::kEq, own, FullInteger(own.shape(), position)), sizes, {});
}

Instruction& ShardBuilder::Identity(Opcode combiner, ElementType type) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Shape scalar(type, {});
  if (type == ElementType::kPred)
    return FullInteger(scalar, combiner == kAnd || combiner == kMinimum || combiner == kMultiply);
  switch (combiner) {
    case kMultiply:
      return Full(scalar, 1);
    case kMaximum:
      return Full(scalar, -kInfinity);
    case kMinimum:
      return Full(scalar, kInfinity);
    case kAnd:
      return FullInteger(scalar, -1);
    default:
      return Full(scalar, -0.0);
  }
}

Instruction& ShardBuilder::FillPadding(Instruction& x, int64_t dimension, const Axes& axes,
                                       int64_t size, Instruction& fill) {
  if (size % mesh_.Count(axes) == 0) return x;
  const Dims& sizes = x.shape().dims();
  Instruction& offset = Offset(axes, sizes[dimension]);
  Instruction& own =
      Broadcast(Binary(kSubtract, FullInteger(offset.shape(), size), offset), sizes, {});
  Instruction& is_element = Compare(Direction::kLt, Iota(own.shape(), dimension), own);
  return Select(is_element, x, Broadcast(fill, sizes, {}));
}

CollectiveConfig ShardBuilder::Among(const Axes& axes, bool is_global) const {
  CollectiveConfig config;
  config.channel_id = 1;
  config.use_global_device_ids = is_global;
  for (int64_t replica = 0; replica < (is_global ? mesh_.grid().replicas : 1); ++replica) {
    for (Dims& group : mesh_.GroupsAlong(axes)) {
      for (int64_t& member : group) member += replica * mesh_.grid().partitions;
      config.groups.listed.push_back(std::move(group));
    }
  }
  return config;
}

Instruction& ShardBuilder::AllGather(Instruction& x, int64_t dimension, const Axes& axes) {
  CollectiveConfig config = Among(axes, true);
  config.dimensions = {dimension};
  const int64_t size = x.shape().dim(dimension) * mesh_.Count(axes);
  return Add({kAllGather, WithSize(x.shape(), dimension, size), {&x}, std::move(config)});
}

Instruction& ShardBuilder::Permute(Instruction& x, std::vector<Dims> pairs) {
  CollectiveConfig config;
  config.channel_id = 1;
  config.source_target_pairs = std::move(pairs);
  return Add({kCollectivePermute, x.shape(), {&x}, std::move(config)});
}

Instruction& ShardBuilder::Shift(Instruction& x, const Axes& axes, int64_t distance) {
  std::vector<Dims> pairs;
  for (const Dims& group : mesh_.GroupsAlong(axes)) {
    for (int64_t i = 0; i < std::ssize(group); ++i) {
      if (i + distance >= 0 && i + distance < std::ssize(group))
        pairs.push_back({group[i], group[i + distance]});
    }
  }
  return Permute(x, std::move(pairs));
}

Shard ShardBuilder::Combine(Shard partial, const Axes& axes, Opcode combiner, const Shape& whole,
                            const Split& wanted) {
  Instruction& x = *partial.value;
  Builder body(
      computation().parent().AddComputation(absl::StrCat(Name(combiner), "_", Name(x.type()))));
  Instruction& lhs = body.Parameter(0, Shape(x.type(), {}), "lhs");
  body.computation().set_root(body.Binary(combiner, lhs, body.Parameter(1, lhs.shape(), "rhs")));
  const int64_t d = ScatteredDimension(whole, partial.split, axes, wanted, mesh_);
  if (d < 0) {
    partial.value = &Add({kAllReduce, x.shape(), {&x}, Among(axes, true), {&body.computation()}});
    return partial;
  }
  Axes in_order = After(wanted[d], partial.split[d].size());
  in_order.resize(axes.size());
  CollectiveConfig config = Among(in_order, true);
  config.dimensions = {d};
  partial.value = &Add({kReduceScatter,
                        WithSize(x.shape(), d, x.shape().dim(d) / mesh_.Count(axes)),
                        {&x},
                        std::move(config),
                        {&body.computation()}});
  partial.split[d] = Join(partial.split[d], in_order);
  return partial;
}

Instruction& ShardBuilder::Resize(Instruction& x, int64_t dimension, int64_t size) {
  if (size <= x.shape().dim(dimension)) return SliceInDim(x, dimension, 0, size);
  Padding padding = {std::vector<PaddingDimension>(x.shape().rank())};
  padding.dims[dimension].high = size - x.shape().dim(dimension);
  return Pad(x, Constant(Literal(Shape(x.type(), {}))), std::move(padding));
}

// Cuts the dimensions that only gain axes, if no other dimension has those.
void ShardBuilder::CutWhereFree(Shard& shard, const Shape& whole, const Split& to) {
  for (int64_t d = 0; d < whole.rank(); ++d) {
    const size_t kept = shard.split[d].size();
    if (KeptAxes(whole.dim(d), shard.split[d], to[d], mesh_) != kept) continue;
    const Axes more = After(to[d], kept);
    if (more.empty() ||
        std::ranges::any_of(more, [&](int64_t axis) { return Uses(shard.split, axis); }))
      continue;
    Dims sizes = shard.value->shape().dims();
    sizes[d] = CeilDivide(sizes[d], mesh_.Count(more));
    Instruction& offset = Offset(more, sizes[d]);
    Operands operands(whole.rank() + 1, &FullInteger(offset.shape(), 0));
    operands[0] = &Resize(*shard.value, d, sizes[d] * mesh_.Count(more));
    operands[d + 1] = &offset;
    shard.value = &Add({kDynamicSlice, {}, std::move(operands), SliceSizes{sizes}});
    shard.split[d] = to[d];
  }
}

void ShardBuilder::MoveAxes(Shard& shard, const Shape& whole, const Split& to) {
  for (int64_t d = 0; d < whole.rank(); ++d) {
    const int64_t other = Destination(whole, shard.split, to, d, mesh_);
    if (other < 0) continue;
    const Axes moving = After(to[other], shard.split[other].size());
    const int64_t count = mesh_.Count(moving);
    Instruction& even =
        Resize(*shard.value, other, RoundUp(shard.value->shape().dim(other), count));
    CollectiveConfig config = Among(moving, false);
    config.dimensions = {other};
    Instruction& exchanged = Add({kAllToAll, even.shape(), {&even}, std::move(config)});
    // The blocks have arrived along the dimension that was cut, and belong along the other.
    Dims sizes = even.shape().dims();
    sizes[other] /= count;
    Dims blocks = sizes;
    blocks.insert(blocks.begin() + other, count);
    Dims order = OtherDims(std::ssize(blocks), {other});
    order.insert(order.begin() + d, other);
    sizes[d] *= count;
    shard.split[d].resize(shard.split[d].size() - moving.size());
    shard.split[other] = to[other];
    shard.value = &Resize(Reshape(Transpose(Reshape(exchanged, blocks), order), sizes), d,
                          whole.dim(d) / mesh_.Count(shard.split[d]));
  }
}

Instruction& ShardBuilder::Reshard(Shard shard, const Shape& whole, const Split& to) {
  CutWhereFree(shard, whole, to);
  if (shard.split == to) return *shard.value;
  if (HasEqualCounts(shard.split, to, mesh_))
    return Permute(*shard.value, Exchanges(shard.split, to, mesh_));
  MoveAxes(shard, whole, to);
  for (int64_t d = 0; d < whole.rank(); ++d) {
    const size_t kept = KeptAxes(whole.dim(d), shard.split[d], to[d], mesh_);
    if (kept == shard.split[d].size()) continue;
    Instruction& gathered = AllGather(*shard.value, d, After(shard.split[d], kept));
    shard.split[d].resize(kept);
    shard.value = &Resize(gathered, d, whole.dim(d) / mesh_.Count(shard.split[d]));
  }
  CutWhereFree(shard, whole, to);
  return *shard.value;
}

double ReshardBytes(const Shape& whole, const Split& from, const Split& to, const AxisMesh& mesh) {
  if (from == to) return 0;
  const double own =
      static_cast<double>(whole.byte_size()) / static_cast<double>(mesh.Count(AllAxes(from)));
  if (HasEqualCounts(from, to, mesh)) return own;
  double moved = 0;
  double gathered = own;
  for (int64_t d = 0; d < whole.rank(); ++d) {
    const auto count = static_cast<double>(
        mesh.Count(After(from[d], KeptAxes(whole.dim(d), from[d], to[d], mesh))));
    if (Destination(whole, from, to, d, mesh) >= 0) {
      moved += own * (count - 1) / count;
    } else {
      gathered *= count;
    }
  }
  return moved + gathered - own;
}

int64_t ScatteredDimension(const Shape& whole, const Split& split, const Axes& partial,
                           const Split& wanted, const AxisMesh& mesh) {
  for (int64_t d = 0; d < whole.rank(); ++d) {
    if (!IsPrefix(split[d], wanted[d]) || whole.dim(d) % mesh.Count(wanted[d]) != 0) continue;
    Axes next = After(wanted[d], split[d].size());
    next.resize(std::min(next.size(), partial.size()));
    if (std::ranges::is_permutation(next, partial)) return d;
  }
  return -1;
}

}  // namespace tilewright::spmd
