#ifndef TILEWRIGHT_DEBUGGING_TEST_CASE_H_
#define TILEWRIGHT_DEBUGGING_TEST_CASE_H_

#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "flags/options.h"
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
  std::string kind;  // Equal for failures that seem to have one cause.
  std::string detail;
};

// Its kind is the error's first line, without places, names and numbers.
Failure FailureOf(const absl::Status& error);

// Writes a golden file that runs the case with hlo-run and `flags`, and so fails until the fault
// is mended. Arguments other than hlo-run's seeded ones go to PATH.npz.
absl::Status WriteGoldenTest(const TestCase& test, absl::string_view comment,
                             absl::string_view flags, const std::string& path);

// A module of one instruction, whose operands are parameters.
std::unique_ptr<Module> Isolate(const Instruction& instruction);

}  // namespace tilewright

#endif  // TILEWRIGHT_DEBUGGING_TEST_CASE_H_
