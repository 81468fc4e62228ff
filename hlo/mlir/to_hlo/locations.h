#ifndef TILEWRIGHT_HLO_MLIR_TO_HLO_LOCATIONS_H_
#define TILEWRIGHT_HLO_MLIR_TO_HLO_LOCATIONS_H_

#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "hlo/annotations.h"
#include "hlo/mlir/ir.h"

namespace tilewright::mlir {

// Turns locations into metadata, and their call stacks into rows of a module's tables.
class LocationConverter {
 public:
  explicit LocationConverter(SourceTables& tables) : tables_(tables) {}

  // `location` may be null.
  Metadata Convert(const Attribute* location);

 private:
  using NameIds = absl::flat_hash_map<absl::string_view, int64_t>;

  // These give ids, or 0 for none.
  int64_t FrameOf(const Attribute* stack);
  int64_t PlaceOf(const Attribute* frame);

  SourceTables& tables_;
  NameIds file_ids_;
  NameIds function_ids_;
  absl::flat_hash_map<const Attribute*, int64_t> frame_ids_;
  absl::flat_hash_map<Dims, int64_t> place_ids_;
};

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_TO_HLO_LOCATIONS_H_
