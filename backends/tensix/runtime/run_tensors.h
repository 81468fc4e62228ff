#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_RUN_TENSORS_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_RUN_TENSORS_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "backends/backend.h"
#include "backends/tensix/runtime/execution.h"
#include "backends/tensix/runtime/image.h"
#include "backends/tensix/runtime/steering.h"
#include "backends/tensix/runtime/tiled_array.h"
#include "backends/tensix/sim/simulator.h"

namespace tilewright::tensix {

// The sizes and the contents of an image's tensors during one run. With values the contents are on
// the chip. With time alone only the small ones are kept, here, and only while they are known.
class RunTensors {
 public:
  RunTensors(const Image& image, Simulator& chip, const RunOptions& options, Certainty& certainty);

  bool keeps_values() const { return !options_.timing_only; }

  // Starts from where another run of time alone stands.
  void TakeOver(const RunTensors& other) {
    sizes_ = other.sizes_;
    known_ = other.known_;
  }

  const Dims& sizes(int tensor) const { return sizes_[tensor]; }
  double Bytes(int tensor) const;  // At those sizes, without padding.
  absl::Status Resize(int tensor, DimSpan sizes);
  // `size` is within the bound.
  void SetSize(int tensor, int64_t dimension, int64_t size);

  bool IsKnown(int tensor) const {
    return !options_.timing_only || known_[tensor].value.has_value();
  }
  // Always nothing in a run with values.
  const Knowledge& known(int tensor) const { return known_[tensor]; }
  absl::Status Learn(int tensor, const Knowledge& knowledge);
  void Forget(absl::Span<const int> tensors);

  absl::Status Put(int number, const Literal& value);
  // An argument that is not given, or a result that is not computed, has its largest size.
  void LeaveOut(int tensor);
  // The array is the tensor for the rest of the run, which it has to outlive.
  absl::Status Attach(int number, const TiledArray& array);
  absl::Status PutConverted(int tensor, const DeviceArray& array);

  // These take tensors that are known.
  absl::StatusOr<Literal> Get(int tensor);
  // A value of `shape` from as many of `leaves` as it has, depth first.
  absl::StatusOr<Literal> Assemble(const Shape& shape, absl::Span<const int> leaves);
  // Finishes the run's work in the array that is attached as the tensor.
  absl::Status Detach(int number, TiledArray& array);

  int64_t ValueOf(const ImageStep& step, const LaunchSymbol& symbol) const;

  // In the checking mode, what a kernel should write first must not pass for right by being stale.
  void Discard(absl::Span<const int> tensors);
  // Lets a kernel read what lies past a tensor's sizes, which that mode would take for a fault.
  absl::Status Expose(int tensor);

 private:
  const Image& image_;
  Simulator& chip_;
  const RunOptions& options_;
  Certainty& certainty_;
  std::vector<Dims> sizes_;  // By tensor, as is the next.
  std::vector<Knowledge> known_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_RUN_TENSORS_H_
