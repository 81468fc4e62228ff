#include "flags/xla_flags.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <optional>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "flags/option_table.h"
#include "xla/decoding.h"
#include "xla/file.h"
#include "xla/status.h"
#include "xla/suggest.h"

namespace tilewright {
namespace {

// Some flags of real XLA are three edits from one of ours.
constexpr int kNearMissEdits = 2;
constexpr size_t kMostWarnings = 1000;
constexpr int64_t kMaxFlagFileBytes = 1 << 20;

absl::Status Refuse(absl::string_view name, absl::string_view cause, absl::string_view remedy) {
  return Error(absl::StatusCode::kInvalidArgument, absl::StrCat("--", name), cause, remedy);
}

void WarnOnce(std::string warning, std::vector<std::string>& warnings) {
  if (warnings.size() < kMostWarnings && std::ranges::find(warnings, warning) == warnings.end()) {
    warnings.push_back(std::move(warning));
  }
}

absl::Status HandleUnknown(absl::string_view name, std::vector<std::string>& warnings) {
  const std::vector<std::string> names = OptionNames();
  // Real XLA has no such prefix, so the nearest option is suggested however far it is.
  const int edits =
      absl::StartsWith(name, "xla_tensix_") ? std::numeric_limits<int>::max() - 1 : kNearMissEdits;
  if (const std::optional<std::string> nearest = NearestName(name, names, edits)) {
    return Refuse(name, "unknown flag", absl::StrCat("did you mean --", *nearest, "?"));
  }
  if (!absl::StartsWith(name, "xla_")) {
    return Refuse(name, "unknown flag", "only --xla_* options belong here; --help lists them");
  }
  WarnOnce(absl::StrCat("ignoring --", name, ", which is not an option of Tilewright"), warnings);
  return absl::OkStatus();
}

absl::Status SetOption(absl::string_view name, std::optional<absl::string_view> value,
                       Options& options, std::vector<std::string>& warnings) {
  const OptionInfo* option = FindOption(name);
  if (option == nullptr) return HandleUnknown(name, warnings);
  if (!value && !option->value_name.empty()) {
    return Refuse(name, "needs a value", absl::StrCat("write --", name, "=", option->value_name));
  }
  absl::Status parsed = option->parse(value.value_or("true"), options);
  if (parsed.ok()) return parsed;
  return Refuse(name, absl::StrCat("bad value '", *value, "'"),
                absl::StrCat("give ", parsed.message()));
}

// Takes a quoted value off the front of `rest`. An unclosed quote runs to the end.
std::string TakeQuoted(absl::string_view& rest) {
  const char quote = rest.front();
  std::string value;
  size_t at = 1;
  for (; at < rest.size() && rest[at] != quote; ++at) {
    if (quote == '"' && rest[at] == '\\' && at + 1 < rest.size()) ++at;
    value += rest[at];
  }
  rest.remove_prefix(std::min(at + 1, rest.size()));
  return value;
}

// Takes a word off the front of `rest`. A quote counts only right after the first `=`.
std::string TakeWord(absl::string_view& rest) {
  const absl::string_view word = rest.substr(0, rest.find_first_of(" \t\r\n"));
  const size_t equals = word.find('=');
  const bool quoted = equals != absl::string_view::npos && equals + 1 < word.size() &&
                      (word[equals + 1] == '"' || word[equals + 1] == '\'');
  if (!quoted) {
    rest.remove_prefix(word.size());
    return std::string(word);
  }
  rest.remove_prefix(equals + 1);
  return absl::StrCat(word.substr(0, equals + 1), TakeQuoted(rest));
}

absl::Status ApplyDebugOption(absl::string_view line, Options& options,
                              std::vector<std::string>& warnings) {
  const std::pair<absl::string_view, absl::string_view> field =
      absl::StrSplit(line, absl::MaxSplits(':', 1));
  absl::string_view text = absl::StripAsciiWhitespace(field.second);
  std::string value(text);
  if (absl::ConsumePrefix(&text, "\"") &&
      !(absl::ConsumeSuffix(&text, "\"") && absl::CUnescape(text, &value))) {
    return Refuse(field.first, "bad string", "write it in double quotes, with C's escapes");
  }
  return SetOption(absl::StripAsciiWhitespace(field.first), value, options, warnings);
}

}  // namespace

absl::Status ApplyFlag(absl::string_view flag, Options& options,
                       std::vector<std::string>& warnings) {
  if (!absl::StartsWith(flag, "--")) {
    return Error(absl::StatusCode::kInvalidArgument, flag, "unknown flag",
                 "an option starts with two dashes, as in --xla_dump_to=DIR");
  }
  flag.remove_prefix(2);
  const size_t equals = flag.find('=');
  if (equals == absl::string_view::npos) return SetOption(flag, std::nullopt, options, warnings);
  return SetOption(flag.substr(0, equals), flag.substr(equals + 1), options, warnings);
}

absl::Status ApplyFlags(absl::string_view flags, Options& options,
                        std::vector<std::string>& warnings) {
  while (!(flags = absl::StripLeadingAsciiWhitespace(flags)).empty()) {
    if (flags.front() != '-') {
      WarnOnce(absl::StrCat("ignoring '", TakeWord(flags),
                            "' and all flags after it, as XLA does: it does not start with --"),
               warnings);
      break;
    }
    RETURN_IF_ERROR(ApplyFlag(TakeWord(flags), options, warnings));
  }
  return absl::OkStatus();
}

absl::Status ApplyEnvironment(Options& options, std::vector<std::string>& warnings) {
  const char* variable = std::getenv("XLA_FLAGS");
  absl::StatusOr<std::string> flags = std::string(variable == nullptr ? "" : variable);
  const absl::string_view stripped = absl::StripAsciiWhitespace(*flags);
  if (!stripped.empty() && stripped.front() != '-') flags = ReadFile(variable, kMaxFlagFileBytes);
  if (!flags.ok()) {
    return WithPlace(flags.status(), "XLA_FLAGS does not start with --, so it names a file");
  }
  return WithPlace(ApplyFlags(DecodeText(*flags), options, warnings), "XLA_FLAGS");
}

absl::Status ApplyDebugOptions(absl::string_view text, Options& options,
                               std::vector<std::string>& warnings) {
  int depth = 0;  // None of our options is a message, so what one holds is real XLA's.
  for (absl::string_view line : absl::StrSplit(DecodeText(text), '\n')) {
    line = absl::StripAsciiWhitespace(line);
    if (line.empty() || line.front() == '#') continue;
    if (line.back() == '{') {
      if (depth++ > 0) continue;
      RETURN_IF_ERROR(HandleUnknown(line.substr(0, line.find_first_of(" :{")), warnings));
    } else if (depth > 0) {
      depth -= line == "}" ? 1 : 0;
    } else {
      RETURN_IF_ERROR(ApplyDebugOption(line, options, warnings));
    }
  }
  return absl::OkStatus();
}

std::string PrintDebugOptions(const Options& options) {
  std::string text;
  for (const OptionInfo* option : ChangedOptions(options)) {
    const std::string value = option->print(options);
    const bool bare = option->value_name.empty() || option->value_name == "N";
    absl::StrAppend(&text, option->name, ": ",
                    bare ? value : absl::StrCat("\"", absl::CEscape(value), "\""), "\n");
  }
  return text;
}

}  // namespace tilewright
