#include "tools/hlo_run_flags.h"

#include <algorithm>
#include <cmath>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "flags/option_table.h"
#include "gflags/gflags.h"
#include "tools/arguments.h"
#include "xla/file.h"
#include "xla/status.h"

DEFINE_string(platform, "tensix", "Where to run: tensix or interpreter.");
DEFINE_string(inputs, "",
              "An .npz file with the arguments arg0, arg1, .... Without it they come from a "
              "snapshot, or are seeded random values that suit the module.");
DEFINE_string(outputs, "", "Writes the results to this .npz file, as out0, out1, ....");
DEFINE_string(report, "", "Writes the report to this JSON file.");
DEFINE_string(html, "", "Writes the report as a page that works offline, even if the run fails.");
DEFINE_bool(advise, false,
            "Tries options, pins, devices and sizes in time alone, and lists those that help. "
            "--html does so too, unless this is false.");
DEFINE_double(advice_seconds, 20, "The most host time to spend on those experiments.");
DEFINE_string(resize, "",
              "Changes a dimension of an argument, and all that follow from it: arg0:1=64 gives "
              "dimension 1 of argument 0 the size 64. It takes a list.");
DEFINE_string(trace, "", "Writes a trace of each core's threads to this JSON file, for Perfetto.");
DEFINE_string(trace_kernels, "",
              "Traces the cores only in kernels whose name or op_name matches this RE2 pattern.");
DEFINE_int64(trace_slices, tilewright::Trace().max_slices, "The most slices in the trace.");
DEFINE_string(reference, "interpreter", "What to compare the results with: interpreter or none.");
DEFINE_double(tolerance, 0,
              "The bound on each result's relative L2 error. If not given, it follows the types "
              "and the module's own rounding noise.");
DEFINE_bool(timing_only, false, "Simulates time without values. Implies --reference=none.");
DEFINE_int32(host_threads, 0, "The most threads to use; 0 is one for each core.");
DEFINE_uint64(seed, 0, "The seed of the random arguments, and of the numbers that rng gives.");

// As in XLA's run_hlo_module.
DEFINE_string(input_module, "", "The module's file, in place of the argument.");
DEFINE_string(input_format, "", "hlo, pb, pbtxt or stablehlo. If not given, the content tells.");
DEFINE_string(reference_platform, "default", "As --reference; empty means none.");
DEFINE_double(abs_error_bound, 1e-3,
              "If this or --rel_error_bound is given, each element must meet one of the two.");
DEFINE_double(rel_error_bound, 1e-3, "See --abs_error_bound.");
DEFINE_int32(iterations, 1, "How often to run, each time with the next seed.");
DEFINE_bool(run_test_hlo_passes, true,
            "Optimizes the module before it runs. The interpreter does so only if this is given.");
DEFINE_bool(run_reference_hlo_passes, false, "Optimizes the reference's module too.");
DEFINE_bool(random_init_input_literals, true, "If false, the arguments are zeros.");
DEFINE_bool(use_large_float_range, false, "Makes random floats log-uniform over a wide range.");
DEFINE_bool(print_literals, false, "Prints the arguments and the results.");
DEFINE_bool(isolate_instructions, false,
            "Runs each instruction of the entry computation alone, on random operands.");

namespace tilewright {
namespace {

constexpr int kMaxThreads = 1024;

absl::Status CheckNumbers() {
  if (FLAGS_host_threads < 0 || FLAGS_host_threads > kMaxThreads) {
    return Refuse("--host_threads", absl::StrCat(FLAGS_host_threads, " is out of range"),
                  absl::StrCat("give 1 to ", kMaxThreads, ", or 0 for one for each core"));
  }
  if (FLAGS_iterations < 1) {
    return Refuse("--iterations", absl::StrCat(FLAGS_iterations, " is not positive"),
                  "give 1 or more");
  }
  for (const auto& [flag, bound] : {std::pair("--tolerance", FLAGS_tolerance),
                                    {"--abs_error_bound", FLAGS_abs_error_bound},
                                    {"--rel_error_bound", FLAGS_rel_error_bound}}) {
    if (std::isfinite(bound) && bound >= 0) continue;
    return Refuse(flag, absl::StrCat(bound, " is no bound"), "give a finite number, 0 or more");
  }
  return absl::OkStatus();
}

absl::Status Conflict(absl::string_view flag, absl::string_view other, absl::string_view why) {
  return Refuse(flag, absl::StrCat("cannot go with ", other, ", which ", why),
                "change one of the two, or leave it out");
}

absl::Status CheckCombinations() {
  if (!FLAGS_timing_only || (FLAGS_outputs.empty() && !FLAGS_print_literals))
    return absl::OkStatus();
  return Conflict(FLAGS_print_literals ? "--print_literals" : "--outputs", "--timing_only",
                  "computes no values");
}

absl::Status ReadTrace(bool is_interpreter, RunRequest& request) {
  constexpr int64_t kFewestSlices = 100;
  constexpr int64_t kMostSlices = 10'000'000;
  for (const char* flag : {"trace_kernels", "trace_slices"}) {
    if (FLAGS_trace.empty() && FlagWasGiven(flag))
      return Refuse(absl::StrCat("--", flag), "needs --trace", "add --trace=FILE.json");
  }
  if (!FLAGS_trace.empty() && is_interpreter)
    return Refuse("--trace", "the interpreter has no cores to trace", "use --platform=tensix");
  if (FLAGS_trace_slices < kFewestSlices || FLAGS_trace_slices > kMostSlices) {
    return Refuse("--trace_slices", absl::StrCat(FLAGS_trace_slices, " is out of range"),
                  absl::StrCat("give ", kFewestSlices, " to ", kMostSlices));
  }
  request.trace = {.kernels = FLAGS_trace_kernels, .max_slices = FLAGS_trace_slices};
  return absl::OkStatus();
}

// Of the options and of this file's flags, those that bear on the run itself.
std::vector<std::string> CommandFor(const std::string& module_path, const Options& options) {
  constexpr absl::string_view kAside[] = {"advice_seconds", "advise",       "html",
                                          "input_module",   "outputs",      "report",
                                          "trace_kernels",  "trace_slices", "trace"};
  std::vector<std::string> words = {"hlo-run", module_path};
  std::vector<gflags::CommandLineFlagInfo> flags;
  gflags::GetAllFlags(&flags);
  const std::string own_file = gflags::GetCommandLineFlagInfoOrDie("advise").filename;
  for (const gflags::CommandLineFlagInfo& flag : flags) {
    if (flag.filename != own_file || flag.is_default || std::ranges::count(kAside, flag.name) > 0)
      continue;
    const bool is_on = flag.type == "bool" && flag.current_value == "true";
    words.push_back(absl::StrCat("--", flag.name, is_on ? "" : "=" + flag.current_value));
  }
  for (const OptionInfo* option : ChangedOptions(options)) {
    if (option->group != OptionInfo::Group::kDumps)
      words.push_back(absl::StrCat("--", option->name, "=", option->print(options)));
  }
  return words;
}

absl::Status ReadAdvice(const CommandLine& line, bool is_interpreter, RunRequest& request) {
  if (FLAGS_advise && is_interpreter)
    return Refuse("--advise", "the interpreter has no time to improve", "use --platform=tensix");
  if (FLAGS_advise && FLAGS_isolate_instructions)
    return Conflict("--advise", "--isolate_instructions", "runs many modules");
  if (!std::isfinite(FLAGS_advice_seconds) || FLAGS_advice_seconds < 0) {
    return Refuse("--advice_seconds", absl::StrCat(FLAGS_advice_seconds, " is no time"),
                  "give a finite number, 0 or more");
  }
  if (FlagWasGiven("advise") ? FLAGS_advise : !FLAGS_html.empty() && !is_interpreter) {
    request.advice_seconds = FLAGS_advice_seconds;
    request.command = CommandFor(request.module_path, line.options);
  } else if (FlagWasGiven("advice_seconds")) {
    return Refuse("--advice_seconds", "there are to be no experiments", "add --advise");
  }
  return absl::OkStatus();
}

// An output may replace neither an input nor another output.
absl::Status CheckFiles(const std::string& module_path) {
  const std::pair<std::string, std::string> files[] = {
      {"the module", module_path}, {"--inputs", FLAGS_inputs}, {"--outputs", FLAGS_outputs},
      {"--report", FLAGS_report},  {"--html", FLAGS_html},     {"--trace", FLAGS_trace}};
  constexpr size_t kFirstOutput = 2;
  for (size_t i = 1; i < std::size(files); ++i) {
    const auto& [flag, path] = files[i];
    if (!FlagWasGiven(flag.substr(2).c_str())) continue;
    if (path.empty()) return Refuse(flag, "the path is empty", "name a file");
    if (FLAGS_isolate_instructions)
      return Conflict(flag, "--isolate_instructions", "runs many modules");
    if (i < kFirstOutput) continue;
    for (size_t j = 0; j < i; ++j) {
      const auto& [other, other_path] = files[j];
      const bool shares_stream = j >= kFirstOutput && path == other_path && path != "/dev/null";
      if (shares_stream || IsSameFile(path, other_path))
        return Conflict(flag, other, "names the same file");
    }
    RETURN_IF_ERROR(CheckWritable(path));
  }
  return absl::OkStatus();
}

absl::Status ReadPaths(const CommandLine& line, RunRequest& request) {
  std::vector<std::string> files = line.arguments;
  if (!FLAGS_input_module.empty()) files.push_back(FLAGS_input_module);
  if (files.size() != 1) {
    return Refuse("hlo-run", absl::StrCat("takes one module, but got ", files.size()),
                  "run it as hlo-run FILE [flags]; --help lists the flags");
  }
  request.module_path = files[0];
  request.inputs_path = FLAGS_inputs;
  request.outputs_path = FLAGS_outputs;
  request.report_path = FLAGS_report;
  request.html_path = FLAGS_html;
  request.trace_path = FLAGS_trace;
  return CheckFiles(request.module_path);
}

absl::StatusOr<ModuleFormat> ReadFormat() {
  const std::string& name = FLAGS_input_format;
  if (name.empty()) return ModuleFormat::kAuto;
  if (name == "hlo" || name == "txt") return ModuleFormat::kText;
  if (name == "pb") return ModuleFormat::kBinaryProto;
  if (name == "pbtxt") return ModuleFormat::kTextProto;
  if (name == "stablehlo") return ModuleFormat::kStableHlo;
  return Refuse("--input_format=" + name, "there is no such format",
                "choose hlo, pb, pbtxt or stablehlo");
}

absl::Status ReadComparison(bool is_interpreter, RunRequest& request) {
  const bool in_xla_spelling = FlagWasGiven("reference_platform");
  const std::string name =
      absl::AsciiStrToLower(in_xla_spelling ? FLAGS_reference_platform : FLAGS_reference);
  const bool is_none = name.empty() || name == "none";
  if (!is_none && name != "interpreter" && name != "default") {
    return Refuse(absl::StrCat(in_xla_spelling ? "--reference_platform=" : "--reference=", name),
                  "there is no such reference", "choose interpreter or none");
  }
  request.optimize_reference = FLAGS_run_reference_hlo_passes;
  if (FLAGS_timing_only) {
    request.unchecked_because = "--timing_only computes no values";
  } else if (is_none) {
    request.unchecked_because = "no reference was asked for";
  } else if (is_interpreter &&
             (request.passes == Compiler::Passes::kRun) == request.optimize_reference) {
    request.unchecked_because = "this run is the reference itself";
  }
  if (FlagWasGiven("tolerance")) request.tolerance.relative_l2 = FLAGS_tolerance;
  if (FlagWasGiven("abs_error_bound") || FlagWasGiven("rel_error_bound")) {
    request.tolerance.per_element = {FLAGS_abs_error_bound, FLAGS_rel_error_bound};
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<RunRequest> ReadRunRequest(const CommandLine& line) {
  RunRequest request;
  RETURN_IF_ERROR(CheckNumbers());
  RETURN_IF_ERROR(CheckCombinations());
  RETURN_IF_ERROR(ReadPaths(line, request));
  ASSIGN_OR_RETURN(request.format, ReadFormat());
  ASSIGN_OR_RETURN(request.resizings, ParseResizings(FLAGS_resize));

  request.platform = FLAGS_platform;
  const bool is_interpreter = absl::EqualsIgnoreCase(FLAGS_platform, "interpreter");
  const bool optimizes =
      FlagWasGiven("run_test_hlo_passes") ? FLAGS_run_test_hlo_passes : !is_interpreter;
  request.passes = optimizes ? Compiler::Passes::kRun : Compiler::Passes::kSkip;
  request.run = {.timing_only = FLAGS_timing_only,
                 .host_threads = FLAGS_host_threads,
                 .limits = line.options.limits};
  request.inputs = {
      .seed = FLAGS_seed, .threads = FLAGS_host_threads, .limits = line.options.limits};
  if (FLAGS_use_large_float_range) request.inputs.fill = InputOptions::Fill::kLargeRange;
  if (!FLAGS_random_init_input_literals) request.inputs.fill = InputOptions::Fill::kZeros;
  request.iterations = FLAGS_iterations;
  request.print_literals = FLAGS_print_literals;
  request.isolate_instructions = FLAGS_isolate_instructions;
  request.run.details = !FLAGS_html.empty();
  RETURN_IF_ERROR(ReadTrace(is_interpreter, request));
  RETURN_IF_ERROR(ReadAdvice(line, is_interpreter, request));
  RETURN_IF_ERROR(ReadComparison(is_interpreter, request));
  return request;
}

}  // namespace tilewright
