// Finds the fastest precision for each layer that keeps a module's results within a budget.

#include <atomic>
#include <cmath>
#include <csignal>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "backends/views/precision.h"
#include "flags/command_line.h"
#include "gflags/gflags.h"
#include "hlo/evaluator/checking/seeded_inputs.h"
#include "hlo/module_reader.h"
#include "jit/cancellation.h"
#include "passes/spmd/passes.h"
#include "tools/arguments.h"
#include "tools/progress_line.h"
#include "tuning/precision/search.h"
#include "xla/file.h"
#include "xla/npz.h"
#include "xla/status.h"

DEFINE_string(inputs, "",
              "Real arguments: .npz files as hlo-run takes them, between commas. The later half of "
              "the files is held out, or that of a single file's batch.");
DEFINE_string(correlation, "",
              "A budget: the least correlation with the reference, such as 0.999.");
DEFINE_string(relative_error, "", "A budget: the largest relative L2 error, such as 0.02.");
DEFINE_string(agreement, "",
              "A budget: the least share of rows whose argmax is the reference's, such as 0.98.");
DEFINE_string(results, "",
              "The numbers of the results that must meet the budget, between commas. If not given, "
              "all floats must.");
DEFINE_string(o, "", "Writes the options to this file, each time that better ones are found.");
DEFINE_string(report, "", "Writes the trials and the layers to this JSON file.");
DEFINE_string(html, "", "Writes them as a page that works offline.");
DEFINE_double(max_seconds, 0,
              "Ends the search after so long, with its best result. 0 is no limit.");
DEFINE_int64(interpreter_runs, 0,
             "About how many runs of the interpreter may measure the layers. With fewer than five "
             "for each layer, neighbours may be measured together. 0 suits the module's size.");
DEFINE_int32(host_threads, 0, "The most threads to use; 0 is one for each core.");

namespace tilewright {
namespace {

using tuning::Budget;
using tuning::InputSet;
using tuning::Measure;

constexpr Tool kTool = {
    .name = "hlo-tune",
    .arguments = "FILE|-",
    .summary =
        "Finds the fastest formats and fidelity for each layer that keep the results within a "
        "budget, and writes them as a file of options. Ctrl-C ends it with its best result so far.",
};

std::atomic<bool> was_interrupted = false;

// A second signal ends the process at once.
void CatchInterrupts() {
  struct sigaction action = {};
  action.sa_handler = [](int) { was_interrupted = true; };
  action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

std::vector<std::string> ListIn(const std::string& flag) {
  return absl::StrSplit(flag, ',', absl::SkipEmpty());
}

absl::StatusOr<Budget> ReadBudget() {
  const std::tuple<Measure, absl::string_view, std::string> flags[] = {
      {Measure::kCorrelation, "--correlation", FLAGS_correlation},
      {Measure::kRelativeError, "--relative_error", FLAGS_relative_error},
      {Measure::kAgreement, "--agreement", FLAGS_agreement}};
  std::vector<Budget> budgets;
  for (const auto& [measure, flag, text] : flags) {
    if (text.empty()) continue;
    double figure = 0;
    if (!absl::SimpleAtod(text, &figure) || std::isnan(figure) || figure <= 0 || figure > 1)
      return Refuse(flag, absl::StrCat("bad value '", text, "'"), "give a number above 0, up to 1");
    budgets.push_back({measure, figure});
  }
  if (budgets.size() == 1) return budgets[0];
  return Refuse(kTool.name, budgets.empty() ? "needs a budget" : "takes only one budget",
                "give --correlation=0.999, --relative_error=0.02 or --agreement=0.98");
}

absl::StatusOr<tuning::SearchRequest> ReadRequest() {
  for (const auto& [flag, value] : {std::pair("--max_seconds", FLAGS_max_seconds),
                                    {"--interpreter_runs", FLAGS_interpreter_runs},
                                    {"--host_threads", FLAGS_host_threads}}) {
    if (!(value >= 0)) return Refuse(flag, "is negative", "give 0 or more");
  }
  tuning::SearchRequest request;
  ASSIGN_OR_RETURN(request.budget, ReadBudget());
  for (const std::string& number : ListIn(FLAGS_results)) {
    if (!absl::SimpleAtoi(number, &request.results.emplace_back()))
      return Refuse("--results", absl::StrCat("bad value '", number, "'"), "give numbers, as 0,2");
  }
  request.interpreter_runs = FLAGS_interpreter_runs;
  request.host_threads = FLAGS_host_threads;
  return request;
}

// An output may replace neither an input nor another output. The summary takes standard output.
absl::Status CheckFiles(const std::string& module_path) {
  if (FLAGS_o.empty()) return Refuse(kTool.name, "needs a file for the options", "give --o=FILE");
  std::vector<std::string> taken = ListIn(FLAGS_inputs);
  taken.push_back(module_path);
  for (const auto& [flag, path] :
       {std::pair("--o", FLAGS_o), {"--report", FLAGS_report}, {"--html", FLAGS_html}}) {
    if (path.empty()) continue;
    if (IsStandardOutput(path)) return Refuse(flag, "cannot be standard output", "name a file");
    for (const std::string& other : taken) {
      if (IsSameFile(path, other))
        return Refuse(flag, absl::StrCat("would replace ", other), "name another file");
    }
    RETURN_IF_ERROR(CheckWritable(path));
    taken.push_back(path);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<InputSet>> ReadInputs(const LoadedModule& loaded, const Limits& limits) {
  std::vector<InputSet> sets;
  for (const std::string& path : ListIn(FLAGS_inputs)) {
    ASSIGN_OR_RETURN(InputSet set,
                     ReadNpz(path, "arg", SignatureOf(loaded.module->entry()).parameters, limits));
    if (std::ranges::count(sets, set) > 0) {
      return Refuse(path, "holds the same arguments as an earlier file, so it confirms nothing",
                    "give each set of inputs once");
    }
    sets.push_back(std::move(set));
  }
  if (!sets.empty()) return sets;
  if (!loaded.arguments.empty()) return std::vector<InputSet>{loaded.arguments};
  std::cerr << "warning: without --inputs the arguments are random, and a trained model may need "
               "other precisions\n";
  ASSIGN_OR_RETURN(InputSet seeded, MakeSeededInputs(*loaded.module, {.threads = FLAGS_host_threads,
                                                                      .limits = limits}));
  return std::vector<InputSet>{std::move(seeded)};
}

absl::Status WriteViews(const PrecisionSearch& search) {
  for (const auto& [path, view] :
       {std::pair(FLAGS_report, &PrecisionSearchToJson), {FLAGS_html, &PrecisionSearchToHtml}}) {
    if (path.empty()) continue;
    ASSIGN_OR_RETURN(const std::string text, view(search));
    RETURN_IF_ERROR(WriteFileAtomically(path, text));
  }
  return WriteFileAtomically("-", Summarize(search));
}

absl::StatusOr<PrecisionSearch> Search(const Module& module, const Options& options,
                                       tuning::SearchRequest request) {
  ProgressLine line;
  const Cancellation deadline =
      FLAGS_max_seconds > 0 ? Cancellation::After(FLAGS_max_seconds) : Cancellation();
  request.watch = [&, show = line.watch(), check = deadline.watch()](const Progress& progress) {
    if (was_interrupted) deadline.Cancel();
    RETURN_IF_ERROR(check(progress));
    return Tell(show, progress);
  };
  request.after_trial = [&](const PrecisionSearch& search) {
    if (search.has_best()) RETURN_IF_ERROR(WriteFileAtomically(FLAGS_o, search.options()));
    line.Hide();
    std::cerr << SummarizeLastTrial(search);
    return absl::OkStatus();
  };
  CatchInterrupts();
  absl::StatusOr<PrecisionSearch> search = tuning::SearchPrecision(module, options, request);
  if (!absl::IsCancelled(search.status()) && !absl::IsDeadlineExceeded(search.status()))
    return search;
  return Error(search.status().code(), kTool.name,
               absl::StrCat(search.status().message(), ", before any setting was confirmed"),
               "let it run for longer");
}

absl::StatusOr<ExitStatus> Main(const CommandLine& line) {
  if (line.arguments.size() != 1)
    return Refuse(kTool.name, "takes one module", "name its file, or - for standard input");
  const std::string& path = line.arguments[0];
  const Limits& limits = line.options.limits;
  ASSIGN_OR_RETURN(tuning::SearchRequest request, ReadRequest());
  RETURN_IF_ERROR(CheckFiles(path));
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, limits));
  ASSIGN_OR_RETURN(const LoadedModule loaded,
                   ReadModule(bytes, PlaceOf(path), ModuleFormat::kAuto, limits));
  RETURN_IF_ERROR(NormalizeShardings(*loaded.module));
  ASSIGN_OR_RETURN(request.input_sets, ReadInputs(loaded, limits));
  ASSIGN_OR_RETURN(const PrecisionSearch search,
                   Search(*loaded.module, line.options, std::move(request)));
  RETURN_IF_ERROR(WriteViews(search));
  return search.has_best() ? ExitStatus::kDone : ExitStatus::kResultsDiffer;
}

}  // namespace
}  // namespace tilewright

int main(int argc, char** argv) {
  return tilewright::RunTool(tilewright::kTool, argc, argv, tilewright::Main);
}
