#ifndef TILEWRIGHT_HLO_MLIR_TO_HLO_SHARDINGS_H_
#define TILEWRIGHT_HLO_MLIR_TO_HLO_SHARDINGS_H_

#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "hlo/annotations.h"
#include "hlo/mlir/to_hlo/attribute_reader.h"

// Both readers give Shardy's attributes as dictionaries, with these entries:
//
//   a mesh:       axes, each with a name and a size; device_ids
//   a sharding:   mesh, or its symbol; dimensions; replicated and unreduced, which list axes
//   a dimension:  axes; is_closed
//   an axis:      name; and if it is only a part of one, part: the size before it, and its own

namespace tilewright::mlir {

// Turns shardings into HLO's, which list devices. Faults go to the reader that is given.
class ShardingConverter {
 public:
  void AddMesh(absl::string_view symbol, const Attribute& mesh, AttributeReader& reader);
  // Of the largest mesh.
  int64_t device_count() const { return device_count_; }

  // The axes in `manual` are those along which the value is one device's already. Nothing if the
  // module has one device, so that a sharding says nothing.
  std::optional<Sharding> Convert(const Attribute& sharding, AttributeReader& reader,
                                  absl::Span<const absl::string_view> manual = {}) const;
  // What an op, an argument or a result has in either `sdy.sharding` or `mhlo.sharding`.
  std::optional<Sharding> Find(AttributeReader& annotated,
                               absl::Span<const absl::string_view> manual = {}) const;

 private:
  absl::flat_hash_map<absl::string_view, const Attribute*> meshes_;
  int64_t device_count_ = 1;
};

// The dimensions to which propagation may add axes.
Dims OpenDimensions(const Attribute& sharding, AttributeReader& reader);

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_TO_HLO_SHARDINGS_H_
