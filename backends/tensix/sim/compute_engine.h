#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_COMPUTE_ENGINE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_COMPUTE_ENGINE_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "backends/tensix/arithmetic/matrix_unit.h"
#include "backends/tensix/arithmetic/tiles.h"
#include "backends/tensix/arithmetic/vector_unit.h"
#include "backends/tensix/kernel/kernel.h"
#include "backends/tensix/sim/hazards.h"

namespace tilewright::tensix {

struct StoredTile {
  DataFormat format;
  std::byte* bytes;
};

// The values that one core's compute statements give. Its arguments have been checked.
class ComputeEngine {
 public:
  // `dst` has room for the kernel's slots.
  ComputeEngine(const Kernel& kernel, Architecture architecture, bool is_ideal, Tile* dst)
      : fidelity_(kernel.fidelity),
        is_ideal_(is_ideal),
        matrix_unit_{architecture == Architecture::kWormhole && !is_ideal, kernel.wide_dst},
        vector_unit_{architecture, kernel.wide_dst},
        dst_(dst) {}

  const Hazards& hazards() const { return hazards_; }

  void Acquire() { valid_slots_ = 0; }
  void NoteExtent(Extent extent) { extent_ = extent; }
  void Copy(StoredTile tile, int64_t slot, Broadcast broadcast, bool transpose, bool is_raw);
  // Rows of `a` are `a_stride` tiles apart.
  void Matmul(StoredTile a, StoredTile b, int64_t slot, int64_t rows, int64_t columns,
              int64_t a_stride, bool transpose_b);
  void Elementwise(Op op, StoredTile a, StoredTile b, int64_t slot, Broadcast broadcast);
  void RunRoutine(const VectorRoutine& routine, absl::Span<const uint32_t> scalars);
  void PackTile(int64_t slot, StoredTile tile, PackMode mode);

 private:
  // Slots are zeroed when they are first read, as most are overwritten or never used.
  Tile& Slot(int64_t slot);
  Tile& Overwritten(int64_t slot);
  // Of a tile in a block.
  Extent ExtentOf(int64_t row, int64_t column) const;
  void UnpackFactor(StoredTile stored, Factor::Side side, bool transpose, Extent extent,
                    Factor& factor);
  void Watch(const Tile& tile, Extent extent);

  Fidelity fidelity_;
  bool is_ideal_;
  MatrixUnit matrix_unit_;
  VectorUnit vector_unit_;
  Tile* dst_;
  uint32_t valid_slots_ = 0;  // A bit for each that has been zeroed or written.
  Extent extent_ = {INT32_MAX, INT32_MAX};
  Hazards hazards_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_COMPUTE_ENGINE_H_
