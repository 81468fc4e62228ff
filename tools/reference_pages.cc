// Prints the pages of the manual that follow from the tables of options and of passes.

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "flags/command_line.h"
#include "flags/option_table.h"
#include "passes/registry.h"
#include "tools/module_formats.h"
#include "xla/file.h"
#include "xla/status.h"

namespace tilewright {
namespace {

constexpr Tool kTool = {"reference-pages", "options|passes", "Prints a page of the manual."};

constexpr char kGenerated[] =
    "<!-- Generated from the tables in the code by `bazel run //docs:update`. -->\n\n";

constexpr char kOptionsIntroduction[] = R"(# Options

Every option works on the command line of `hlo-opt` and `hlo-run`, in `XLA_FLAGS`, and as a field of
`Options` in the C++ API. The command line wins over the file that `--options_file` names, which
wins over `XLA_FLAGS`, which wins over `--debug_options_file`. The last value of an option counts,
but lists add up; an empty value clears a list. A switch alone means true.

`XLA_FLAGS` follows XLA's rules. If it does not start with `-`, it names a file that holds the
flags. A value may be quoted right after its `=`, in `'...'` or, with backslash escapes, in `"..."`.
At a word that does not start with `-`, the rest is ignored, with a warning.

An `--xla_*` name that is not listed here is taken to be for real XLA, and draws one warning. If it
starts with `--xla_tensix_`, or is within two edits of one of ours, it is refused with the nearest
name. `RE` is an RE2 pattern, searched for anywhere in a name.
)";

constexpr char kPassesIntroduction[] = R"(# Passes

`WholePipeline` in `passes/pipeline.cc` lists the passes in their order. Those that need no device
come first, and most of them repeat in the pipeline `simplification` until nothing changes. The
module is verified after each pass that changed it. [hlo-opt](tools.md#hlo-opt) runs passes one at a time.

A simplification leaves alone an instruction that has a side effect, a control dependency, a
sharding or a dynamic dimension, and does not look through an `opt-barrier`.
)";

constexpr char kRewritesIntroduction[] = R"(
## Rewrites

`--xla_disable_rewrites` turns a rewrite off by name, and `hlo-opt --time_passes` counts each. An
exact one gives the same bits for every input, NaN payloads aside. One marked "rounding" may change
rounding, the order of a sum or the sign of a zero, but not what overflows, clamps or is NaN;
`--xla_exact_rewrites_only` turns all of those off.
)";

// Markdown would take these for emphasis, tags or the end of a cell.
std::string Cell(absl::string_view text) {
  return absl::StrReplaceAll(text, {{"*", "\\*"}, {"~", "\\~"}, {"<", "\\<"}, {"|", "\\|"}});
}

std::string OptionsPage() {
  constexpr std::pair<OptionInfo::Group, absl::string_view> kSections[] = {
      {OptionInfo::Group::kDevice, "The device"},
      {OptionInfo::Group::kPasses, "Choosing passes"},
      {OptionInfo::Group::kDumps, "Dumps"},
      {OptionInfo::Group::kLimits, "[Limits](limits.md)"}};
  std::string page = absl::StrCat(kGenerated, kOptionsIntroduction);
  for (const auto& [group, title] : kSections) {
    absl::StrAppend(&page, "\n## ", title, "\n\n| Option | Default | Meaning |\n|---|---|---|\n");
    for (const OptionInfo& option : OptionTable()) {
      if (option.group != group) continue;
      absl::StrAppend(&page, "| `--", option.name, option.value_name.empty() ? "" : "=",
                      option.value_name, "` | ", option.print(Options()), " | ", Cell(option.help),
                      " |\n");
    }
  }
  return page;
}

std::string PassesPage() {
  std::string passes = "\n| Pass | What it does |\n|---|---|\n";
  std::string rewrites;
  for (const PassInfo& info : PassTable()) {
    absl::StrAppend(&passes, "| `", info.name, "` | ", Cell(info.about), " |\n");
    if (info.needs_target) continue;
    const std::vector<RewriteInfo> listed = info.make(nullptr)->rewrites();
    if (listed.empty()) continue;
    absl::StrAppend(&rewrites, "\n### ", info.name,
                    "\n\n| Rewrite | Values | Rule |\n|---|---|---|\n");
    for (const auto& [name, numerics, about] : listed) {
      absl::StrAppend(&rewrites, "| `", name, "` | ",
                      numerics == Numerics::kExact ? "exact" : "rounding", " | ", Cell(about),
                      " |\n");
    }
  }
  return absl::StrCat(kGenerated, kPassesIntroduction, passes, kRewritesIntroduction, rewrites);
}

absl::StatusOr<ExitStatus> Main(const CommandLine& line) {
  const std::string page = line.arguments.size() == 1 ? line.arguments[0] : "";
  RETURN_IF_ERROR(CheckChoice("the page", page, {"options", "passes"}));
  RETURN_IF_ERROR(WriteFileAtomically("-", page == "options" ? OptionsPage() : PassesPage()));
  return ExitStatus::kDone;
}

}  // namespace
}  // namespace tilewright

int main(int argc, char** argv) {
  return tilewright::RunTool(tilewright::kTool, argc, argv, tilewright::Main);
}
