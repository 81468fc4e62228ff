#include "hlo/mlir/reader.h"

#include "absl/strings/match.h"
#include "hlo/mlir/bytecode/op_reader.h"
#include "hlo/mlir/bytecode/tables.h"
#include "hlo/mlir/exported.h"
#include "hlo/mlir/text/op_parser.h"
#include "hlo/mlir/to_hlo/entry.h"
#include "xla/status.h"

namespace tilewright {

bool IsMlirText(absl::string_view text) {
  Scanner in(text);
  // A text proto's comment may also begin with a #, and an HLO computation be named `module`.
  if (in.Consume('#')) return in.FollowsDirectly() && !in.Word().empty() && in.Peek() == '=';
  if (in.Consume("\"builtin.module\"") || in.Consume("\"func.func\"")) return true;
  const absl::string_view word = in.Word();
  if (word == "func.func" || word == "builtin.module" || word == "sdy.mesh") return true;
  if (word != "module") return false;
  if (!in.Consume('{')) return in.Peek() == '@' || in.PeekWord() == "attributes";
  return in.Peek() == '"' || in.PeekWord() == "func.func" || in.PeekWord() == "sdy.mesh";
}

absl::StatusOr<std::unique_ptr<Module>> ParseStableHlo(absl::string_view text,
                                                       absl::string_view file_name,
                                                       const Limits& limits) {
  mlir::Program program;
  RETURN_IF_ERROR(mlir::ParseText(text, file_name, limits, program));
  return mlir::ToHlo(program, file_name, text, limits);
}

std::optional<absl::string_view> FindBytecode(absl::string_view bytes) {
  return absl::StartsWith(bytes, mlir::kBytecodeMagic) ? bytes : mlir::BytecodeOfExport(bytes);
}

absl::StatusOr<std::unique_ptr<Module>> ReadStableHloBytecode(absl::string_view bytecode,
                                                              absl::string_view file_name,
                                                              const Limits& limits) {
  mlir::Program program;
  RETURN_IF_ERROR(mlir::ReadBytecode(bytecode, file_name, limits, program));
  return mlir::ToHlo(program, file_name, "", limits);
}

}  // namespace tilewright
