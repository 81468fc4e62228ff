#ifndef TILEWRIGHT_HLO_MESH_H_
#define TILEWRIGHT_HLO_MESH_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "hlo/annotations.h"

// XLA may write shardings and replica groups over the axes of a mesh. The readers turn both into
// the forms that list devices. An error's message is a bare cause, for the caller to place.

namespace tilewright {

// An axis, or a part of it: the middle one when it is split into `pre_size`, `size` and the rest.
struct MeshAxis {
  int64_t number = 0;
  int64_t pre_size = 1;
  int64_t size = 1;
};
using MeshAxes = std::vector<MeshAxis>;

// The devices, in row-major order, are those listed, or the iota, or else 0, 1, 2 and so on.
struct Mesh {
  MeshAxes AllAxes() const;

  Dims sizes;
  Dims devices;
  DeviceIota iota;
};

// The value is replicated over the axes that none of these names.
struct MeshSharding {
  std::vector<MeshAxes> dims;
  MeshAxes manual;
  MeshAxes unreduced;
};

// The devices of a well-formed iota.
Dims Listed(const DeviceIota& iota);

absl::StatusOr<Sharding> ToSharding(const Mesh& mesh, const MeshSharding& named);
// A group holds the devices that differ only along `axes`.
absl::StatusOr<ReplicaGroups> ToReplicaGroups(const Mesh& mesh, const MeshAxes& axes);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_MESH_H_
