#include "tests/fuzz/readers/device_run.h"

#include <sys/mman.h>
#include <unistd.h>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "backends/report.h"
#include "jit/compiler.h"
#include "tests/fuzz/readers/checks.h"

namespace tilewright::fuzzing {
namespace {

constexpr absl::string_view kLayer = R"(
ENTRY e {
  x = bf16[70,40] parameter(0)
  w = bf16[40,33] parameter(1)
  y = dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  ROOT z = exponential(y)
})";

}  // namespace

bool TimeALayerWith(std::string Options::* option, absl::string_view bytes) {
  const int file = memfd_create("input", MFD_CLOEXEC);
  const absl::Cleanup closer = [file] { close(file); };
  Require(write(file, bytes.data(), bytes.size()) == std::ssize(bytes), "cannot hold the input");
  Options options;
  options.*option = absl::StrCat("/proc/self/fd/", file);
  const absl::StatusOr<Compiler> compiler = Compiler::Create("tensix", options);
  if (IsRefusal(compiler.status())) return false;
  const absl::StatusOr<Program> program = compiler->Compile(kLayer, "layer");
  if (IsRefusal(program.status())) return false;
  Report report;
  return !IsRefusal(program->Run({}, {.timing_only = true, .host_threads = 1}, report).status());
}

}  // namespace tilewright::fuzzing
