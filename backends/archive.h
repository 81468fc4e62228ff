#ifndef TILEWRIGHT_BACKENDS_ARCHIVE_H_
#define TILEWRIGHT_BACKENDS_ARCHIVE_H_

#include <algorithm>
#include <array>
#include <bit>
#include <boost/pfr/core.hpp>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hlo/module.h"
#include "xla/literal.h"
#include "xla/status.h"

// Plain structs as bytes, field by field, with no schema to keep up. The bytes change with the
// structs, so only the build that wrote them may read them. Any bytes are safe to read: shapes and
// modules are verified, and an enumeration needs an `IsKnown(value)` beside it.

namespace tilewright {

template <typename T>
concept GrowableList = requires(T list) { list.emplace_back(); };

template <typename T>
concept FixedList = requires { std::tuple_size<T>::value; };

class ArchiveWriter {
 public:
  absl::StatusOr<std::string> Finish() &&;

  void Write(const std::string& text);
  void Write(const Shape& shape);
  void Write(const Literal& array);
  void Write(const std::unique_ptr<Module>& module);

  template <typename T>
  void Write(const std::optional<T>& value) {
    Write(value.has_value());
    if (value) Write(*value);
  }

  template <typename T>
  void Write(const Box<T>& value) {
    Write(value.has_value());
    if (value.has_value()) Write(*value);
  }

  template <typename T>
  void Write(const T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      WriteNumber(static_cast<int64_t>(value));
    } else if constexpr (std::is_floating_point_v<T>) {
      WriteNumber(std::bit_cast<int64_t>(double{value}));
    } else if constexpr (GrowableList<T>) {
      Write(value.size());
      for (const auto& element : value) Write(element);
    } else if constexpr (FixedList<T>) {
      std::apply([&](const auto&... parts) { (Write(parts), ...); }, value);
    } else {
      boost::pfr::for_each_field(value, [&](const auto& field) { Write(field); });
    }
  }

 private:
  void WriteNumber(int64_t number);

  std::string bytes_;
  absl::Status status_;
};

class ArchiveReader {
 public:
  explicit ArchiveReader(absl::string_view bytes) : rest_(bytes) {}

  // Whether all that was read is sound, and nothing is left.
  absl::Status Finish() const;

  void Read(std::string& text);
  void Read(Shape& shape);
  void Read(Literal& array);
  void Read(std::unique_ptr<Module>& module);

  template <typename T>
  void Read(std::optional<T>& value) {
    if (ReadNumber() != 0) Read(value.emplace());
  }

  template <typename T>
  void Read(Box<T>& value) {
    std::optional<T> contents;
    Read(contents);
    if (contents) value = Box<T>(*std::move(contents));
  }

  template <typename T>
  void Read(T& value) {
    if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(ReadNumber());
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(ReadNumber());
      if (!IsKnown(value)) Fail();
    } else if constexpr (std::is_floating_point_v<T>) {
      value = static_cast<T>(std::bit_cast<double>(ReadNumber()));
    } else if constexpr (GrowableList<T>) {
      const size_t count = ReadCount();
      value.clear();
      value.reserve(std::min(count, kMostReserved));
      while (is_sound_ && value.size() < count) Read(value.emplace_back());
    } else if constexpr (FixedList<T>) {
      std::apply([&](auto&... parts) { (Read(parts), ...); }, value);
    } else {
      boost::pfr::for_each_field(value, [&](auto& field) { Read(field); });
    }
  }

 private:
  // A damaged count must not ask for much memory.
  static constexpr size_t kMostReserved = 1 << 13;

  // These give 0 or nothing after a failure.
  int64_t ReadNumber();
  size_t ReadCount();
  absl::string_view ReadBytes();
  void Fail();

  absl::string_view rest_;
  bool is_sound_ = true;
  int depth_ = 0;  // Of tuples.
};

template <typename T>
absl::StatusOr<std::string> ToArchive(const T& value) {
  ArchiveWriter writer;
  writer.Write(value);
  return std::move(writer).Finish();
}

template <typename T>
absl::StatusOr<T> FromArchive(absl::string_view bytes) {
  ArchiveReader reader(bytes);
  T value;
  reader.Read(value);
  RETURN_IF_ERROR(reader.Finish());
  return value;
}

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_ARCHIVE_H_
