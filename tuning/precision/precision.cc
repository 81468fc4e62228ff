#include "tuning/precision/precision.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "flags/option_table.h"
#include "xla/status.h"

namespace tilewright::tuning {
namespace {

struct PrecisionOption {
  absl::string_view name;
  absl::string_view noun;  // What follows its value in a description.
};

constexpr PrecisionOption kPrecisionOptions[] = {{"xla_tensix_f32_matmul", ""},
                                                 {"xla_tensix_math_fidelity", ""},
                                                 {"xla_tensix_weight_format", " weights"},
                                                 {"xla_tensix_activation_format", " activations"},
                                                 {"xla_tensix_kv_cache_format", " KV cache"}};

// Empty if it is the default.
std::string ValueOf(const PrecisionOption& option, const Options& options) {
  const auto print = FindOption(option.name)->print;
  return print(options) == print(Options()) ? "" : print(options);
}

std::string Quoted(const std::string& value) {
  if (value.find_first_of(" \t\r\n'\"\\^") == std::string::npos) return value;
  if (!absl::StrContains(value, '\'')) return absl::StrCat("'", value, "'");
  return absl::StrCat("\"", absl::StrReplaceAll(value, {{"\\", "\\\\"}, {"\"", "\\\""}}), "\"");
}

}  // namespace

std::string Describe(const Precision& precision) {
  const Options options = WithPrecision({}, precision);
  std::vector<std::string> parts;
  for (const PrecisionOption& option : kPrecisionOptions) {
    const std::string value = ValueOf(option, options);
    if (!value.empty()) parts.push_back(absl::StrCat(value, option.noun));
  }
  return parts.empty() ? "default" : absl::StrJoin(parts, ", ");
}

Options WithPrecision(Options options, const Precision& precision) {
  options.tensix_math_fidelity = {precision.fidelity};
  options.tensix_f32_matmul = {precision.f32_matmul};
  options.tensix_weight_format = {precision.weights};
  options.tensix_activation_format = {precision.activations};
  options.tensix_kv_cache_format = {precision.kv_cache};
  return options;
}

absl::Status CheckPrecisionIsOpen(const Options& options) {
  for (const PrecisionOption& option : kPrecisionOptions) {
    if (ValueOf(option, options).empty()) continue;
    return Error(absl::StatusCode::kInvalidArgument, absl::StrCat("--", option.name),
                 "the search chooses this option itself",
                 "leave it out, on the command line and in XLA_FLAGS");
  }
  return absl::OkStatus();
}

std::string PrintOptionsFile(const Options& options) {
  std::string text;
  for (const OptionInfo* option : ChangedOptions(options)) {
    if (option->group == OptionInfo::Group::kDevice || option->group == OptionInfo::Group::kPasses)
      absl::StrAppend(&text, "--", option->name, "=", Quoted(option->print(options)), "\n");
  }
  return text;
}

}  // namespace tilewright::tuning
