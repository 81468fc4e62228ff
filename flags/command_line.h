#ifndef TILEWRIGHT_FLAGS_COMMAND_LINE_H_
#define TILEWRIGHT_FLAGS_COMMAND_LINE_H_

#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "flags/options.h"

// What the tools share. A tool defines its own flags with gflags' DEFINE_* macros, and then:
//
//   int main(int argc, char** argv) { return tilewright::RunTool(kTool, argc, argv, Main); }

namespace tilewright {

enum class ExitStatus : uint8_t { kDone = 0, kResultsDiffer = 1, kRefused = 2, kOurBug = 3 };

struct Tool {
  absl::string_view name;       // "hlo-opt"
  absl::string_view arguments;  // "FILE|-"
  absl::string_view summary;
};

struct CommandLine {
  enum class Request : uint8_t { kRun, kHelp, kVersion };

  Request request = Request::kRun;
  Options options;
  std::vector<std::string> arguments;  // The words that are not flags.
  std::vector<std::string> warnings;
};

// Sets the tool's own flags, in whose names `-` and `_` are alike. Options come from
// --debug_options_file, then XLA_FLAGS, then --options_file, then `words`, and the last wins.
absl::StatusOr<CommandLine> ParseCommandLine(absl::Span<const std::string> words);

// Whether the command line named this flag of the tool.
bool FlagWasGiven(const char* name);

// Parses the command line, answers --help and --version, and otherwise calls `body`. Prints
// warnings and errors, and returns the exit status: 3 for kInternal, 1 for kDataLoss, else 2.
// Neither a closed pipe nor a lack of memory ends in a signal.
int RunTool(const Tool& tool, int argc, char** argv,
            absl::FunctionRef<absl::StatusOr<ExitStatus>(const CommandLine&)> body);

}  // namespace tilewright

#endif  // TILEWRIGHT_FLAGS_COMMAND_LINE_H_
