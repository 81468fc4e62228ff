#include "tuning/precision/budget.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "xla/literal_ops.h"

namespace tilewright::tuning {
namespace {

// Two draws of samples differ by more than this many standard errors of one in about 2% of cases.
constexpr double kStandardErrors = 3;
constexpr double kLeastMargin = 0.02;
constexpr double kMostMargin = 1;

// An element is taken as (value - center) / length.
struct Scale {
  double center = 0;
  double length = 0;
};

// Here and below, an element does not count where the reference is not finite, as under a mask.
Scale ScaleOf(Measure measure, const Samples& samples, const Samples& reference) {
  const auto mean_and_sum = [&](auto term) {
    double sum = 0;
    double count = 0;
    for (size_t i = 0; i < samples.values.size(); ++i) {
      if (!std::isfinite(reference.values[i])) continue;
      sum += term(samples.values[i]);
      ++count;
    }
    return std::pair(sum / std::max(count, 1.0), sum);
  };
  const bool is_centered = measure != Measure::kRelativeError;
  const double center = is_centered ? mean_and_sum([](double x) { return x; }).first : 0;
  const double squares = mean_and_sum([&](double x) { return (x - center) * (x - center); }).second;
  // Two unit vectors with a correlation of c are sqrt(2 - 2c) apart.
  return {center, std::sqrt(is_centered ? 2 * squares : squares)};
}

// By element, with each row's loss on its first.
std::vector<double> Disagreements(const Samples& actual, const Samples& reference) {
  const size_t length = reference.are_integers ? 1 : reference.row_length;
  const double share = static_cast<double>(length) / static_cast<double>(reference.values.size());
  std::vector<double> losses(reference.values.size());
  for (size_t start = 0; start + length <= losses.size(); start += length) {
    const auto answer = [&](const Samples& samples) -> double {
      const auto row = absl::MakeConstSpan(samples.values).subspan(start, length);
      if (samples.are_integers) return row[0];
      return static_cast<double>(std::ranges::max_element(row) - row.begin());
    };
    if (answer(actual) != answer(reference)) losses[start] = share;
  }
  return losses;
}

Score ScoreOfOne(Measure measure, const Samples& actual, const Samples& reference) {
  if (actual.ends != reference.ends) return {1, 1};
  std::vector<double> losses;
  if (measure == Measure::kAgreement) {
    losses = Disagreements(actual, reference);
  } else {
    losses = Residuals(measure, actual, reference);
    for (double& loss : losses) loss *= loss;
  }
  const double loss = std::accumulate(losses.begin(), losses.end(), 0.0);
  if (loss == 0) return {};
  const auto count = static_cast<double>(reference.ends.size());
  double variance = 0;
  const double* begin = losses.data();
  for (const size_t end : reference.ends) {
    const double* const next = losses.data() + end;
    variance += std::pow(std::accumulate(std::exchange(begin, next), next, 0.0) - loss / count, 2);
  }
  // A few samples say little about their own spread.
  const double margin = std::max(kStandardErrors * std::sqrt(variance) / loss, 1 / count);
  return {loss, loss * (1 + std::clamp(margin, kLeastMargin, kMostMargin))};
}

}  // namespace

absl::string_view Name(Measure measure) {
  constexpr absl::string_view kNames[] = {"correlation", "relative error", "agreement"};
  return kNames[static_cast<int>(measure)];
}

double LossOf(Measure measure, double figure) {
  return measure == Measure::kRelativeError ? figure * figure : 1 - figure;
}

double FigureOf(Measure measure, double loss) {
  return measure == Measure::kRelativeError ? std::sqrt(loss) : 1 - loss;
}

void Samples::Append(const Literal& array) {
  const Shape& shape = array.shape();
  if (shape.element_count() == 0) return;
  are_integers = !IsFloat(shape.type());
  row_length = shape.rank() == 0 ? 1 : shape.dims().back();
  const int64_t count = shape.rank() == 0 ? 1 : shape.dim(0);
  for (int64_t i = 1; i <= count; ++i)
    ends.push_back(values.size() + i * (shape.element_count() / count));
  const Literal floats = Convert(array, ElementType::kF32, /*threads=*/1);
  values.insert(values.end(), floats.data<float>().begin(), floats.data<float>().end());
}

bool CanMeasure(Measure measure, const Samples& reference) {
  if (measure == Measure::kAgreement)
    return !reference.values.empty() && (reference.are_integers || reference.row_length > 1);
  return ScaleOf(measure, reference, reference).length > 0;
}

std::vector<double> Residuals(Measure measure, const Samples& actual, const Samples& reference) {
  const size_t count = reference.values.size();
  const auto all_wrong = [&] {
    return std::vector(count, 1 / std::sqrt(static_cast<double>(count)));
  };
  if (actual.values.size() != count) return all_wrong();
  const Scale theirs = ScaleOf(measure, reference, reference);
  const Scale own = ScaleOf(measure, actual, reference);
  const Scale ours = measure == Measure::kRelativeError ? theirs : own;
  std::vector<double> residuals(count);
  if (theirs.length == 0) return residuals;
  if (!std::isfinite(own.length) || ours.length == 0) return all_wrong();
  for (size_t i = 0; i < count; ++i) {
    if (!std::isfinite(reference.values[i])) continue;
    residuals[i] = (actual.values[i] - ours.center) / ours.length -
                   (reference.values[i] - theirs.center) / theirs.length;
  }
  return residuals;
}

Score ScoreOf(Measure measure, absl::Span<const Samples> actual,
              absl::Span<const Samples> reference) {
  Score worst;
  for (size_t i = 0; i < reference.size(); ++i) {
    const Score score = ScoreOfOne(measure, actual[i], reference[i]);
    worst = {std::max(worst.loss, score.loss), std::max(worst.cautious_loss, score.cautious_loss)};
  }
  return worst;
}

}  // namespace tilewright::tuning
