#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_TILED_ARRAY_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_TILED_ARRAY_H_

#include <memory>

#include "backends/backend.h"
#include "backends/tensix/runtime/tensor_io.h"

namespace tilewright::tensix {

// A tensor's part of each DRAM bank, between runs. Each run has a chip of its own, so that runs
// cannot reach each other's data, and the bytes move to and from it as they are.
class TiledArray final : public DeviceArray {
 public:
  // Its bytes are not yet written.
  static absl::StatusOr<std::shared_ptr<TiledArray>> Allocate(const Tensor& tensor, int banks);
  static absl::StatusOr<std::shared_ptr<TiledArray>> Holding(const Literal& value,
                                                             const Tensor& tensor, int banks);

  Shape shape() const override { return {tensor_.shape.type(), sizes_}; }
  int64_t device_bytes() const override { return std::ssize(pages_.bytes()); }
  absl::StatusOr<Literal> Read(int host_threads) const override;

  // Whether the pages have the size, order and format of `tensor`'s.
  bool IsLaidOutAs(const Tensor& tensor, int banks) const;
  // Whether their padding is also what `tensor` promises.
  bool CanStandFor(const Tensor& tensor, int banks) const;

  void CopyTo(const Places& chip, int host_threads) const;
  // `tensor` is laid out as this array is.
  void CopyFrom(const Places& chip, const Tensor& tensor, Dims sizes, int host_threads);

 private:
  TiledArray(const Tensor& tensor, int banks);

  Tensor tensor_;
  Dims sizes_;
  Literal pages_;  // Bytes, with a row for each bank.
  Places banks_;   // Its rows.
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_TILED_ARRAY_H_
