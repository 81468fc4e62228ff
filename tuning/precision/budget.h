#ifndef TILEWRIGHT_TUNING_PRECISION_BUDGET_H_
#define TILEWRIGHT_TUNING_PRECISION_BUDGET_H_

#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "xla/literal.h"

// How far results may be from the reference's, and how far they are.

namespace tilewright::tuning {

enum class Measure : uint8_t {
  kCorrelation,    // Pearson's, over all elements.
  kRelativeError,  // The L2 norm of the difference, over that of the reference.
  kAgreement,      // The share of rows with the same argmax, or of integers that are equal.
};

absl::string_view Name(Measure measure);

// A loss is 0 for equal results. It is 1 less the correlation, the square of the relative error,
// or the share that disagrees. The first two add up over independent errors.
double LossOf(Measure measure, double figure);
double FigureOf(Measure measure, double loss);

struct Budget {
  double allowed_loss() const { return LossOf(measure, figure); }

  Measure measure = Measure::kCorrelation;
  double figure = 1;
};

// One result of the module, for several samples. A sample is an index along the first dimension.
struct Samples {
  void Append(const Literal& array);

  std::vector<float> values;
  std::vector<size_t> ends;  // Of each sample, in `values`.
  size_t row_length = 1;     // The last dimension.
  bool are_integers = false;
};

// Whether the measure means anything against that reference. A constant has no correlation.
bool CanMeasure(Measure measure, const Samples& reference);

// A vector whose squared length is the loss. Agreement has none, and takes correlation's.
std::vector<double> Residuals(Measure measure, const Samples& actual, const Samples& reference);

struct Score {
  double loss = 0;
  // What other samples of the same kind are unlikely to exceed, going by the spread of these.
  double cautious_loss = 0;
};

// The worst of the results counts.
Score ScoreOf(Measure measure, absl::Span<const Samples> actual,
              absl::Span<const Samples> reference);

}  // namespace tilewright::tuning

#endif  // TILEWRIGHT_TUNING_PRECISION_BUDGET_H_
