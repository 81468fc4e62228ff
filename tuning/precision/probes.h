#ifndef TILEWRIGHT_TUNING_PRECISION_PROBES_H_
#define TILEWRIGHT_TUNING_PRECISION_PROBES_H_

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "hlo/evaluator/evaluator.h"
#include "hlo/module.h"
#include "tuning/precision/rounding.h"
#include "tuning/precision/split.h"

namespace tilewright::tuning {

// Asks what becomes of the results if the chip rounds some values, and no others.
struct Probe {
  struct Point {
    std::string instruction;
    int operand = -1;  // -1 for the instruction's own value.
    Rounding rounding = Rounding::kBfp8;
  };

  std::vector<Point> points;
};

// Answers probes with the interpreter. It computes in f32, since any change would stir up the
// rounding of 16-bit floats, which would drown a small effect.
class Prober {
 public:
  Prober(const Module& optimized, const std::vector<Probe>& probes, EvaluationOptions options);

  // With nothing rounded.
  absl::StatusOr<Literal> Undisturbed(const InputSet& inputs) const;
  // Gives `take` the number and the result of each probe. What comes before a probe's first point
  // is computed only once for all of them.
  absl::Status Run(const InputSet& inputs,
                   absl::FunctionRef<absl::Status(size_t, const Literal&)> take) const;

 private:
  // A tap is a copy that was put in to be rounded.
  using Taps = absl::flat_hash_map<const Instruction*, Rounding>;
  class Walk;

  EvaluationOptions Rounded(const Taps& taps) const;

  std::unique_ptr<Module> module_;
  std::vector<Taps> taps_;  // By probe.
  EvaluationOptions options_;
};

}  // namespace tilewright::tuning

#endif  // TILEWRIGHT_TUNING_PRECISION_PROBES_H_
