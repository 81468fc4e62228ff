#include "xla/npz.h"

#include <zip.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <map>
#include <memory>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "xla/file.h"
#include "xla/host_memory.h"
#include "xla/limit_table.h"
#include "xla/literal_ops.h"
#include "xla/npy.h"
#include "xla/status.h"

namespace tilewright {
namespace {

template <auto kRelease>
struct Releaser {
  void operator()(auto* handle) const { kRelease(handle); }
};
using Archive = std::unique_ptr<zip_t, Releaser<zip_discard>>;
using Source = std::unique_ptr<zip_source_t, Releaser<zip_source_free>>;
using Member = std::unique_ptr<zip_file_t, Releaser<zip_fclose>>;

// What stands for more than any header; NumPy's own reader stops at 10,000 bytes.
constexpr uint64_t kMaxHeaderBytes = 1 << 20;
constexpr uint64_t kWidestElement = 16;
constexpr absl::string_view kNeedLess = "use smaller arrays";

absl::Status Invalid(absl::string_view place, absl::string_view cause, absl::string_view remedy) {
  return Error(absl::StatusCode::kInvalidArgument, place, cause, remedy);
}

absl::Status Damaged(absl::string_view place, absl::string_view cause) {
  return Invalid(place, absl::StrCat("cannot read the archive: ", cause),
                 "copy the file again, or write it again with numpy.savez");
}

absl::StatusOr<Archive> Open(absl::string_view bytes, absl::string_view place) {
  if (!absl::StartsWith(bytes, "PK")) {
    return Invalid(place,
                   bytes.empty() ? "the file is empty"
                   : absl::StartsWith(bytes, "\x93NUMPY")
                       ? "this is a single .npy array, not an .npz archive"
                       : "this is not an .npz archive",
                   "write it with numpy.savez(file, arg0=..., arg1=...)");
  }
  Source source(zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr));
  zip_error_t error;
  zip_error_init(&error);
  Archive archive(zip_open_from_source(source.get(), ZIP_RDONLY, &error));
  const std::string cause = zip_error_code_zip(&error) == ZIP_ER_NOZIP
                                ? "its directory is missing, so it is probably cut short"
                                : zip_error_strerror(&error);
  zip_error_fini(&error);
  if (archive == nullptr) return Damaged(place, cause);
  zip_source_keep(source.get());  // The archive frees it too.
  return archive;
}

// The number of each member, by its key.
using Directory = std::map<std::string, int64_t>;

absl::StatusOr<Directory> ReadDirectory(zip_t* archive, absl::string_view place) {
  Directory directory;
  for (int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    const char* name = zip_get_name(archive, i, 0);
    if (name == nullptr) return Damaged(place, zip_strerror(archive));
    const std::string key = absl::Utf8SafeCEscape(absl::StripSuffix(name, ".npy"));
    if (!directory.emplace(key, i).second)
      return Damaged(place, absl::StrCat("it has ", key, " twice"));
  }
  return directory;
}

// A small archive can claim to hold any amount, so its claims are judged before anything is
// unpacked.
absl::Status CheckSizes(zip_t* archive, const Limits& limits, absl::string_view place) {
  int64_t total = 0;
  int64_t largest = 0;
  for (int64_t i = 0; i < zip_get_num_entries(archive, 0); ++i) {
    zip_stat_t info;
    if (zip_stat_index(archive, i, 0, &info) != 0) return Damaged(place, zip_strerror(archive));
    if (std::cmp_greater(info.size, limits.unpacked_bytes - total)) {
      return Error(absl::StatusCode::kResourceExhausted, place,
                   absl::StrCat("the archive unpacks to more than ",
                                NameLimit(limits, &Limits::unpacked_bytes)),
                   "check that this is the right file, or raise the limit");
    }
    total += static_cast<int64_t>(info.size);
    largest = std::max<int64_t>(largest, info.size);
  }
  // On its way, an array is unpacked and may be converted.
  return CheckHostMemory({.more = total + 2 * largest}, limits, place, kNeedLess);
}

absl::StatusOr<NpyArray> ReadArray(zip_t* archive, int64_t number, const Shape& expected,
                                   absl::string_view place) {
  zip_stat_t info;
  const Member member(zip_fopen_index(archive, number, 0));
  if (member == nullptr || zip_stat_index(archive, number, 0, &info) != 0) {
    return Damaged(place, zip_strerror(archive));
  }
  if (info.size > kMaxHeaderBytes &&
      std::cmp_greater((info.size - kMaxHeaderBytes) / kWidestElement, expected.element_count())) {
    return Invalid(place,
                   absl::StrCat("the array takes ", FormatBytes(static_cast<double>(info.size)),
                                ", far more than the parameter's ", expected.ToString()),
                   "check that the file belongs to this module, and the order of its keys");
  }
  // Reading past the end has the checksum tested.
  std::string bytes(info.size + 1, '\0');
  size_t done = 0;
  while (const int64_t count = zip_fread(member.get(), &bytes[done], bytes.size() - done)) {
    if (count < 0) return Damaged(place, zip_file_strerror(member.get()));
    done += count;
  }
  if (done != info.size) return Damaged(place, "the array's size is not the one in the directory");
  return ParseNpy(absl::string_view(bytes).substr(0, done), place);
}

absl::StatusOr<Literal> ToParameter(const NpyArray& array, const Shape& expected,
                                    absl::string_view place) {
  const Shape& shape = array.value.shape();
  const ElementType type = expected.type();
  const bool is_raw =
      array.untyped && type != NumpyType(type) && ByteWidth(type) == ByteWidth(shape.type());
  if (!is_raw && (array.untyped || shape.type() != NumpyType(type))) {
    return Invalid(
        place,
        absl::StrCat("the array's type is ", array.untyped ? "void" : NumpyName(shape.type()),
                     ", but the parameter is ", expected.ToString()),
        absl::StrCat("convert it with .astype(\"", NumpyName(type), "\")"));
  }
  if (!IsInstanceOf(shape.WithType(type), expected)) {
    return Invalid(place,
                   absl::StrCat("the array's shape is ", shape.ToString(),
                                ", but the parameter is ", expected.ToString()),
                   "save an array of that shape, and check the order of the keys");
  }
  if (is_raw && IsFloat(type)) return array.value.WithShape(shape.WithType(type));
  Literal value = Convert(array.value, type, 0);
  if (!is_raw && IsInteger(type) && type != shape.type() &&
      Convert(value, shape.type(), 0) != array.value) {
    return Invalid(place, absl::StrCat("the array has values that ", Name(type), " cannot hold"),
                   absl::StrCat("keep them between ", MinInteger(type), " and ", MaxInteger(type)));
  }
  return value;
}

std::string SomeKeys(const Directory& directory) {
  constexpr int kShown = 6;
  std::string keys;
  int count = 0;
  for (const auto& [key, number] : directory) {
    if (count++ == kShown) return keys + ", ...";
    absl::StrAppend(&keys, keys.empty() ? "" : ", ", key);
  }
  return keys.empty() ? "none" : keys;
}

absl::Status CheckKeys(const Directory& directory, absl::string_view prefix,
                       absl::Span<const Shape* const> leaves, absl::string_view place) {
  const std::string remedy =
      leaves.empty()
          ? "the module has no parameters, so give no arrays"
          : absl::StrCat("name the arrays by parameter number, from ", prefix, "0 to ", prefix,
                         leaves.size() - 1, "; each leaf of a tuple counts as a parameter");
  Directory unused = directory;
  for (size_t i = 0; i < leaves.size(); ++i) {
    if (unused.erase(absl::StrCat(prefix, i)) == 0 && leaves[i]->is_array()) {
      return Invalid(
          place,
          absl::StrCat("there is no array ", prefix, i, " for the parameter ",
                       leaves[i]->ToString(), " (the keys are: ", SomeKeys(directory), ")"),
          remedy);
    }
  }
  if (unused.empty()) return absl::OkStatus();
  return Invalid(place, absl::StrCat("there is no parameter for ", SomeKeys(unused)), remedy);
}

absl::Status WriteError() {
  return Error(absl::StatusCode::kResourceExhausted, "results", "cannot assemble the .npz archive",
               "use a host with more memory");
}

bool AddMember(zip_t* archive, const std::string& name, absl::string_view contents) {
  constexpr uint16_t kFirstDosDate = 1 << 5 | 1;  // 1 January 1980.
  Source source(zip_source_buffer(archive, contents.data(), contents.size(), 0));
  const int64_t number = zip_file_add(archive, name.c_str(), source.get(), 0);
  if (number < 0) return false;
  zip_source_keep(source.get());
  return zip_set_file_compression(archive, number, ZIP_CM_STORE, 0) == 0 &&
         zip_file_set_dostime(archive, number, 0, kFirstDosDate, 0) == 0;
}

absl::StatusOr<std::string> Contents(zip_source_t* source) {
  zip_stat_t info;
  if (zip_source_stat(source, &info) != 0 || zip_source_open(source) != 0) return WriteError();
  std::string bytes(info.size, '\0');
  const int64_t count = zip_source_read(source, bytes.data(), bytes.size());
  zip_source_close(source);
  if (count != std::ssize(bytes)) return WriteError();
  return bytes;
}

}  // namespace

absl::StatusOr<std::vector<Literal>> ParseNpz(absl::string_view bytes, absl::string_view prefix,
                                              absl::Span<const Shape> shapes,
                                              absl::string_view place, const Limits& limits) {
  ASSIGN_OR_RETURN(const Archive archive, Open(bytes, place));
  ASSIGN_OR_RETURN(const Directory directory, ReadDirectory(archive.get(), place));
  const auto is_positional = [](const auto& entry) {
    return absl::StartsWith(entry.first, "arr_");
  };
  if (!directory.empty() && absl::c_all_of(directory, is_positional)) prefix = "arr_";
  const Shape all = Shape::Tuple({shapes.begin(), shapes.end()});
  RETURN_IF_ERROR(CheckKeys(directory, prefix, all.Leaves(), place));
  RETURN_IF_ERROR(CheckSizes(archive.get(), limits, place));

  std::vector<Literal> leaves;
  for (const Shape* leaf : all.Leaves()) {
    if (!leaf->is_array()) {
      leaves.emplace_back(*leaf);
      continue;
    }
    const std::string key = absl::StrCat(prefix, leaves.size());
    const std::string member = absl::StrCat(place, ": ", key);
    ASSIGN_OR_RETURN(const NpyArray array,
                     ReadArray(archive.get(), directory.at(key), *leaf, member));
    ASSIGN_OR_RETURN(leaves.emplace_back(), ToParameter(array, *leaf, member));
  }
  return Literal::FromLeaves(all, leaves).elements();
}

absl::StatusOr<std::vector<Literal>> ReadNpz(absl::string_view path, absl::string_view prefix,
                                             absl::Span<const Shape> shapes, const Limits& limits) {
  const absl::string_view place = path == "-" ? "<stdin>" : path;
  std::error_code is_a_stream;
  const uintmax_t size = std::filesystem::file_size(std::string(path), is_a_stream);
  if (!is_a_stream)
    RETURN_IF_ERROR(
        CheckHostMemory({.more = static_cast<int64_t>(size)}, limits, place, kNeedLess));
  // A stream's size shows only as it is read, and it is in memory together with its arrays.
  const int64_t room = limits.host_bytes > 0 ? limits.host_bytes : AvailableHostBytes() / 2;
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, room));
  return ParseNpz(bytes, prefix, shapes, place, limits);
}

absl::StatusOr<std::string> SerializeNpz(absl::Span<const Literal> values,
                                         absl::string_view prefix) {
  const Source buffer(zip_source_buffer_create(nullptr, 0, 0, nullptr));
  Archive archive(zip_open_from_source(buffer.get(), ZIP_TRUNCATE, nullptr));
  if (archive == nullptr) return WriteError();
  zip_source_keep(buffer.get());

  std::deque<std::string> members;  // The archive reads them as it closes.
  const std::vector<Literal> leaves = Literal::Tuple({values.begin(), values.end()}).Leaves();
  for (size_t i = 0; i < leaves.size(); ++i) {
    if (!leaves[i].shape().is_array()) continue;
    members.push_back(SerializeNpy(leaves[i]));
    if (!AddMember(archive.get(), absl::StrCat(prefix, i, ".npy"), members.back()))
      return WriteError();
  }
  // libzip writes nothing for no members, where NumPy expects the record that ends a directory.
  if (members.empty()) return std::string("PK\5\6").append(18, '\0');
  zip_t* const closing = archive.release();
  if (zip_close(closing) != 0) {
    zip_discard(closing);
    return WriteError();
  }
  members.clear();
  return Contents(buffer.get());
}

}  // namespace tilewright
