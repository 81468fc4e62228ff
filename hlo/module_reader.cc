#include "hlo/module_reader.h"

#include <string>
#include <utility>

#include "hlo/text/parser.h"
#include "hlo/text/source_text.h"
#include "hlo/verifier.h"
#include "xla/file.h"
#include "xla/status.h"

namespace tilewright {
namespace {

absl::StatusOr<LoadedModule> ReadText(absl::string_view text, absl::string_view file_name) {
  LoadedModule loaded;
  ASSIGN_OR_RETURN(loaded.module, ParseModule(text, file_name));
  const Instruction* culprit = nullptr;
  const absl::Status status = Verify(*loaded.module, culprit);
  if (status.ok()) return loaded;
  if (culprit == nullptr) return status;
  std::string storage;
  return WithExcerpt(status, CleanText(text, storage), culprit->position());
}

}  // namespace

absl::StatusOr<LoadedModule> ReadModule(absl::string_view bytes, absl::string_view file_name,
                                        ModuleFormat format) {
  std::string unpacked;
  if (IsGzip(bytes)) {
    ASSIGN_OR_RETURN(unpacked, Gunzip(bytes, file_name));
    bytes = unpacked;
  }
  if (format == ModuleFormat::kAuto || format == ModuleFormat::kText)
    return ReadText(bytes, file_name);
  return Error(absl::StatusCode::kUnimplemented, file_name, "protos are not read",
               "give the module as text");
}

}  // namespace tilewright
