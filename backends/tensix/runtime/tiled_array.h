#ifndef TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_TILED_ARRAY_H_
#define TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_TILED_ARRAY_H_

#include <memory>

#include "backends/backend.h"
#include "backends/tensix/runtime/tensor_io.h"

namespace tilewright::tensix {

StoredForm StoredFormOf(const Tensor& tensor);

// A tensor's part of each DRAM bank. It lasts from run to run, and each run works in it directly.
class TiledArray final : public DeviceArray {
 public:
  // It holds zeros.
  static absl::StatusOr<std::shared_ptr<TiledArray>> Allocate(const Tensor& tensor);
  static absl::StatusOr<std::shared_ptr<TiledArray>> Holding(const Literal& value,
                                                             const Tensor& tensor);

  Shape shape() const override { return {tensor_.shape.type(), sizes_}; }
  int64_t device_bytes() const override { return std::ssize(pages_.bytes()); }
  absl::StatusOr<Literal> Read(int host_threads) const override;

  // Whether the pages have the order, format and distribution of `tensor`'s, and the padding that
  // it promises.
  bool CanStandFor(const Tensor& tensor) const;
  const Places& banks() const { return banks_; }
  // The two are laid out alike.
  void CopyFrom(const TiledArray& other);
  // After a run has written it as `tensor`.
  void NoteWritten(const Tensor& tensor, Dims sizes);

 private:
  explicit TiledArray(const Tensor& tensor);

  Tensor tensor_;
  Dims sizes_;
  Literal pages_;  // Bytes, with a row for each bank.
  Places banks_;   // Its rows.
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_RUNTIME_TILED_ARRAY_H_
