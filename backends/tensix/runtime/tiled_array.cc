#include "backends/tensix/runtime/tiled_array.h"

#include <algorithm>
#include <utility>

#include "hlo/index/tiling.h"
#include "xla/host_memory.h"
#include "xla/parallel.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

// Below this, starting threads is not worth its time.
constexpr int64_t kLargeBytes = 16 << 20;

void CopyBanks(const Places& to, const Places& from, int64_t bytes, int threads) {
  if (bytes == 0) return;
  const int64_t banks = std::ssize(to);
  ParallelForRanges(banks, bytes < kLargeBytes ? banks : 1, threads,
                    [&](int64_t begin, int64_t end) {
                      for (int64_t bank = begin; bank < end; ++bank)
                        std::copy_n(from[bank], bytes / banks, to[bank]);
                    });
}

}  // namespace

TiledArray::TiledArray(const Tensor& tensor, int banks)
    : tensor_{.name = {}, .shape = tensor.shape, .placement = tensor.placement},
      sizes_(tensor.shape.dims()),
      pages_(Literal::Uninitialized(Shape(ElementType::kU8, {banks, tensor.BytesInEach(banks)}))) {
  for (int bank = 0; bank < banks; ++bank)
    banks_.push_back(pages_.mutable_bytes().data() + bank * pages_.shape().dim(1));
}

absl::StatusOr<std::shared_ptr<TiledArray>> TiledArray::Allocate(const Tensor& tensor, int banks) {
  RETURN_IF_ERROR(CheckHostMemory({.more = banks * tensor.BytesInEach(banks)}, Limits(),
                                  "%" + tensor.name, "release other buffers"));
  return std::shared_ptr<TiledArray>(new TiledArray(tensor, banks));
}

absl::StatusOr<std::shared_ptr<TiledArray>> TiledArray::Holding(const Literal& value,
                                                                const Tensor& tensor, int banks) {
  ASSIGN_OR_RETURN(std::shared_ptr<TiledArray> array, Allocate(tensor, banks));
  // The last round of pages may not reach every bank.
  std::ranges::fill(array->pages_.mutable_bytes(), std::byte{0});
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

bool TiledArray::IsLaidOutAs(const Tensor& tensor, int banks) const {
  return banks == std::ssize(banks_) && tensor.shape.type() == tensor_.shape.type() &&
         tensor.shape.dims() == tensor_.shape.dims() &&
         Tiling::Of(tensor.shape) == Tiling::Of(tensor_.shape) &&
         tensor.placement.format == tensor_.placement.format &&
         tensor.BytesInEach(banks) * banks == device_bytes();
}

bool TiledArray::CanStandFor(const Tensor& tensor, int banks) const {
  if (!IsLaidOutAs(tensor, banks)) return false;
  const int64_t padded = Tiling::Of(tensor.shape).PaddedElements(tensor.shape.dims());
  return tensor_.placement.zero_padded || !tensor.placement.zero_padded ||
         RoundUp(padded, kTileElements) == Product(sizes_);
}

void TiledArray::CopyTo(const Places& chip, int host_threads) const {
  CopyBanks(chip, banks_, device_bytes(), host_threads);
}

void TiledArray::CopyFrom(const Places& chip, const Tensor& tensor, Dims sizes, int host_threads) {
  CopyBanks(banks_, chip, device_bytes(), host_threads);
  sizes_ = std::move(sizes);
  tensor_.placement = tensor.placement;
}

}  // namespace tilewright::tensix
