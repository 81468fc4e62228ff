#include "hlo/mesh.h"

#include <algorithm>
#include <set>
#include <utility>

#include "hlo/inference/checks.h"
#include "hlo/syntax.h"

namespace tilewright {
namespace {

// A mesh with an order of its own is spelt out device by device.
constexpr int64_t kMostDevices = 1 << 16;

int64_t SizeOf(const MeshAxes& axes) {
  int64_t size = 1;
  for (const MeshAxis& axis : axes) size *= axis.size;
  return size;
}

absl::Status CheckMesh(const Mesh& mesh) {
  int64_t count = 1;
  for (const int64_t size : mesh.sizes) {
    REQUIRE(size >= 1 && size <= kMostDevices / count, "a mesh must have from 1 to %d devices",
            kMostDevices);
    count *= size;
  }
  REQUIRE((mesh.devices.empty() || std::ssize(mesh.devices) == count) &&
              (mesh.iota.dims.empty() || Fills(mesh.iota, mesh.sizes)),
          "the devices do not fill the mesh");
  return absl::OkStatus();
}

// The mesh's positions, as an iota in which `axes` come in their order and then all the rest, or
// the rest and then `axes`.
absl::StatusOr<DeviceIota> Arrange(const Mesh& mesh, const MeshAxes& axes, bool rest_first) {
  RETURN_IF_ERROR(CheckMesh(mesh));
  std::vector<std::set<int64_t>> cuts;
  for (const int64_t size : mesh.sizes) cuts.push_back({1, size});
  for (const auto& [number, pre_size, size] : axes) {
    REQUIRE(number >= 0 && number < std::ssize(cuts), "the mesh has no axis %d", number);
    REQUIRE(pre_size >= 1 && size >= 1 && size <= mesh.sizes[number] / pre_size,
            "axis %d has no part (%d)%d", number, pre_size, size);
    cuts[number].insert({pre_size, pre_size * size});
  }
  MeshAxes pieces;
  DeviceIota iota;
  for (int64_t number = 0; number < std::ssize(cuts); ++number) {
    for (int64_t before = 1; const int64_t cut : cuts[number]) {
      if (cut == 1) continue;
      REQUIRE(cut % before == 0, "the parts of axis %d do not divide it", number);
      pieces.push_back({number, before, cut / before});
      iota.dims.push_back(cut / std::exchange(before, cut));
    }
  }
  Dims named;
  for (const MeshAxis& axis : axes) {
    if (axis.size == 1) continue;
    const auto piece = std::ranges::find_if(pieces, [&](const MeshAxis& p) {
      return p.number == axis.number && p.pre_size == axis.pre_size && p.size == axis.size;
    });
    REQUIRE(piece != pieces.end() && std::ranges::count(named, piece - pieces.begin()) == 0,
            "a part of axis %d is used twice", axis.number);
    named.push_back(piece - pieces.begin());
  }
  const Dims rest = OtherDims(std::ssize(pieces), named);
  iota.permutation = rest_first ? Join(rest, named) : Join(named, rest);
  return iota.dims.empty() ? DeviceIota{{1}, {0}} : iota;
}

// Empty if each device is its position.
Dims DevicesAt(const Mesh& mesh, const DeviceIota& positions) {
  const Dims devices = mesh.iota.dims.empty() ? mesh.devices : Listed(mesh.iota);
  return devices.empty() ? devices : Pick(devices, Listed(positions));
}

}  // namespace

Dims Listed(const DeviceIota& iota) {
  const Dims strides = RowMajorStrides(iota.dims);
  Dims values = {0};
  for (const int64_t d : iota.permutation) {
    Dims longer;
    for (const int64_t value : values) {
      for (int64_t i = 0; i < iota.dims[d]; ++i) longer.push_back(value + i * strides[d]);
    }
    values = std::move(longer);
  }
  return values;
}

MeshAxes Mesh::AllAxes() const {
  MeshAxes axes;
  for (const int64_t size : sizes) axes.push_back({std::ssize(axes), 1, size});
  return axes;
}

absl::StatusOr<Sharding> ToSharding(const Mesh& mesh, const MeshSharding& named) {
  using Kind = Sharding::Kind;
  MeshAxes order;
  for (const MeshAxes& axes : named.dims) order.insert(order.end(), axes.begin(), axes.end());
  order.insert(order.end(), named.manual.begin(), named.manual.end());
  order.insert(order.end(), named.unreduced.begin(), named.unreduced.end());
  ASSIGN_OR_RETURN(DeviceIota positions, Arrange(mesh, order, /*rest_first=*/false));

  Sharding sharding;
  if (mesh.sizes.empty() && !mesh.devices.empty()) {
    sharding.kind = Kind::kMaximal;
    sharding.devices = mesh.devices;
    return sharding;
  }
  const int64_t count = Product(mesh.sizes);
  for (const MeshAxes& axes : named.dims) sharding.tiles.push_back(SizeOf(axes));
  for (const auto& [kind, size] : {std::pair(Kind::kReplicated, count / SizeOf(order)),
                                   {Kind::kManual, SizeOf(named.manual)},
                                   {Kind::kUnreduced, SizeOf(named.unreduced)}}) {
    if (size < count) continue;
    sharding.tiles.clear();
    sharding.kind = kind;
    return sharding;
  }
  sharding.kind = Kind::kTiled;
  for (const auto& [kind, size] : {std::pair(Kind::kManual, SizeOf(named.manual)),
                                   {Kind::kUnreduced, SizeOf(named.unreduced)},
                                   {Kind::kReplicated, count / SizeOf(order)}}) {
    if (size == 1) continue;
    sharding.tiles.push_back(size);
    sharding.replicate_last_tile_dim = kind == Kind::kReplicated && sharding.last_tile_dims.empty();
    if (!sharding.replicate_last_tile_dim) sharding.last_tile_dims.push_back(kind);
  }
  sharding.devices = DevicesAt(mesh, positions);
  if (sharding.devices.empty()) sharding.iota = std::move(positions);
  return sharding;
}

absl::StatusOr<ReplicaGroups> ToReplicaGroups(const Mesh& mesh, const MeshAxes& axes) {
  ASSIGN_OR_RETURN(DeviceIota positions, Arrange(mesh, axes, /*rest_first=*/true));
  const int64_t size = SizeOf(axes);
  const Dims devices = DevicesAt(mesh, positions);
  if (devices.empty())
    return ReplicaGroups{{}, Product(mesh.sizes) / size, size, std::move(positions)};
  ReplicaGroups groups;
  for (const int64_t* first = devices.begin(); first != devices.end(); first += size)
    groups.listed.emplace_back(first, first + size);
  return groups;
}

}  // namespace tilewright
