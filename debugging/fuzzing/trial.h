#ifndef TILEWRIGHT_DEBUGGING_FUZZING_TRIAL_H_
#define TILEWRIGHT_DEBUGGING_FUZZING_TRIAL_H_

#include <optional>
#include <set>
#include <string>

#include "debugging/test_case.h"

namespace tilewright::fuzzing {

// What the trials so far have made the compiler do.
class Coverage {
 public:
  void Note(absl::string_view topic, absl::string_view name);
  void NoteTrial(bool accepted) { trials_ += accepted ? 1 : 0; }
  // Those that the oracle accepted.
  int64_t trials() const { return trials_; }
  // A line each for the opcodes, rewrites, kinds of plan and modes that were never reached.
  std::string Gaps() const;

 private:
  std::set<std::pair<std::string, std::string>> reached_;
  int64_t trials_ = 0;
};

// Starts the line of a failure's detail that holds its pins, if it had any.
inline constexpr absl::string_view kPinsMark = "PINS: ";

// Takes a case through every comparison: text and proto round trips, the evaluator before and after
// the passes, the device against the evaluator, and cycles with and without values. Some cases go
// to the device again under random pins, or to several chips with random shardings. A case that the
// oracle rejects has no failure.
std::optional<Failure> RunTrial(const TestCase& test, Coverage& coverage);

}  // namespace tilewright::fuzzing

#endif  // TILEWRIGHT_DEBUGGING_FUZZING_TRIAL_H_
