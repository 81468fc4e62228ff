#include "passes/spmd/axes.h"

#include <algorithm>
#include <functional>

#include "hlo/mesh.h"
#include "xla/division.h"

namespace tilewright::spmd {
namespace {

Dims PrimeFactors(int64_t number) {
  Dims primes;
  for (int64_t prime = 2; number > 1; ++prime) {
    for (; number % prime == 0; number /= prime) primes.push_back(prime);
  }
  return primes;
}

int64_t PositionIn(const Dims& mesh, const Dims& strides, int64_t device, const Axes& axes) {
  int64_t position = 0;
  for (const int64_t axis : axes)
    position = position * mesh[axis] + device / strides[axis] % mesh[axis];
  return position;
}

}  // namespace

bool IsWhole(const Split& split) { return std::ranges::all_of(split, &Axes::empty); }

bool Uses(const Split& split, int64_t axis) {
  return std::ranges::any_of(split,
                             [&](const Axes& axes) { return std::ranges::count(axes, axis) > 0; });
}

bool IsPrefix(const Axes& shorter, const Axes& longer) {
  return std::ranges::mismatch(shorter, longer).in1 == shorter.end();
}

Sharding ShardingAlong(const Dims& mesh, const Split& split) {
  if (IsWhole(split)) return {};
  MeshSharding named;
  for (const Axes& axes : split) {
    MeshAxes& listed = named.dims.emplace_back();
    for (const int64_t axis : axes) listed.push_back({axis, 1, mesh[axis]});
  }
  Sharding sharding = ToSharding({mesh, {}, {}}, named).value_or(Sharding());
  // Devices in plain order read more easily as one run.
  if (sharding.iota.dims.size() > 1 && std::ranges::is_sorted(sharding.iota.permutation))
    sharding.iota = {{Product(mesh)}, {0}};
  return sharding;
}

AxisMesh::AxisMesh(DeviceGrid grid, absl::Span<const ShardMap> maps) : grid_(grid) {
  Dims order = PrimeFactors(grid.partitions);
  Dims best;
  int64_t most = -1;
  do {
    sizes_ = order;
    strides_ = RowMajorStrides(sizes_);
    const int64_t fits =
        std::ranges::count_if(maps, [&](const ShardMap& map) { return SplitOf(map).has_value(); });
    if (fits <= most) continue;
    most = fits;
    best = order;
  } while (most < std::ssize(maps) && std::ranges::next_permutation(order).found);
  sizes_ = best;
  strides_ = RowMajorStrides(sizes_);
}

int64_t AxisMesh::Position(int64_t partition, const Axes& axes) const {
  return PositionIn(sizes_, strides_, partition, axes);
}

Shape AxisMesh::ShardShape(const Shape& whole, const Split& split) const {
  if (IsWhole(split)) return whole;
  Dims sizes = whole.dims();
  for (size_t d = 0; d < sizes.size(); ++d) sizes[d] = CeilDivide(sizes[d], Count(split[d]));
  return Shape(whole.type(), sizes).WithLayout(whole.layout());
}

std::optional<Split> AxisMesh::SplitOf(const ShardMap& map) const {
  Split split(map.counts.size());
  for (size_t d = 0; d < split.size(); ++d) {
    const auto weight = [&](int64_t axis) { return map.positions[strides_[axis]][d]; };
    for (int64_t axis = 0; axis < rank(); ++axis) {
      if (weight(axis) > 0) split[d].push_back(axis);
    }
    std::ranges::stable_sort(split[d], std::greater(), weight);
    for (int64_t p = 0; p < grid_.partitions; ++p) {
      if (Position(p, split[d]) != map.positions[p][d]) return std::nullopt;
    }
  }
  return split;
}

std::vector<Dims> GroupsAlong(const Dims& mesh, const Axes& axes) {
  const Dims strides = RowMajorStrides(mesh);
  const Axes others = OtherDims(std::ssize(mesh), axes);
  std::vector<Dims> groups(Product(Pick(mesh, others)), Dims(Product(Pick(mesh, axes))));
  for (int64_t p = 0; p < Product(mesh); ++p)
    groups[PositionIn(mesh, strides, p, others)][PositionIn(mesh, strides, p, axes)] = p;
  return groups;
}

}  // namespace tilewright::spmd
