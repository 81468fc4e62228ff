#include "backends/tensix/runtime/tiled_array.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "hlo/index/tiling.h"
#include "xla/host_memory.h"
#include "xla/status.h"

namespace tilewright::tensix {

StoredForm StoredFormOf(const Tensor& tensor) {
  const Placement& placement = tensor.placement;
  if (!tensor.shape.is_array()) return {};
  const Tiling tiling = Tiling::Of(tensor.shape);
  const int64_t padded = RoundUp(tiling.PaddedElements(tensor.shape.dims()), kTileElements);
  return {.bytes = placement.distribution.places * tensor.bytes_in_each_place(),
          .layout = absl::StrCat(tiling.ToLayout().ToString(), " ", Name(placement.format), " ",
                                 placement.distribution.ToString()),
          .has_clean_padding = placement.zero_padded ||
                               (tensor.shape.is_static() && padded == tensor.shape.element_count()),
          .is_exact = !IsBlockFloat(placement.format)};
}

TiledArray::TiledArray(const Tensor& tensor)
    : tensor_{.name = {}, .shape = tensor.shape, .placement = tensor.placement},
      sizes_(tensor.shape.dims()),
      pages_(Shape(ElementType::kU8,
                   {tensor.placement.distribution.places, tensor.bytes_in_each_place()})) {
  for (int bank = 0; bank < pages_.shape().dim(0); ++bank)
    banks_.push_back(pages_.mutable_bytes().data() + bank * pages_.shape().dim(1));
}

absl::StatusOr<std::shared_ptr<TiledArray>> TiledArray::Allocate(const Tensor& tensor) {
  const int64_t bytes = tensor.placement.distribution.places * tensor.bytes_in_each_place();
  RETURN_IF_ERROR(
      CheckHostMemory({.more = bytes}, Limits(), "%" + tensor.name, "release other buffers"));
  return std::shared_ptr<TiledArray>(new TiledArray(tensor));
}

absl::StatusOr<std::shared_ptr<TiledArray>> TiledArray::Holding(const Literal& value,
                                                                const Tensor& tensor) {
  ASSIGN_OR_RETURN(std::shared_ptr<TiledArray> array, Allocate(tensor));
  WritePages(array->banks_, tensor, value, /*threads=*/0);
  array->sizes_ = value.shape().dims();
  array->tensor_.placement.zero_padded = true;
  return array;
}

absl::StatusOr<Literal> TiledArray::Read(int host_threads) const {
  RETURN_IF_ERROR(CheckHostMemory({.more = tensor_.shape.byte_size()}, Limits(), shape().ToString(),
                                  "release other buffers"));
  return ReadPages(banks_, tensor_, sizes_, host_threads);
}

bool TiledArray::CanStandFor(const Tensor& tensor) const {
  if (tensor.shape.type() != tensor_.shape.type() || tensor.shape.dims() != tensor_.shape.dims() ||
      Tiling::Of(tensor.shape) != Tiling::Of(tensor_.shape) ||
      tensor.placement.format != tensor_.placement.format ||
      tensor.placement.distribution != tensor_.placement.distribution)
    return false;
  const int64_t padded = Tiling::Of(tensor.shape).PaddedElements(tensor.shape.dims());
  return tensor_.placement.zero_padded || !tensor.placement.zero_padded ||
         RoundUp(padded, kTileElements) == Product(sizes_);
}

void TiledArray::CopyFrom(const TiledArray& other) {
  std::ranges::copy(other.pages_.bytes(), pages_.mutable_bytes().begin());
  NoteWritten(other.tensor_, other.sizes_);
}

void TiledArray::NoteWritten(const Tensor& tensor, Dims sizes) {
  sizes_ = std::move(sizes);
  tensor_.placement = tensor.placement;
}

}  // namespace tilewright::tensix
