#include <string>

#include "google/protobuf/stubs/logging.h"
#include "hlo/proto/hlo.pb.h"
#include "hlo/proto/writer.h"
#include "tests/fuzz/readers/checks.h"
#include "tests/fuzz/readers/field_mutator.h"
#include "tests/fuzz/readers/module_checks.h"

namespace tilewright::fuzzing {
namespace {

// HLO text stands for its proto, so that any module is a seed.
std::string AsProto(absl::string_view bytes) {
  const absl::StatusOr<LoadedModule> loaded = ReadModule(bytes, "seed", ModuleFormat::kText);
  if (!loaded.ok()) return std::string(bytes);
  return WriteHloModuleProto(*loaded->module, ProtoEncoding::kBinary).value_or("");
}

}  // namespace

bool Fuzz(absl::string_view bytes) {
  const google::protobuf::LogSilencer quiet;
  return ReadAndUse(AsProto(bytes), ModuleFormat::kBinaryProto) ||
         ReadAndUse(bytes, ModuleFormat::kTextProto);
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  HloModuleProto module;
  return MutateBinaryProto(module, AsProto, data, size, most, seed);
}

}  // namespace tilewright::fuzzing
