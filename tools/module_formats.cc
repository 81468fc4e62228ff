#include "tools/module_formats.h"

#include <algorithm>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/proto/writer.h"
#include "hlo/text/dot_graph.h"
#include "hlo/text/printer.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using Written = absl::StatusOr<std::string>;

constexpr OutputFormat kOutputFormats[] = {
    {"hlo", [](const Module& m) -> Written { return Print(m); }},
    {"short", [](const Module& m) -> Written { return Print(m, {.long_form = false}); }},
    {"dot", [](const Module& m) -> Written { return PrintDotGraph(m); }},
    {"pb", [](const Module& m) { return WriteHloProto(m, ProtoEncoding::kBinary); }, true},
    {"pbtxt", [](const Module& m) { return WriteHloProto(m, ProtoEncoding::kText); }},
    {"module-pb", [](const Module& m) { return WriteHloModuleProto(m, ProtoEncoding::kBinary); },
     true},
    {"module-pbtxt", [](const Module& m) { return WriteHloModuleProto(m, ProtoEncoding::kText); }},
};

}  // namespace

absl::Status CheckChoice(absl::string_view flag, absl::string_view value,
                         absl::Span<const std::string> choices) {
  if (std::ranges::find(choices, value) != choices.end()) return absl::OkStatus();
  return Error(absl::StatusCode::kInvalidArgument, flag, absl::StrCat("bad value '", value, "'"),
               absl::StrCat("choose one of ", absl::StrJoin(choices, ", ")));
}

absl::StatusOr<ModuleFormat> InputFormatNamed(absl::string_view flag, absl::string_view name) {
  if (name.empty()) return ModuleFormat::kAuto;
  RETURN_IF_ERROR(CheckChoice(flag, name, {"hlo", "txt", "pb", "pbtxt", "stablehlo"}));
  if (name == "stablehlo") return ModuleFormat::kStableHlo;
  if (name == "pb") return ModuleFormat::kBinaryProto;
  return name == "pbtxt" ? ModuleFormat::kTextProto : ModuleFormat::kText;
}

absl::StatusOr<const OutputFormat*> ChooseOutputFormat(absl::string_view name,
                                                       absl::string_view path) {
  std::vector<std::string> names;
  for (const OutputFormat& format : kOutputFormats) {
    if (name.empty() ? absl::EndsWith(path, absl::StrCat(".", format.name)) : name == format.name) {
      return &format;
    }
    names.emplace_back(format.name);
  }
  if (name.empty()) return &kOutputFormats[0];
  return CheckChoice("--output_format", name, names);
}

}  // namespace tilewright
