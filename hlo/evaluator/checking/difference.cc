#include "hlo/evaluator/checking/difference.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/text/literal_printer.h"
#include "xla/float_formats.h"
#include "xla/literal_ops.h"
#include "xla/strided_copy.h"

namespace tilewright {
namespace {

// Calls visit(position, actual, reference) for each element; for a complex one, for each part.
template <typename Lane, typename Visitor>
void ForEachPair(const Literal& actual, const Literal& reference, Visitor visit) {
  const ElementType type = RealPartType(reference.shape().type());
  const int shift = IsComplex(reference.shape().type()) ? 1 : 0;
  const int64_t total = reference.shape().element_count() << shift;
  LaneBuffer<Lane> a;
  LaneBuffer<Lane> b;
  for (int64_t first = 0; first < total; first += kLanes) {
    const int64_t count = std::min(kLanes, total - first);
    LoadLanes(type, &actual.bytes()[first * ByteWidth(type)], count, a.data());
    LoadLanes(type, &reference.bytes()[first * ByteWidth(type)], count, b.data());
    for (int64_t i = 0; i < count; ++i) visit((first + i) >> shift, a.data()[i], b.data()[i]);
  }
}

void CountWrong(Difference& difference, int64_t position) {
  if (difference.wrong_count++ == 0) difference.first_wrong_position = position;
}

Difference MeasureFloats(const Literal& actual, const Literal& reference,
                         const std::optional<Tolerance::PerElement>& bounds) {
  // The squares of doubles need a wider exponent.
  long double reference_squares = 0;
  long double error_squares = 0;
  int64_t finite_count = 0;
  int64_t last_non_finite = -1;
  Difference difference;
  ForEachPair<double>(actual, reference, [&](int64_t position, double got, double want) {
    if (!std::isfinite(want) && std::exchange(last_non_finite, position) != position) {
      ++difference.non_finite_count;
    }
    if (!std::isfinite(got) || !std::isfinite(want)) {
      if (got != want && !(std::isnan(got) && std::isnan(want))) CountWrong(difference, position);
      return;
    }
    const long double error = std::abs(static_cast<long double>(got) - want);
    if (bounds && error > bounds->absolute && error > bounds->relative * std::abs(want)) {
      CountWrong(difference, position);
    }
    ++finite_count;
    reference_squares += static_cast<long double>(want) * want;
    error_squares += error * error;
  });
  if (error_squares == 0) return difference;

  // Below the normal range, a type's steps no longer shrink with its values.
  const FloatFormat& format = FormatOf(RealPartType(reference.shape().type()));
  const double rms = std::max(static_cast<double>(std::sqrt(reference_squares / finite_count)),
                              format.smallest() / format.epsilon());
  difference.relative_l2 = static_cast<double>(std::min<long double>(
      std::sqrt(error_squares / finite_count) / rms, std::numeric_limits<double>::max()));
  ForEachPair<double>(actual, reference, [&](int64_t position, double got, double want) {
    const double error = std::abs(got - want) / (std::abs(want) + rms);
    if (std::isfinite(got) && std::isfinite(want) && error > difference.worst_element) {
      difference.worst_element = error;
      difference.worst_position = position;
    }
  });
  return difference;
}

std::string ElementText(const Literal& array, int64_t position) {
  std::string text;
  AppendLiteral(Restride(array, {}, {}, position, 1), text);
  return text;
}

}  // namespace

Difference MeasureDifference(const Literal& actual, const Literal& reference,
                             const std::optional<Tolerance::PerElement>& bounds) {
  if (IsFloat(RealPartType(reference.shape().type())))
    return MeasureFloats(actual, reference, bounds);
  Difference difference;
  ForEachPair<uint64_t>(actual, reference, [&](int64_t position, uint64_t got, uint64_t want) {
    if (got != want) CountWrong(difference, position);
  });
  return difference;
}

std::optional<std::string> FindInequality(const Literal& actual, const Literal& reference,
                                          int64_t first_leaf) {
  const std::vector<Literal> got = actual.Leaves();
  const std::vector<Literal> wanted = reference.Leaves();
  for (int64_t i = 0; i < std::ssize(wanted); ++i) {
    if (got[i] == wanted[i]) continue;
    const Difference difference = MeasureDifference(got[i], wanted[i]);
    if (difference.wrong_count == 0 && difference.relative_l2 == 0) continue;
    const int64_t position =
        difference.wrong_count > 0 ? difference.first_wrong_position : difference.worst_position;
    return absl::StrCat("out", first_leaf + i, DescribeElement(got[i], wanted[i], position));
  }
  return std::nullopt;
}

std::string DescribeElement(const Literal& actual, const Literal& reference, int64_t position) {
  return absl::StrCat("[", absl::StrJoin(IndexAt(position, reference.shape().dims()), ","), "] is ",
                      ElementText(actual, position), ", not ", ElementText(reference, position));
}

}  // namespace tilewright
