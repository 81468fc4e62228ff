#include "hlo/module_reader.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "hlo/mlir/reader.h"
#include "hlo/proto/reader.h"
#include "hlo/shape_inference.h"
#include "hlo/text/parser.h"
#include "hlo/text/source_text.h"
#include "hlo/verifier.h"
#include "xla/file.h"
#include "xla/status.h"

namespace tilewright {
namespace {

// A text proto opens with `field:`, or with `field {` and then another field, where HLO text would
// have an instruction's `name =`.
bool OpensLikeTextProto(absl::string_view text) {
  while (true) {
    text = absl::StripLeadingAsciiWhitespace(text);
    if (absl::StartsWith(text, "#")) {
      text.remove_prefix(std::min(text.find('\n'), text.size()));
      continue;
    }
    const size_t length =
        std::min(text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"), text.size());
    text = absl::StripLeadingAsciiWhitespace(text.substr(length));
    if (length == 0 || !absl::ConsumePrefix(&text, "{"))
      return length > 0 && absl::StartsWith(text, ":");
  }
}

ModuleFormat FormatOf(absl::string_view bytes) {
  constexpr size_t kTellingBytes = 4096;
  std::string storage;
  const absl::string_view head = CleanText(bytes.substr(0, kTellingBytes), storage);
  if (absl::StartsWith(absl::StripLeadingAsciiWhitespace(head), "HloModule "))
    return ModuleFormat::kText;
  if (FindBytecode(bytes) || IsMlirText(head)) return ModuleFormat::kStableHlo;
  if (std::any_of(head.begin(), head.end(),
                  [](char c) { return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c); })) {
    return ModuleFormat::kBinaryProto;
  }
  return OpensLikeTextProto(head) ? ModuleFormat::kTextProto : ModuleFormat::kText;
}

// An error quotes `text`, if there is one.
absl::StatusOr<LoadedModule> Verified(absl::StatusOr<std::unique_ptr<Module>> module,
                                      absl::string_view text, const Limits& limits) {
  RETURN_IF_ERROR(module.status());
  const Instruction* culprit = nullptr;
  absl::Status status = Verify(**module, limits, culprit);
  if (status.ok()) return LoadedModule{*std::move(module), {}};
  return culprit == nullptr ? status : WithExcerpt(status, text, culprit->position());
}

absl::StatusOr<LoadedModule> ReadTextOrBytecode(absl::string_view bytes,
                                                absl::string_view file_name, ModuleFormat format,
                                                const Limits& limits) {
  if (const std::optional<absl::string_view> bytecode = FindBytecode(bytes))
    return Verified(ReadStableHloBytecode(*bytecode, file_name, limits), "", limits);
  std::string storage;
  const absl::string_view text = CleanText(bytes, storage);
  const bool is_mlir = format == ModuleFormat::kStableHlo || IsMlirText(text);
  return Verified((is_mlir ? ParseStableHlo : ParseCleanText)(text, file_name, limits), text,
                  limits);
}

absl::Status CheckArguments(const LoadedModule& snapshot) {
  constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;
  constexpr absl::string_view kRemedy = "take the snapshot again";
  const std::vector<Instruction*>& parameters = snapshot.module->entry().parameters();
  if (snapshot.arguments.empty()) return absl::OkStatus();
  if (snapshot.arguments.size() != parameters.size()) {
    return Error(kInvalid, snapshot.module->file_name(),
                 absl::StrCat("the snapshot has ", snapshot.arguments.size(), " arguments for ",
                              parameters.size(), " parameters"),
                 kRemedy);
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Shape& given = snapshot.arguments[i].shape();
    // Whether an argument suits a dynamic parameter is seen when it is run.
    if (SameBounds(given, parameters[i]->shape()) || !parameters[i]->shape().is_static()) continue;
    return parameters[i]->Error(kInvalid,
                                absl::StrCat("it is ", parameters[i]->shape().ToString(),
                                             ", but the snapshot's argument is ", given.ToString()),
                                kRemedy);
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<LoadedModule> ReadModule(absl::string_view bytes, absl::string_view file_name,
                                        ModuleFormat format, const Limits& limits) {
  RETURN_IF_ERROR(CheckFileBytes(bytes, file_name, limits));
  std::string storage;
  if (IsGzip(bytes)) {
    ASSIGN_OR_RETURN(storage, Gunzip(bytes, file_name, limits));
    bytes = storage;
  }
  if (format == ModuleFormat::kAuto) format = FormatOf(bytes);
  if (format == ModuleFormat::kText || format == ModuleFormat::kStableHlo)
    return ReadTextOrBytecode(bytes, file_name, format, limits);

  std::string cleaned;
  ASSIGN_OR_RETURN(LoadedModule loaded,
                   format == ModuleFormat::kTextProto
                       ? ReadProto(CleanText(bytes, cleaned), file_name, ProtoEncoding::kText)
                       : ReadProto(bytes, file_name, ProtoEncoding::kBinary));
  const Instruction* culprit = nullptr;
  RETURN_IF_ERROR(Verify(*loaded.module, limits, culprit));
  RETURN_IF_ERROR(CheckArguments(loaded));
  return loaded;
}

}  // namespace tilewright
