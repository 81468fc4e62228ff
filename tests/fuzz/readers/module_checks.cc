#include "tests/fuzz/readers/module_checks.h"

#include <algorithm>
#include <string>

#include "hlo/evaluator/checking/seeded_inputs.h"
#include "hlo/evaluator/evaluator.h"
#include "hlo/proto/writer.h"
#include "hlo/text/printer.h"
#include "passes/pipeline.h"
#include "tests/fuzz/readers/checks.h"

namespace tilewright::fuzzing {
namespace {

constexpr Limits kLimits = {.unpacked_bytes = 1 << 20, .host_bytes = 1 << 20, .steps = 1000};
constexpr int64_t kSmall = 4096;

bool IsSmall(const Shape& shape) {
  int64_t extent = 1;
  for (const int64_t size : shape.dims()) extent *= std::max<int64_t>(size, 1);
  return extent <= kSmall && std::ranges::all_of(shape.elements(), IsSmall);
}

// A window can be vast over a small array.
bool IsQuick(const Instruction* instruction) {
  const auto* window = instruction->attributes_if<Window>();
  return IsSmall(instruction->shape()) &&
         (window == nullptr || std::ranges::all_of(window->dims, [](const WindowDimension& d) {
            return d.size <= kSmall;
          }));
}

void RoundTrip(const Module& module) {
  const std::string text = Print(module);
  const absl::StatusOr<LoadedModule> again = ReadModule(text, "printed", ModuleFormat::kText);
  RequireOk(again.status());
  Require(Print(*again->module) == text, "it prints differently the second time");
  const absl::StatusOr<std::string> proto = WriteHloModuleProto(module, ProtoEncoding::kBinary);
  if (IsRefusal(proto.status())) return;
  RequireOk(ReadModule(*proto, "written", ModuleFormat::kBinaryProto).status());
}

void Run(Module& module) {
  for (const Computation* computation : module.PostOrder()) {
    if (!std::ranges::all_of(computation->PostOrder(), IsQuick)) return;
  }
  const auto arguments = MakeSeededInputs(module, {.threads = 1, .limits = kLimits});
  if (IsRefusal(arguments.status())) return;
  IsRefusal(Evaluate(module.entry(), *arguments, {.threads = 1, .limits = kLimits}).status());
  IsRefusal(Optimize(module, nullptr, Options()));
}

}  // namespace

bool ReadAndUse(absl::string_view bytes, ModuleFormat format) {
  const absl::StatusOr<LoadedModule> loaded = ReadModule(bytes, "input", format, kLimits);
  if (IsRefusal(loaded.status())) return false;
  RoundTrip(*loaded->module);
  Run(*loaded->module);
  return true;
}

}  // namespace tilewright::fuzzing
