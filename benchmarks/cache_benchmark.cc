// Times Compiler::Compile() on a module's text: with no cache, and with each kind of hit.
//
//   bazel run //benchmarks:cache_benchmark -- $PWD/bert_large.hlo
//
// Each figure is the median of several new processes. Exits with 1 if a hit on the same text is not
// 10 times as fast as the compilation, or if any program's simulated cycles differ.

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "jit/compiler.h"
#include "jit/stopwatch.h"
#include "xla/file.h"
#include "xla/status.h"

namespace tilewright {
namespace {

constexpr int kRepeats = 15;
constexpr double kTarget = 10;

struct Case {
  const char* name;
  Program::Origin origin;
  bool has_cache = true;
  bool is_edited = false;  // The text differs from what was cached, and so must be read.
};

constexpr Case kCases[] = {
    {"compile, with no cache", Program::Origin::kCompiled, false},
    {"miss, written to disk", Program::Origin::kCompiled},
    {"hit in memory", Program::Origin::kMemoryCache},
    {"hit on disk, new process", Program::Origin::kDiskCache},
    {"hit in memory, edited text", Program::Origin::kMemoryCache, true, true},
    {"hit on disk, edited text", Program::Origin::kDiskCache, true, true},
};

struct Sample {
  double seconds = 0;
  double cycles = 0;
};

absl::StatusOr<Sample> Measure(const Case& kind, const std::string& text,
                               const std::string& folder) {
  ASSIGN_OR_RETURN(Compiler compiler, Compiler::Create("tensix", {}));
  if (kind.has_cache) {
    if (kind.origin == Program::Origin::kCompiled) std::filesystem::remove_all(folder);
    ASSIGN_OR_RETURN(const Cache cache, Cache::Open({.folder = folder}));
    compiler = compiler.WithCache(cache);
  }
  if (kind.origin == Program::Origin::kMemoryCache)
    RETURN_IF_ERROR(compiler.Compile(text, "first.hlo").status());
  const std::string asked = kind.is_edited ? absl::StrCat("// ", getpid(), "\n", text) : text;
  const Stopwatch stopwatch;
  ASSIGN_OR_RETURN(const Program program, compiler.Compile(asked, "module.hlo"));
  const double seconds = stopwatch.seconds();
  if (program.origin() != kind.origin)
    return absl::InternalError(absl::StrCat(kind.name, ": its origin is ", Name(program.origin())));
  Report report;
  RETURN_IF_ERROR(program.Run({}, {.timing_only = true}, report).status());
  return Sample{seconds, report.cycles()};
}

// The parent never compiles, so each child starts cold.
absl::StatusOr<Sample> MeasureInChild(const Case& kind, const std::string& text,
                                      const std::string& folder) {
  int ends[2];
  if (pipe(ends) != 0) return absl::InternalError("cannot make a pipe");
  const pid_t child = fork();
  if (child == 0) {
    const absl::StatusOr<Sample> sample = Measure(kind, text, folder);
    if (!sample.ok()) absl::FPrintF(stderr, "%s\n", sample.status().message());
    _exit(sample.ok() && write(ends[1], &*sample, sizeof(Sample)) > 0 ? 0 : 1);
  }
  close(ends[1]);
  Sample sample;
  const bool has_answered = read(ends[0], &sample, sizeof sample) == sizeof sample;
  close(ends[0]);
  waitpid(child, nullptr, 0);
  if (has_answered) return sample;
  return absl::InternalError(absl::StrCat(kind.name, ": it failed"));
}

absl::Status Benchmark(const char* path, const std::string& folder) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  std::vector<std::vector<Sample>> samples(std::size(kCases));
  for (int round = 0; round < kRepeats; ++round) {
    for (size_t i = 0; i < samples.size(); ++i) {
      ASSIGN_OR_RETURN(samples[i].emplace_back(), MeasureInChild(kCases[i], text, folder));
      if (samples[i].back().cycles != samples[0][0].cycles)
        return absl::InternalError(absl::StrCat(kCases[i].name, ": its cycles differ"));
    }
  }
  absl::Status verdict;
  for (size_t i = 0; i < samples.size(); ++i) {
    std::ranges::sort(samples[i], {}, &Sample::seconds);
    const double seconds = samples[i][kRepeats / 2].seconds;
    const double speedup = samples[0][kRepeats / 2].seconds / seconds;
    absl::PrintF("%-28s %8.1f ms %7.1fx\n", kCases[i].name, seconds * 1e3, speedup);
    if (kCases[i].origin != Program::Origin::kCompiled && !kCases[i].is_edited && speedup < kTarget)
      verdict.Update(absl::InternalError(absl::StrCat(kCases[i].name, ": it misses the target")));
  }
  return verdict;
}

}  // namespace
}  // namespace tilewright

int main(int argc, char** argv) {
  std::error_code error;
  std::string folder = std::filesystem::temp_directory_path(error) / "tilewright-XXXXXX";
  if (argc != 2 || mkdtemp(folder.data()) == nullptr) {
    absl::FPrintF(stderr, "usage: cache_benchmark FILE, with a writable TMPDIR\n");
    return 2;
  }
  const absl::Status status = tilewright::Benchmark(argv[1], folder);
  std::filesystem::remove_all(folder, error);
  if (!status.ok()) absl::FPrintF(stderr, "%s\n", status.message());
  return status.ok() ? 0 : 1;
}
