#ifndef TILEWRIGHT_HLO_MODULE_READER_H_
#define TILEWRIGHT_HLO_MODULE_READER_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hlo/loaded_module.h"
#include "xla/limits.h"

namespace tilewright {

enum class ModuleFormat { kAuto, kText, kBinaryProto, kTextProto, kStableHlo };

// Reads and verifies a module as users save it: HLO text; an HloModuleProto, an HloProto or a
// snapshot, in binary or text; or StableHLO, as text, as bytecode or in a serialized `jax.export`.
// Any of them may be gzipped. `file_name` only names places in errors.
absl::StatusOr<LoadedModule> ReadModule(absl::string_view bytes, absl::string_view file_name,
                                        ModuleFormat format = ModuleFormat::kAuto,
                                        const Limits& limits = {});

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_MODULE_READER_H_
