#ifndef TILEWRIGHT_BACKENDS_TENSIX_CALIBRATION_MATMUL_KERNELS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_CALIBRATION_MATMUL_KERNELS_H_

#include <cstdint>

#include "backends/tensix/calibration/experiment.h"

// Matmuls organized as the vendor's are, since those are what was measured.

namespace tilewright::tensix {

// Sizes are in tiles, and each divides the one above it.
struct MatmulPlan {
  struct Axis {
    int64_t cores = 1;
    int64_t per_core = 0;
    int64_t block = 0;
    int64_t subblock = 0;
  };

  DataFormat format = DataFormat::kBf16;
  Fidelity fidelity = Fidelity::kHiFi4;
  Axis m;  // Over the grid's rows.
  Axis n;  // Over its columns.
  int64_t k = 0;
  int64_t k_block = 0;
  bool wide_dst = false;           // Then partial sums are f32 too.
  bool packer_accumulates = true;  // Otherwise partial sums are reloaded for each block of K.
  bool left_is_sharded = false;
  bool result_is_sharded = false;
};

// Where a matrix starts in each bank. Its tiles are interleaved, row by row.
enum class Matrix : uint8_t { kLeft, kRight, kResult };
int64_t DramAddress(const Device& device, const MatmulPlan& plan, Matrix matrix);

// Blocks of the left matrix are multicast along rows, and blocks of the right one down columns.
Experiment MulticastMatmul(const Device& device, const MatmulPlan& plan);
// A core beside each bank streams that bank's columns of the right matrix.
Experiment DramShardedMatmul(const Device& device, const MatmulPlan& plan);
// One core, whose operands are always ready.
Experiment SingleCoreMatmul(const Device& device, const MatmulPlan& plan);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_CALIBRATION_MATMUL_KERNELS_H_
