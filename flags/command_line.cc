#include "flags/command_line.h"

#include <algorithm>
#include <csignal>
#include <exception>
#include <iostream>
#include <new>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "flags/option_table.h"
#include "flags/version.h"
#include "flags/xla_flags.h"
#include "gflags/gflags.h"
#include "xla/decoding.h"
#include "xla/file.h"
#include "xla/printable.h"
#include "xla/status.h"
#include "xla/suggest.h"

DEFINE_string(debug_options_file, "",
              "A dump's debug_options file. XLA_FLAGS and the command line win over it.");
DEFINE_string(options_file, "",
              "A file of options, written as in XLA_FLAGS, such as hlo-tune makes. It wins over "
              "XLA_FLAGS, and the command line wins over it.");

namespace tilewright {
namespace {

using FlagInfo = gflags::CommandLineFlagInfo;

// Those that the program defines, without the ones that gflags brings along.
std::vector<FlagInfo> ToolFlags() {
  const std::string library_file = gflags::GetCommandLineFlagInfoOrDie("flagfile").filename;
  const std::string library_prefix = library_file.substr(0, library_file.rfind('.'));
  std::vector<FlagInfo> flags;
  gflags::GetAllFlags(&flags);
  std::erase_if(
      flags, [&](const FlagInfo& flag) { return absl::StartsWith(flag.filename, library_prefix); });
  std::ranges::sort(flags, {}, &FlagInfo::name);
  return flags;
}

absl::Status Refuse(absl::string_view flag, absl::string_view cause, absl::string_view remedy) {
  return Error(absl::StatusCode::kInvalidArgument, flag, cause, remedy);
}

absl::Status UnknownFlag(absl::string_view flag, absl::string_view name,
                         absl::Span<const FlagInfo> flags) {
  std::vector<std::string> names = {"help", "version"};
  for (const FlagInfo& known : flags) names.push_back(known.name);
  for (std::string& option : OptionNames()) names.push_back(std::move(option));
  const std::optional<std::string> nearest = NearestName(name, names);
  return Refuse(
      flag, "unknown flag",
      nearest ? absl::StrCat("did you mean --", *nearest, "?") : "--help lists the flags");
}

// Sets the flag at the front of `words`, and takes it off, with its value if that is the next word.
absl::Status TakeToolFlag(absl::Span<const std::string>& words, absl::Span<const FlagInfo> flags) {
  const std::vector<std::string> parts = absl::StrSplit(words.front(), absl::MaxSplits('=', 1));
  words.remove_prefix(1);
  const std::string& spelling = parts[0];
  const std::string name = absl::StrReplaceAll(
      absl::string_view(spelling).substr(absl::StartsWith(spelling, "--") ? 2 : 1), {{"-", "_"}});
  const auto* flag = std::ranges::find(flags, name, &FlagInfo::name);
  if (flag == flags.end()) return UnknownFlag(spelling, name, flags);

  const bool is_switch = flag->type == "bool";
  std::string value = parts.size() > 1 ? parts[1] : "true";
  if (parts.size() == 1 && !is_switch) {
    if (words.empty() || absl::StartsWith(words.front(), "--")) {
      return Refuse(spelling, "needs a value", absl::StrCat("write ", spelling, "=VALUE"));
    }
    value = words.front();
    words.remove_prefix(1);
  }
  if (gflags::SetCommandLineOption(name.c_str(), value.c_str()).empty()) {
    return Refuse(spelling, absl::StrCat("bad value '", value, "'"),
                  is_switch ? "give true or false" : absl::StrCat("give a valid ", flag->type));
  }
  return absl::OkStatus();
}

absl::Status ReadOptions(absl::Span<const std::string> flags, CommandLine& line) {
  if (!FLAGS_debug_options_file.empty()) {
    ASSIGN_OR_RETURN(const std::string text, ReadFile(FLAGS_debug_options_file));
    const absl::Status status = ApplyDebugOptions(text, line.options, line.warnings);
    if (!status.ok()) return WithPlace(status, FLAGS_debug_options_file);
  }
  RETURN_IF_ERROR(ApplyEnvironment(line.options, line.warnings));
  if (!FLAGS_options_file.empty()) {
    ASSIGN_OR_RETURN(const std::string text, ReadFile(FLAGS_options_file));
    RETURN_IF_ERROR(
        WithPlace(ApplyFlags(DecodeText(text), line.options, line.warnings), FLAGS_options_file));
  }
  for (const std::string& flag : flags) {
    RETURN_IF_ERROR(ApplyFlag(flag, line.options, line.warnings));
  }
  return absl::OkStatus();
}

void AppendHelpEntry(absl::string_view name, absl::string_view value_name, absl::string_view help,
                     absl::string_view default_value, std::string& out) {
  constexpr size_t kWidth = 92;
  absl::StrAppend(&out, "  --", name, value_name.empty() ? "" : "=", value_name, "\n");
  std::string text(help);
  if (!default_value.empty() && default_value != "false") {
    absl::StrAppend(&text, " Default: ", default_value, ".");
  }
  std::string line;
  for (absl::string_view word : absl::StrSplit(text, ' ', absl::SkipEmpty())) {
    if (line.size() + word.size() > kWidth) {
      absl::StrAppend(&out, "     ", std::exchange(line, ""), "\n");
    }
    absl::StrAppend(&line, " ", word);
  }
  absl::StrAppend(&out, "     ", line, "\n");
}

std::string Help(const Tool& tool) {
  std::string help = absl::StrCat("Usage: ", tool.name, " [flags] ", tool.arguments, "\n\n",
                                  tool.summary, "\n\nFlags (- and _ are alike in their names):\n");
  for (const FlagInfo& flag : ToolFlags()) {
    AppendHelpEntry(flag.name, flag.type == "bool" ? "" : "VALUE", flag.description,
                    flag.default_value, help);
  }
  absl::StrAppend(&help, "\nOptions, which XLA_FLAGS may hold too:\n");
  for (const OptionInfo& option : OptionTable()) {
    AppendHelpEntry(option.name, option.value_name, option.help, option.print(Options()), help);
  }
  absl::StrAppend(&help, "\nExit status: 0 done, 1 results differ, 2 input refused, 3 our bug.\n");
  return help;
}

absl::StatusOr<ExitStatus> Dispatch(
    const Tool& tool, absl::Span<const std::string> words,
    absl::FunctionRef<absl::StatusOr<ExitStatus>(const CommandLine&)> body) {
  ASSIGN_OR_RETURN(const CommandLine line, ParseCommandLine(words));
  for (const std::string& warning : line.warnings) std::cerr << "warning: " << warning << '\n';
  if (line.request == CommandLine::Request::kRun) return body(line);
  RETURN_IF_ERROR(
      WriteFileAtomically("-", line.request == CommandLine::Request::kHelp
                                   ? Help(tool)
                                   : absl::StrCat(tool.name, " (Tilewright) ", kVersion, "\n")));
  return ExitStatus::kDone;
}

}  // namespace

absl::StatusOr<CommandLine> ParseCommandLine(absl::Span<const std::string> words) {
  const std::vector<FlagInfo> tool_flags = ToolFlags();
  CommandLine line;
  std::vector<std::string> option_flags;
  while (!words.empty()) {
    const std::string& word = words.front();
    if (word == "--") {
      line.arguments.insert(line.arguments.end(), words.begin() + 1, words.end());
      break;
    }
    if (word == "--help" || word == "-h" || word == "--version") {
      line.request =
          word == "--version" ? CommandLine::Request::kVersion : CommandLine::Request::kHelp;
      return line;
    }
    const bool is_flag = word.size() > 1 && word.front() == '-';
    if (is_flag && !absl::StartsWith(word, "--xla_") && !absl::StartsWith(word, "-xla_")) {
      RETURN_IF_ERROR(TakeToolFlag(words, tool_flags));
      continue;
    }
    (is_flag ? option_flags : line.arguments).push_back(word);
    words.remove_prefix(1);
  }
  RETURN_IF_ERROR(ReadOptions(option_flags, line));
  return line;
}

bool FlagWasGiven(const char* name) {
  FlagInfo flag;
  return gflags::GetCommandLineFlagInfo(name, &flag) && !flag.is_default;
}

int RunTool(const Tool& tool, int argc, char** argv,
            absl::FunctionRef<absl::StatusOr<ExitStatus>(const CommandLine&)> body) {
  // With these ignored, a write fails with an error that can be reported.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  absl::StatusOr<ExitStatus> outcome;
  try {
    outcome = Dispatch(tool, std::vector<std::string>(argv + std::min(argc, 1), argv + argc), body);
  } catch (const std::bad_alloc&) {
    outcome = Error(absl::StatusCode::kResourceExhausted, tool.name, "the host is out of memory",
                    "use a smaller module, or a host with more memory");
  } catch (const std::exception& exception) {
    outcome = absl::InternalError(absl::StrCat(tool.name, ": ", exception.what()));
  }
  if (outcome.ok()) return static_cast<int>(*outcome);
  std::cerr << Printable(outcome.status().message(), Newlines::kKept) << '\n';
  if (absl::IsDataLoss(outcome.status())) return static_cast<int>(ExitStatus::kResultsDiffer);
  if (!absl::IsInternal(outcome.status())) return static_cast<int>(ExitStatus::kRefused);
  std::cerr
      << "This is a bug in Tilewright. Please report it, with the input and the flags.\n"
         "`hlo-reduce FILE`, with the same --inputs and --xla_* flags, shrinks it to a test.\n";
  return static_cast<int>(ExitStatus::kOurBug);
}

}  // namespace tilewright
