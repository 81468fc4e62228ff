#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>
#include <stdexcept>
#include <string>

#include "array.hpp"

namespace tw {
namespace {

constexpr int64_t kTileSide = 32;
constexpr int64_t kFaceSide = 16;

int64_t product(const Dims& sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), int64_t{1}, std::multiplies());
}

int word_bytes(const Tensor& tensor) { return std::min(tensor.element_bytes, 4); }
bool is_block_float(Format format) { return format == Format::bfp8 || format == Format::bfp4; }

// Where the pages have a word of an element, given the element's position in the layout's order.
int64_t place_of(const Tensor& tensor, int64_t position, int word, int words) {
  const Layout& layout = tensor.layout;
  const Distribution& pages = tensor.distribution;
  if (layout.rows == 0) {
    const int64_t page = word * pages.page_columns / words + position / kTileElements;
    return pages.page_on_host(0, page) * kTileElements + position % kTileElements;
  }
  const int64_t column = position % layout.columns;
  const int64_t row = position / layout.columns % layout.rows;
  const int64_t matrix = position / layout.columns / layout.rows;
  const int64_t strip = matrix * ceildiv(layout.rows, kTileSide) + row / kTileSide;
  const int64_t page =
      pages.page_on_host(word * pages.page_rows / words + strip, column / kTileSide);
  const int64_t face = page * 4 + row / kFaceSide % 2 * 2 + column / kFaceSide % 2;
  return (face * kFaceSide + row % kFaceSide) * kFaceSide + column % kFaceSide;
}

// Gives each word's offset in an array of these sizes, and in the pages.
template <typename Visit>
void for_each_word(const Tensor& tensor, const Dims& sizes, Visit visit) {
  const int width = word_bytes(tensor);
  const int words = tensor.element_bytes / width;
  Dims index(sizes.size());
  for (int64_t element = 0, count = product(sizes); element < count; ++element) {
    int64_t position = 0;
    for (const int d : tensor.layout.order) position = position * tensor.bounds[d] + index[d];
    for (int word = 0; word < words; ++word)
      visit((element * words + word) * width, place_of(tensor, position, word, words) * width);
    for (size_t d = sizes.size(); d-- > 0 && ++index[d] == sizes[d];) index[d] = 0;
  }
}

// A tile of block floats is an exponent for each 16 elements, and then their signs and magnitudes.
// Magnitudes round to even. `plain` holds f32 or bf16.
Bytes to_block_floats(const Tensor& tensor, const Bytes& plain) {
  constexpr int64_t kBlocks = kTileElements / kFaceSide;
  const int width = word_bytes(tensor);
  const int code_bits = tensor.format == Format::bfp8 ? 8 : 4;
  const int dropped = 25 - code_bits;
  Bytes pages(tensor.distribution.pages_on_host() * tile_bytes(tensor.format));
  for (int64_t block = 0; block < tensor.distribution.pages_on_host() * kBlocks; ++block) {
    uint32_t values[kFaceSide] = {};
    uint32_t shared = 0;
    for (int64_t i = 0; i < kFaceSide; ++i) {
      std::memcpy(&values[i], &plain[(block * kFaceSide + i) * width], width);
      values[i] <<= 32 - 8 * width;
      shared = std::max(shared, values[i] >> 23 & 0xff);
    }
    std::byte* const tile = &pages[block / kBlocks * tile_bytes(tensor.format)];
    tile[block % kBlocks] = static_cast<std::byte>(shared);
    for (int64_t i = 0; i < kFaceSide; ++i) {
      const uint32_t exponent = values[i] >> 23 & 0xff;
      if (exponent == 0 || shared - exponent > 24) continue;
      const uint32_t aligned = ((values[i] & 0x7fffff) | 0x800000) >> (shared - exponent);
      const uint32_t half = (1U << (dropped - 1)) - 1 + (aligned >> dropped & 1);
      uint32_t code = std::min((aligned + half) >> dropped, (1U << (code_bits - 1)) - 1);
      if (code != 0) code |= values[i] >> 31 << (code_bits - 1);  // -0 would be minus infinity.
      const int64_t bit = (block % kBlocks * kFaceSide + i) * code_bits;
      tile[kBlocks + bit / 8] |= static_cast<std::byte>(code << bit % 8);
    }
  }
  return pages;
}

// The way back, for a KV cache that a program returns.
Bytes from_block_floats(const Tensor& tensor, const Bytes& pages) {
  constexpr int64_t kBlocks = kTileElements / kFaceSide;
  const int width = word_bytes(tensor);
  const int code_bits = tensor.format == Format::bfp8 ? 8 : 4;
  const int sign = 1 << (code_bits - 1);
  const int64_t count = tensor.distribution.pages_on_host() * kTileElements;
  Bytes plain(count * width);
  for (int64_t i = 0; i < count; ++i) {
    const std::byte* const tile = &pages[i / kTileElements * tile_bytes(tensor.format)];
    const int64_t bit = i % kTileElements * code_bits;
    const int code = static_cast<int>(tile[kBlocks + bit / 8]) >> bit % 8;
    const int exponent = static_cast<int>(tile[i % kTileElements / kFaceSide]) - 125 - code_bits;
    const float size = std::ldexp(static_cast<float>(code & (sign - 1)), exponent);
    const float value = (code & sign) != 0 ? -size : size;
    std::memcpy(&plain[i * width], reinterpret_cast<const std::byte*>(&value) + 4 - width, width);
  }
  return plain;
}

std::string to_string(const Dims& sizes) {
  std::string text;
  for (const int64_t size : sizes) text += (text.empty() ? "" : ",") + std::to_string(size);
  return "[" + text + "]";
}

void check_fits(const Tensor& tensor, const Array& array) {
  bool fits = array.sizes.size() == tensor.bounds.size();
  for (size_t d = 0; fits && d < array.sizes.size(); ++d) {
    const int64_t least = (tensor.dynamic >> d & 1) != 0 ? 0 : tensor.bounds[d];
    fits = least <= array.sizes[d] && array.sizes[d] <= tensor.bounds[d];
  }
  if (fits && std::ssize(array.bytes) == product(array.sizes) * tensor.element_bytes) return;
  throw std::runtime_error(std::string(tensor.name) + " is " + to_string(tensor.bounds) +
                           ", and was given " + to_string(array.sizes) + " in " +
                           std::to_string(array.bytes.size()) + " bytes");
}

}  // namespace

Bytes to_pages(const Tensor& tensor, const Array& array) {
  check_fits(tensor, array);
  const int width = word_bytes(tensor);
  Bytes pages(tensor.distribution.pages_on_host() * kTileElements * width);
  for_each_word(tensor, array.sizes, [&](int64_t in_array, int64_t in_pages) {
    std::memcpy(&pages[in_pages], &array.bytes[in_array], width);
  });
  return is_block_float(tensor.format) ? to_block_floats(tensor, pages) : pages;
}

Array from_pages(const Tensor& tensor, const Bytes& pages, const Dims& sizes) {
  const bool is_encoded = is_block_float(tensor.format);
  const Bytes decoded = is_encoded ? from_block_floats(tensor, pages) : Bytes();
  const Bytes& plain = is_encoded ? decoded : pages;
  Array array{sizes, Bytes(product(sizes) * tensor.element_bytes)};
  for_each_word(tensor, sizes, [&](int64_t in_array, int64_t in_pages) {
    std::memcpy(&array.bytes[in_array], &plain[in_pages], word_bytes(tensor));
  });
  return array;
}

}  // namespace tw
