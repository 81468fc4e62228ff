#include "hlo/spmd/shards.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "hlo/mesh.h"
#include "xla/literal_ops.h"
#include "xla/strided_copy.h"

namespace tilewright {
namespace {

Dims Scaled(Dims values, DimSpan factors) {
  for (size_t d = 0; d < values.size(); ++d) values[d] *= factors[d];
  return values;
}

// A manual axis is major to the free ones of its dimension.
bool Coarsen(ShardMap& map, const Shape& whole, const Shape& block) {
  if (whole.rank() != block.rank() || whole.type() != block.type()) return false;
  for (int64_t d = 0; d < whole.rank(); ++d) {
    const int64_t count = block.dim(d) == 0 ? 1 : whole.dim(d) / block.dim(d);
    if (count < 1 || count * block.dim(d) != whole.dim(d) || map.counts[d] % count != 0)
      return false;
    for (Dims& position : map.positions) position[d] /= map.counts[d] / count;
    map.counts[d] = count;
  }
  return true;
}

}  // namespace

bool IsCallOf(absl::string_view target, const Instruction& instruction) {
  const auto* config = instruction.attributes_if<CustomCallConfig>();
  return config != nullptr && config->target == target;
}

bool IsManualBorder(const Instruction& instruction) {
  return (IsCallOf(kToShardCall, instruction) || IsCallOf(kToWholeCall, instruction)) &&
         instruction.operand_count() == 1 && instruction.shape().is_array();
}

Instruction& AddShardingCall(absl::string_view target, Instruction& operand, const Shape& shape,
                             std::optional<Sharding> sharding, const Instruction& origin) {
  CustomCallConfig config;
  config.target = std::string(target);
  Instruction& call = operand.parent().Add({Opcode::kCustomCall, shape, {&operand}, config});
  Annotations annotations;
  annotations.metadata = origin.annotations().metadata;
  if (sharding) annotations.sharding = Box(*std::move(sharding));
  call.set_annotations(std::move(annotations));
  call.set_position(origin.position());
  return call;
}

std::optional<ShardMap> ShardMap::Of(const Sharding& sharding, int64_t rank, int64_t partitions) {
  ShardMap map = {Dims(rank, 1), std::vector(partitions, Dims(rank, 0))};
  if (sharding.kind != Sharding::Kind::kTiled) return map;
  if (std::ssize(sharding.tiles) < rank || Product(sharding.tiles) != partitions)
    return std::nullopt;
  const Dims devices = sharding.devices.empty() ? Listed(sharding.iota) : sharding.devices;
  if (std::ssize(devices) != partitions || !IsPermutation(devices)) return std::nullopt;
  map.counts.assign(sharding.tiles.begin(), sharding.tiles.begin() + rank);
  for (int64_t i = 0; i < partitions; ++i) {
    map.positions[devices[i]] = IndexAt(i, sharding.tiles);
    map.positions[devices[i]].resize(rank);
  }
  return map;
}

absl::StatusOr<ShardMap> ShardMap::OfBorder(const Instruction& border, int64_t partitions) {
  const bool enters = IsCallOf(kToShardCall, border);
  const Instruction& whole = enters ? border.operand(0) : border;
  const Shape& block = (enters ? border : border.operand(0)).shape();
  const Box<Sharding>& sharding = whole.annotations().sharding;
  std::optional<ShardMap> map =
      Of(sharding.has_value() ? *sharding : Sharding(), whole.shape().rank(), partitions);
  if (map && Coarsen(*map, whole.shape(), block)) return *std::move(map);
  return border.Error(
      absl::StatusCode::kInvalidArgument,
      absl::StrCat("the sharding of %", whole.name(), " does not cut ", whole.shape().ToString(),
                   " into blocks of ", block.ToString(), " over ", partitions, " partitions"),
      "write the manual region as JAX prints it");
}

Shape ShardMap::WholeShape(const Shape& shard) const {
  if (Product(counts) == 1) return shard;
  return Shape(shard.type(), Scaled(shard.dims(), counts)).WithLayout(shard.layout());
}

Literal ShardMap::Cut(const Literal& whole, int64_t partition, int threads) const {
  if (Product(counts) == 1) return whole;
  Dims sizes = whole.shape().dims();
  for (size_t d = 0; d < sizes.size(); ++d) sizes[d] /= counts[d];
  return Slice(whole, Scaled(positions[partition], sizes), sizes, threads);
}

Literal ShardMap::Join(absl::Span<const Literal> shards, int threads, int64_t viewer) const {
  if (Product(counts) == 1) return shards[viewer];
  const auto copy_of = [&](int64_t p) {
    return std::count(positions.begin(), positions.begin() + p, positions[p]);
  };
  const int64_t copy = copy_of(viewer);
  const Dims& sizes = shards[0].shape().dims();
  Literal whole(Shape(shards[0].shape().type(), Scaled(sizes, counts)));
  const Dims strides = RowMajorStrides(whole.shape().dims());
  for (int64_t p = 0; p < std::ssize(positions); ++p) {
    if (copy_of(p) != copy) continue;
    Overwrite(whole, strides, OffsetOf(Scaled(positions[p], sizes), strides), shards[p], threads);
  }
  return whole;
}

const Sharding& LeafSharding(const Sharding& sharding, size_t leaf) {
  return leaf < sharding.leaves.size() ? sharding.leaves[leaf] : sharding;
}

}  // namespace tilewright
