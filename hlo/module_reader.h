#ifndef TILEWRIGHT_HLO_MODULE_READER_H_
#define TILEWRIGHT_HLO_MODULE_READER_H_

#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hlo/module.h"
#include "xla/literal.h"

namespace tilewright {

enum class ModuleFormat { kAuto, kText, kBinaryProto, kTextProto };

struct LoadedModule {
  std::unique_ptr<Module> module;
  std::vector<Literal> arguments;  // Those of a snapshot, one for each parameter; else none.
};

// Reads and verifies a module as users save it: HLO text, or an HloModuleProto, an HloProto or a
// snapshot, in binary or text; any of them may be gzipped. `file_name` only names places in errors.
absl::StatusOr<LoadedModule> ReadModule(absl::string_view bytes, absl::string_view file_name,
                                        ModuleFormat format = ModuleFormat::kAuto);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_MODULE_READER_H_
