#ifndef TILEWRIGHT_DEBUGGING_TEST_CASE_H_
#define TILEWRIGHT_DEBUGGING_TEST_CASE_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "flags/options.h"
#include "hlo/evaluator/checking/check.h"
#include "hlo/module.h"
#include "xla/literal.h"

namespace tilewright {

// All that one run depends on.
struct TestCase {
  TestCase Clone() const { return {module->Clone(), arguments, options}; }

  std::unique_ptr<Module> module;
  std::vector<Literal> arguments = {};
  Options options = {};
};

struct Failure {
  static constexpr absl::string_view kMismatch = "mismatch";
  static constexpr absl::string_view kSlightMismatch = "slight mismatch";

  std::string kind;  // Equal for failures that seem to have one cause.
  std::string detail;
};

// The kind of an error is its first line, without places, names and numbers.
Failure FailureOf(const absl::Status& error);

// Nothing, unless it is an error or a mismatch.
std::optional<Failure> FailureOf(const absl::StatusOr<Verdict>& verdict);

// The values of `instructions` of the entry, by id. Each must come after its operands.
absl::StatusOr<std::vector<Literal>> EvaluateEach(const TestCase& test,
                                                  absl::Span<Instruction* const> instructions);

// Writes a golden file whose RUN line is `command`, and so fails until the fault is mended. With
// `adds_flags` the options are appended, and arguments that are not the seeded ones go to PATH.npz.
absl::Status WriteGoldenTest(const TestCase& test, absl::string_view comment,
                             const std::string& path, absl::string_view command = "hlo-run %s",
                             bool adds_flags = true);

// A module of one instruction, whose operands are parameters.
std::unique_ptr<Module> Isolate(const Instruction& instruction);

}  // namespace tilewright

#endif  // TILEWRIGHT_DEBUGGING_TEST_CASE_H_
