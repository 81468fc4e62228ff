#include <cstring>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

#include "array.hpp"

namespace tw {
namespace {

// Version 1.0. The header's length follows, in two bytes.
constexpr std::string_view kMagic("\x93NUMPY\1\0", 8);
constexpr size_t kHeaderStart = kMagic.size() + 2;

[[noreturn]] void refuse(const std::filesystem::path& path, const std::string& cause) {
  throw std::runtime_error(path.string() + ": " + cause);
}

// As numpy.save writes it, up to the sizes.
std::string header_start(const Tensor& tensor) {
  return std::string("{'descr': '") + tensor.numpy_type + "', 'fortran_order': False, 'shape': (";
}

}  // namespace

Bytes read_file(const std::filesystem::path& path) {
  Bytes bytes(std::filesystem::file_size(path));
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes)))
    refuse(path, "cannot be read");
  return bytes;
}

Array read_npy(const std::filesystem::path& path, const Tensor& tensor) {
  const Bytes file = read_file(path);
  const std::string_view text(reinterpret_cast<const char*>(file.data()), file.size());
  const std::string start = header_start(tensor);
  if (text.size() < kHeaderStart || !text.starts_with(kMagic) ||
      !text.substr(kHeaderStart).starts_with(start)) {
    refuse(path, std::string("is not what numpy.save writes for a C-ordered array of type ") +
                     tensor.numpy_type);
  }
  uint16_t length = 0;
  std::memcpy(&length, &file[kMagic.size()], sizeof length);
  if (length < start.size() || kHeaderStart + length > file.size()) refuse(path, "is cut short");

  Array array{{}, {file.begin() + kHeaderStart + length, file.end()}};
  std::istringstream sizes(
      std::string(text.substr(kHeaderStart + start.size(), length - start.size())));
  for (int64_t size = 0; sizes >> size; sizes.ignore()) array.sizes.push_back(size);
  return array;
}

void write_npy(const std::filesystem::path& path, const Tensor& tensor, const Array& array) {
  std::string header = header_start(tensor);
  for (const int64_t size : array.sizes) header += std::to_string(size) + ",";
  header += "), }";
  header.append(63 - (kHeaderStart + header.size()) % 64, ' ').push_back('\n');
  std::ofstream file(path, std::ios::binary);
  file << kMagic << static_cast<char>(header.size()) << static_cast<char>(header.size() >> 8)
       << header;
  file.write(reinterpret_cast<const char*>(array.bytes.data()), std::ssize(array.bytes));
  if (!file.flush()) refuse(path, "cannot be written");
}

}  // namespace tw
