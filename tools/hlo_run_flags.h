#ifndef TILEWRIGHT_TOOLS_HLO_RUN_FLAGS_H_
#define TILEWRIGHT_TOOLS_HLO_RUN_FLAGS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "backends/trace.h"
#include "flags/command_line.h"
#include "hlo/evaluator/checking/check.h"
#include "hlo/evaluator/checking/seeded_inputs.h"
#include "hlo/module_reader.h"
#include "jit/compiler.h"
#include "tuning/advice/resize.h"

namespace tilewright {

// What hlo-run's command line asks for. An empty path means no such file.
struct RunRequest {
  std::string module_path;
  ModuleFormat format = ModuleFormat::kAuto;
  std::vector<Resizing> resizings;
  std::string inputs_path;
  std::string outputs_path;
  std::string report_path;
  std::string html_path;
  std::string trace_path;
  Trace trace;

  std::string platform;
  Compiler::Passes passes = Compiler::Passes::kRun;
  RunOptions run;
  InputOptions inputs;
  int iterations = 1;
  bool print_literals = false;
  bool isolate_instructions = false;

  std::optional<double> advice_seconds;  // Set if there are to be experiments.
  std::vector<std::string> command;      // The words that repeat the run, without its files.

  // Why the results are not compared with the reference, if they are not.
  std::optional<std::string> unchecked_because;
  bool optimize_reference = false;
  Tolerance tolerance;
};

absl::StatusOr<RunRequest> ReadRunRequest(const CommandLine& line);

}  // namespace tilewright

#endif  // TILEWRIGHT_TOOLS_HLO_RUN_FLAGS_H_
