#ifndef TILEWRIGHT_HLO_PROTO_READER_H_
#define TILEWRIGHT_HLO_PROTO_READER_H_

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "hlo/loaded_module.h"
#include "hlo/proto/writer.h"

namespace tilewright {

// Reads an HloModuleProto, an HloProto or either kind of snapshot, without verifying the module.
// `file_name` only names places in errors.
absl::StatusOr<LoadedModule> ReadProto(absl::string_view bytes, absl::string_view file_name,
                                       ProtoEncoding encoding);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_PROTO_READER_H_
