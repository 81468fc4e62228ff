#include "backends/tensix/runtime/tensor_io.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "backends/tensix/nest/storage.h"
#include "xla/float_formats.h"
#include "xla/literal_ops.h"
#include "xla/parallel.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

constexpr int64_t kPagesPerTask = 256;

// A tensor's pages, beside its elements in their physical order on the host.
class PagedTensor {
 public:
  PagedTensor(const Places& places, const Tensor& tensor)
      : places_(places),
        tensor_(tensor),
        storage_(tensor.shape),
        width_(ByteWidth(tensor.shape.type())),
        word_(std::min<int64_t>(width_, 4)) {}

  const Dims& order() const { return storage_.tiling().order; }

  void Write(const std::byte* elements, int threads) const {
    ForEachPage(threads, [&](int64_t page, std::byte* device) {
      std::array<std::byte, kTileElements * 4> staged;
      std::byte* tile = IsBlockFloat(format()) ? staged.data() : device;
      std::memset(tile, 0, kTileElements * word_);
      ForEachRun(page, [&](int64_t in_tile, int64_t on_host, int64_t count) {
        CopyRun(tile + in_tile, word_, elements + on_host, width_, count);
      });
      if (!IsBlockFloat(format())) return;
      std::array<float, kTileElements> values;
      for (int64_t i = 0; i < kTileElements; ++i) values[i] = FloatAt(tile + i * word_);
      EncodeBlockFloatTile(format(), values.data(), device);
    });
  }

  void Read(std::byte* elements, int threads) const {
    ForEachPage(threads, [&](int64_t page, const std::byte* device) {
      std::array<float, kTileElements> values;
      const std::byte* tile = device;
      int64_t step = word_;
      if (IsBlockFloat(format())) {
        DecodeBlockFloatTile(format(), device, values.data());
        // Such a value fits in the upper half of its f32, which is a bf16.
        tile = reinterpret_cast<const std::byte*>(values.data()) + (4 - word_);
        step = 4;
      }
      ForEachRun(page, [&](int64_t in_tile, int64_t on_host, int64_t count) {
        CopyRun(elements + on_host, width_, tile + in_tile / word_ * step, step, count);
      });
    });
  }

 private:
  DataFormat format() const { return tensor_.placement.format; }

  float FloatAt(const std::byte* element) const {
    uint32_t bits = 0;
    std::memcpy(&bits, element, word_);
    return word_ == 2 ? Bf16ToFloat(bits) : std::bit_cast<float>(bits);
  }

  void CopyRun(std::byte* to, int64_t to_step, const std::byte* from, int64_t from_step,
               int64_t count) const {
    if (to_step == word_ && from_step == word_) {
      std::memcpy(to, from, count * word_);
      return;
    }
    for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * to_step, from + i * from_step, word_);
  }

  void ForEachPage(int threads, absl::FunctionRef<void(int64_t, std::byte*)> visit) const {
    const Distribution& distribution = tensor_.placement.distribution;
    const PageGrid& pages = distribution.pages;
    ParallelForRanges(pages.count(), kPagesPerTask, threads, [&](int64_t begin, int64_t end) {
      for (int64_t page = begin; page < end; ++page) {
        const auto [place, slot] = distribution.Locate(page / pages.columns, page % pages.columns);
        visit(page, places_[place] + slot * TileBytes(format()));
      }
    });
  }

  // Runs of a page's elements: their byte offsets in the tile and on the host, and their length.
  template <typename Visit>
  void ForEachRun(int64_t page, Visit visit) const {
    const int64_t word_offset = page / storage_.pages_per_word() * word_;
    page %= storage_.pages_per_word();
    const int64_t columns = storage_.columns();
    if (!storage_.is_tiled())
      return visit(0, page * kTileElements * width_ + word_offset,
                   std::min(kTileElements, columns - page * kTileElements));
    const int64_t strips = CeilDivide(storage_.rows(), kTileSide);
    const int64_t strip = page / storage_.pages().columns;
    const int64_t top = strip % strips * kTileSide;
    const int64_t left = page % storage_.pages().columns * kTileSide;
    for (int64_t row = 0; row < std::min(kTileSide, storage_.rows() - top); ++row) {
      const int64_t start = (strip / strips * storage_.rows() + top + row) * columns + left;
      for (int64_t column = 0; column < std::min(kTileSide, columns - left); column += kFaceSide) {
        visit(PositionInTile(row, column) * word_, (start + column) * width_ + word_offset,
              std::min(kFaceSide, columns - left - column));
      }
    }
  }

  const Places& places_;
  const Tensor& tensor_;
  Storage storage_;
  int64_t width_;  // Of an element, and of the words that it is held in.
  int64_t word_;
};

}  // namespace

absl::StatusOr<Places> PlacesOf(Simulator& chip, const Tensor& tensor) {
  const Distribution& distribution = tensor.placement.distribution;
  const int64_t bytes = tensor.bytes_in_each_place();
  Places places;
  for (int i = 0; i < distribution.places && bytes > 0; ++i) {
    ASSIGN_OR_RETURN(const absl::Span<std::byte> place,
                     tensor.placement.in_l1()
                         ? chip.L1(distribution.cores.CoreAt(i), tensor.address, bytes)
                         : chip.Dram(i, tensor.address, bytes));
    places.push_back(place.data());
  }
  return places;
}

void WritePages(const Places& places, const Tensor& tensor, const Literal& value, int threads) {
  if (tensor.pages() == 0) return;
  const PagedTensor paged(places, tensor);
  paged.Write(
      Transpose(Resize(value, tensor.shape.dims(), threads), paged.order(), threads).bytes().data(),
      threads);
}

Literal ReadPages(const Places& places, const Tensor& tensor, DimSpan sizes, int threads) {
  if (!tensor.shape.is_array()) return Literal(tensor.shape);
  if (tensor.pages() == 0) return Literal(Shape(tensor.shape.type(), sizes));
  const PagedTensor paged(places, tensor);
  Literal physical =
      Literal::Uninitialized(Shape(tensor.shape.type(), Pick(tensor.shape.dims(), paged.order())));
  paged.Read(physical.mutable_bytes().data(), threads);
  return Resize(Transpose(physical, InversePermutation(paged.order()), threads), sizes, threads);
}

absl::Status WriteTensor(Simulator& chip, const Tensor& tensor, const Literal& value, int threads) {
  ASSIGN_OR_RETURN(const Places places, PlacesOf(chip, tensor));
  WritePages(places, tensor, value, threads);
  return absl::OkStatus();
}

absl::StatusOr<Literal> ReadTensor(Simulator& chip, const Tensor& tensor, DimSpan sizes,
                                   int threads) {
  ASSIGN_OR_RETURN(const Places places, PlacesOf(chip, tensor));
  return ReadPages(places, tensor, sizes, threads);
}

}  // namespace tilewright::tensix
