#include "passes/option_patterns.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "hlo/annotations.h"
#include "re2/re2.h"

namespace tilewright {
namespace {

using enum Opcode;

// The instructions to which an option can apply.
struct Subjects {
  absl::string_view name;
  std::vector<Opcode> opcodes;  // Empty for all.
};

bool IsFound(const std::string& text, const Subjects& subjects, const Module& module) {
  const RE2 pattern(text, RE2::Quiet);
  const auto matches = [&](const Instruction* instruction) {
    if (!subjects.opcodes.empty() &&
        std::ranges::count(subjects.opcodes, instruction->opcode()) == 0)
      return false;
    const Metadata& metadata = instruction->annotations().metadata;
    const std::string& written =
        metadata.scheduling_name.empty() ? instruction->name() : metadata.scheduling_name;
    return RE2::PartialMatch(written, pattern) || RE2::PartialMatch(metadata.op_name, pattern);
  };
  return std::ranges::any_of(module.PostOrder(), [&](const Computation* computation) {
    return std::ranges::any_of(computation->PostOrder(), matches);
  });
}

}  // namespace

void RecordWrittenNames(Module& module) {
  for (const Computation* computation : module.PostOrder()) {
    for (Instruction* instruction : computation->PostOrder()) {
      Annotations annotations = instruction->annotations();
      if (!annotations.metadata.scheduling_name.empty()) continue;
      annotations.metadata.scheduling_name = instruction->name();
      instruction->set_annotations(std::move(annotations));
    }
  }
}

std::vector<std::string> UnmatchedPatterns(const Module& module, const Options& options) {
  std::vector<std::string> warnings;
  const auto check = [&](absl::string_view option, const std::string& pattern,
                         const Subjects& subjects) {
    if (IsFound(pattern, subjects, module)) return;
    warnings.push_back(absl::StrCat("--xla_tensix_", option, ": the pattern ", pattern,
                                    " matches no ", subjects.name, ", by name or by op_name"));
  };
  const auto check_each = [&](absl::string_view option, const auto& settings,
                              const Subjects& subjects) {
    for (const auto& setting : settings.where) check(option, setting.second, subjects);
  };
  const Subjects products = {"dot or convolution", {kDot, kConvolution}};
  check_each("math_fidelity", options.tensix_math_fidelity, products);
  check_each("f32_matmul", options.tensix_f32_matmul, products);
  check_each("activation_format", options.tensix_activation_format, {"instruction", {}});
  const Subjects factors = {"parameter, constant, dot or convolution",
                            {kParameter, kConstant, kDot, kConvolution}};
  check_each("weight_format", options.tensix_weight_format, factors);
  check_each("kv_cache_format", options.tensix_kv_cache_format, factors);
  if (!options.tensix_weights.empty())
    check("weights", options.tensix_weights, {"parameter or constant", {kParameter, kConstant}});
  return warnings;
}

}  // namespace tilewright
