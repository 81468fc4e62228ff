#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_COMPUTE_ENGINE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_COMPUTE_ENGINE_H_

#include <cstddef>
#include <cstdint>

#include "absl/types/span.h"
#include "backends/tensix/kernel/kernel.h"
#include "backends/tensix/sim/tile_math.h"

namespace tilewright::tensix {

struct StoredTile {
  DataFormat format;
  std::byte* bytes;
};

// The values that one core's compute statements give. Its arguments have been checked.
class ComputeEngine {
 public:
  static constexpr int kMaxSlots = 16;

  // `dst` has room for the kernel's slots.
  ComputeEngine(const Kernel& kernel, Tile* dst)
      : fidelity_(kernel.fidelity), wide_dst_(kernel.wide_dst), dst_(dst) {}

  void Acquire() { valid_slots_ = 0; }
  void Copy(StoredTile tile, int64_t slot, Spread spread, bool transpose);
  // Rows of `a` are `a_stride` tiles apart.
  void Matmul(StoredTile a, StoredTile b, int64_t slot, int64_t rows, int64_t columns,
              int64_t a_stride, bool transpose_b);
  void Elementwise(Op op, StoredTile a, StoredTile b, int64_t slot, Spread spread);
  void RunRoutine(const VectorRoutine& routine, absl::Span<const uint32_t> scalars);
  void ApplyFunction(VectorFunction function, int64_t slot, int64_t second);
  void Fold(int64_t slot, VectorOp op, bool across_columns);
  void PackTile(int64_t slot, StoredTile tile, Packing packing);

 private:
  // Slots are zeroed when they are first read, as most are overwritten or never used.
  Tile& Slot(int64_t slot);
  Tile& Overwritten(int64_t slot);
  void RoundToDst(Tile& tile) const;
  void Accumulate(bool multiplies, StoredTile a, StoredTile b, int64_t slot, Spread spread);

  Fidelity fidelity_;
  bool wide_dst_;
  Tile* dst_;
  uint32_t valid_slots_ = 0;  // A bit for each that has been zeroed or written.
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_COMPUTE_ENGINE_H_
