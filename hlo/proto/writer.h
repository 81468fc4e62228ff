#ifndef TILEWRIGHT_HLO_PROTO_WRITER_H_
#define TILEWRIGHT_HLO_PROTO_WRITER_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "hlo/module.h"
#include "xla/literal.h"

namespace tilewright {

enum class ProtoEncoding { kBinary, kText };

// Each writes a verified module as the message of XLA's that it names. They refuse a module with an
// elided constant, which a proto cannot hold, and one beyond a proto's 2 GiB.
absl::StatusOr<std::string> WriteHloModuleProto(const Module& module, ProtoEncoding encoding);
absl::StatusOr<std::string> WriteHloProto(const Module& module, ProtoEncoding encoding);
absl::StatusOr<std::string> WriteHloSnapshot(const Module& module,
                                             absl::Span<const Literal> arguments,
                                             const Literal& result, ProtoEncoding encoding);

struct Sharding;
// As XLA's OpSharding, in binary.
std::string WriteOpSharding(const Sharding& sharding);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_PROTO_WRITER_H_
