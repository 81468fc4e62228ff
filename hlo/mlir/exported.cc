#include "hlo/mlir/exported.h"

#include <flatbuffers/flatbuffers.h>

#include <cstdint>

#include "absl/strings/match.h"
#include "hlo/mlir/bytecode/tables.h"

namespace tilewright::mlir {

// An export is a FlatBuffers table. It has no mark of its own, so the bytecode serves as one.
std::optional<absl::string_view> BytecodeOfExport(absl::string_view bytes) {
  constexpr flatbuffers::voffset_t kModuleField = 13;
  if (bytes.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) return std::nullopt;
  const auto* start = reinterpret_cast<const uint8_t*>(bytes.data());
  flatbuffers::Verifier verifier(start, bytes.size());
  if (verifier.VerifyOffset(0) == 0) return std::nullopt;
  const auto* table = flatbuffers::GetRoot<flatbuffers::Table>(start);
  const flatbuffers::voffset_t field = flatbuffers::FieldIndexToOffset(kModuleField);
  if (!table->VerifyTableStart(verifier) || !table->VerifyOffsetRequired(verifier, field))
    return std::nullopt;
  const auto* module = table->GetPointer<const flatbuffers::Vector<char>*>(field);
  if (!verifier.VerifyVector(module)) return std::nullopt;
  const absl::string_view bytecode(module->data(), module->size());
  return absl::StartsWith(bytecode, kBytecodeMagic) ? std::optional(bytecode) : std::nullopt;
}

}  // namespace tilewright::mlir
