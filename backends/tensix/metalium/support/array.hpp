// Arrays on the host: in files, and in a tensor's pages.

#pragma once

#include <cstddef>
#include <filesystem>
#include <vector>

#include "model.hpp"

namespace tw {

using Bytes = std::vector<std::byte>;

// In row-major order.
struct Array {
  Dims sizes;
  Bytes bytes;
};

Bytes read_file(const std::filesystem::path& path);

// NumPy's format. A type that it lacks, such as bf16, is unsigned integers that hold the bits.
Array read_npy(const std::filesystem::path& path, const Tensor& tensor);
void write_npy(const std::filesystem::path& path, const Tensor& tensor, const Array& array);

// Padding becomes zeros.
Bytes to_pages(const Tensor& tensor, const Array& array);
Array from_pages(const Tensor& tensor, const Bytes& pages, const Dims& sizes);

}  // namespace tw
