#include "xla/file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <system_error>

#include "absl/cleanup/cleanup.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "xla/interrupts.h"
#include "xla/limit_table.h"
#include "xla/status.h"

#define ZLIB_CONST
#include <zlib.h>

namespace tilewright {
namespace {

namespace fs = std::filesystem;

constexpr size_t kChunkBytes = 1 << 16;
constexpr int kGzipWindowBits = 16 + MAX_WBITS;

absl::Status SystemError(absl::string_view path, absl::string_view action, int error,
                         absl::string_view remedy) {
  return Error(error == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kInvalidArgument,
               path, absl::StrCat(action, ": ", std::generic_category().message(error)), remedy);
}

absl::Status ReadError(absl::string_view path, int error) {
  return SystemError(path, "cannot read the file", error, "give the path of a readable file");
}

absl::Status WriteError(absl::string_view path, int error) {
  return SystemError(path, "cannot write the file", error,
                     "name a file in a folder that exists, is writable and has room");
}

struct SizeLimit {
  SizeLimit(const Limits& limits, LimitField field)
      : bytes(limits.*field), name(NameLimit(limits, field)), remedy("raise the limit") {}
  explicit SizeLimit(int64_t fixed)
      : bytes(fixed), name(absl::StrCat("the limit of ", fixed, " bytes")), remedy("shorten it") {}

  absl::Status Refuse(absl::string_view place, absl::string_view verb) const {
    return Error(absl::StatusCode::kResourceExhausted, place,
                 absl::StrCat("the file ", verb, " more than ", name),
                 absl::StrCat("check that this is the right file, or ", remedy));
  }

  int64_t bytes;
  std::string name;
  absl::string_view remedy;
};

SizeLimit UnpackedLimit(const Limits& limits) {
  return {limits, limits.unpacked_bytes <= limits.file_bytes ? &Limits::unpacked_bytes
                                                             : &Limits::file_bytes};
}

absl::StatusOr<std::string> ReadAll(int file, absl::string_view path, const SizeLimit& limit) {
  std::string contents;
  if (struct stat info = {}; fstat(file, &info) == 0 && S_ISREG(info.st_mode)) {
    if (info.st_size > limit.bytes) return limit.Refuse(path, "holds");
    contents.reserve(info.st_size);
  }
  std::string chunk(kChunkBytes, '\0');
  while (const ssize_t count = read(file, chunk.data(), chunk.size())) {
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return ReadError(path, errno);
    if (count > limit.bytes - std::ssize(contents)) return limit.Refuse(path, "holds");
    contents.append(chunk.data(), count);
  }
  return contents;
}

// Returns an errno value, or 0.
int WriteAll(int file, absl::string_view contents) {
  while (!contents.empty()) {
    const ssize_t count = write(file, contents.data(), contents.size());
    if (count < 0 && errno != EINTR) return errno;
    contents.remove_prefix(std::max<ssize_t>(count, 0));
  }
  return 0;
}

int WriteAndClose(int file, absl::string_view contents) {
  const int error = WriteAll(file, contents);
  return close(file) != 0 && error == 0 ? errno : error;
}

// Opening these again would start at offset 0 of a file that the shell is appending to.
std::optional<int> StandardStream(absl::string_view path) {
  if (path == "-" || path == "/dev/stdout" || path == "/dev/fd/1") return STDOUT_FILENO;
  if (path == "/dev/stderr" || path == "/dev/fd/2") return STDERR_FILENO;
  return std::nullopt;
}

// Unlike fs::canonical, this also follows a link to a file that does not exist yet.
fs::path FollowLinks(fs::path path) {
  constexpr int kMaxLinks = 40;
  for (int i = 0; i < kMaxLinks; ++i) {
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(path, not_a_link);
    if (not_a_link) break;
    path = path.parent_path() / target;
  }
  return path;
}

// Has `create` make a whole file under a new name, and moves that to `target`. Both return an
// errno value, or 0.
int MoveIntoPlace(const fs::path& target, absl::FunctionRef<int(const char* name)> create) {
  const InterruptsHeld held;
  for (int attempt = 0;; ++attempt) {
    const fs::path draft =
        target.parent_path() / absl::StrCat(".tilewright-", getpid(), "-", attempt, ".tmp");
    int error = create(draft.c_str());
    if (error == EEXIST) continue;
    if (error == 0 && rename(draft.c_str(), target.c_str()) != 0) error = errno;
    if (error != 0) unlink(draft.c_str());
    return error;
  }
}

// The file has no name until it is whole, so even SIGKILL leaves nothing. Not every file system can
// do that, and then there is no answer.
std::optional<int> ReplaceUnseen(const fs::path& target, std::optional<mode_t> mode,
                                 absl::string_view contents) {
  const int file =
      open((target.parent_path() / ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666);
  if (file < 0) return std::nullopt;
  const absl::Cleanup closer = [file] { close(file); };
  if (mode) fchmod(file, *mode);
  if (const int error = WriteAll(file, contents)) return error;
  const std::string self = absl::StrCat("/proc/self/fd/", file);
  const int error = MoveIntoPlace(target, [&](const char* name) {
    return linkat(AT_FDCWD, self.c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0 ? 0 : errno;
  });
  return error == 0 ? std::optional(0) : std::nullopt;
}

int Replace(const fs::path& target, std::optional<mode_t> mode, absl::string_view contents) {
  if (const std::optional<int> error = ReplaceUnseen(target, mode, contents)) return *error;
  return MoveIntoPlace(target, [&](const char* name) {
    const int file = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) return errno;
    if (mode) fchmod(file, *mode);
    return WriteAndClose(file, contents);
  });
}

int Write(const std::string& path, absl::string_view contents) {
  if (const std::optional<int> stream = StandardStream(path)) {
    std::fflush(nullptr);
    return WriteAll(*stream, contents);
  }
  struct stat info = {};
  if (stat(path.c_str(), &info) != 0) {
    return errno == ENOENT ? Replace(FollowLinks(path), std::nullopt, contents) : errno;
  }
  if (S_ISREG(info.st_mode)) return Replace(FollowLinks(path), info.st_mode & 0777, contents);
  const int file = open(path.c_str(), O_WRONLY | O_CLOEXEC);
  return file < 0 ? errno : WriteAndClose(file, contents);
}

// Runs one step of inflate or deflate on the next chunk of `input`, and appends what it yields.
int Pump(int (*step)(z_streamp, int), bool finishes, z_stream& stream, absl::string_view& input,
         std::string& output) {
  const size_t offered = std::min(input.size(), kChunkBytes);
  const size_t start = output.size();
  output.resize(start + kChunkBytes);
  stream.next_in = reinterpret_cast<const Bytef*>(input.data());
  stream.avail_in = offered;
  stream.next_out = reinterpret_cast<Bytef*>(&output[start]);
  stream.avail_out = kChunkBytes;
  const int state = step(&stream, finishes && offered == input.size() ? Z_FINISH : Z_NO_FLUSH);
  input.remove_prefix(offered - stream.avail_in);
  output.resize(output.size() - stream.avail_out);
  return state;
}

absl::StatusOr<std::string> Unpack(absl::string_view bytes, absl::string_view place,
                                   const SizeLimit& limit) {
  z_stream stream = {};
  if (inflateInit2(&stream, kGzipWindowBits) != Z_OK) return ReadError(place, ENOMEM);
  const absl::Cleanup closer = [&stream] { inflateEnd(&stream); };
  std::string contents;
  while (true) {
    const int state = Pump(inflate, false, stream, bytes, contents);
    if (std::ssize(contents) > limit.bytes) return limit.Refuse(place, "unpacks to");
    if (state == Z_STREAM_END) {
      // Files joined with cat are one gzip file, and tapes pad with zeros.
      if (bytes.find_first_not_of('\0') == absl::string_view::npos) return contents;
      inflateReset(&stream);
    } else if (state != Z_OK) {
      return Error(
          absl::StatusCode::kInvalidArgument, place,
          absl::StrCat("the gzip data is ", state == Z_BUF_ERROR ? "cut short" : "damaged"),
          "copy or compress the file again");
    }
  }
}

absl::StatusOr<std::string> Read(absl::string_view path, const SizeLimit& stored,
                                 const SizeLimit& unpacked) {
  const bool is_standard_input = path == "-";
  const absl::string_view place = is_standard_input ? "<stdin>" : path;
  const int file =
      is_standard_input ? dup(STDIN_FILENO) : open(std::string(path).c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return ReadError(place, errno);
  const absl::Cleanup closer = [file] { close(file); };
  absl::StatusOr<std::string> contents = ReadAll(file, place, stored);
  if (contents.ok() && IsGzip(*contents)) return Unpack(*contents, place, unpacked);
  return contents;
}

}  // namespace

absl::StatusOr<std::string> ReadFile(absl::string_view path, const Limits& limits) {
  return Read(path, {limits, &Limits::file_bytes}, UnpackedLimit(limits));
}

absl::StatusOr<std::string> ReadFile(absl::string_view path, int64_t max_bytes) {
  return Read(path, SizeLimit(max_bytes), SizeLimit(max_bytes));
}

absl::Status CheckFileBytes(absl::string_view bytes, absl::string_view place,
                            const Limits& limits) {
  if (std::ssize(bytes) <= limits.file_bytes) return absl::OkStatus();
  return SizeLimit(limits, &Limits::file_bytes).Refuse(place, "holds");
}

bool IsGzip(absl::string_view bytes) {
  return bytes.size() >= 2 && bytes[0] == '\x1f' && bytes[1] == '\x8b';
}

absl::StatusOr<std::string> Gunzip(absl::string_view bytes, absl::string_view place,
                                   const Limits& limits) {
  return Unpack(bytes, place, UnpackedLimit(limits));
}

absl::StatusOr<std::string> Gzip(absl::string_view bytes) {
  constexpr int kMemoryLevel = 8;
  z_stream stream = {};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, kGzipWindowBits, kMemoryLevel,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    return WriteError("gzip", ENOMEM);
  }
  const absl::Cleanup closer = [&stream] { deflateEnd(&stream); };
  std::string packed;
  while (Pump(deflate, true, stream, bytes, packed) == Z_OK) {
  }
  return packed;
}

absl::Status WriteFileAtomically(absl::string_view path, absl::string_view contents) {
  const int error = Write(std::string(path), contents);
  return error == 0 ? absl::OkStatus() : WriteError(path == "-" ? "<stdout>" : path, error);
}

bool IsStandardOutput(absl::string_view path) { return StandardStream(path) == STDOUT_FILENO; }

absl::Status CheckWritable(absl::string_view path) {
  if (StandardStream(path)) return absl::OkStatus();
  const std::string name(path);
  if (struct stat info = {}; stat(name.c_str(), &info) == 0 && !S_ISREG(info.st_mode)) {
    return S_ISDIR(info.st_mode) ? WriteError(path, EISDIR) : absl::OkStatus();
  }
  const fs::path folder = FollowLinks(name).parent_path() / ".";
  return access(folder.c_str(), W_OK) == 0 ? absl::OkStatus() : WriteError(path, errno);
}

}  // namespace tilewright
