#include "hlo/mlir/to_hlo/interpolation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>

namespace tilewright::mlir {

// It takes Chebyshev's series from the values at his nodes, cuts it off, and multiplies it out.
std::vector<double> Interpolate(absl::FunctionRef<long double(long double)> function, double low,
                                double high, double error) {
  constexpr int kNodes = 48;
  std::vector<long double> series(kNodes);
  long double least = std::numeric_limits<long double>::infinity();
  for (int node = 0; node < kNodes; ++node) {
    const long double u = std::cos(std::numbers::pi_v<long double> * (node + 0.5L) / kNodes);
    const long double value = function(low + (u + 1) / 2 * (static_cast<long double>(high) - low));
    least = std::min(least, std::abs(value));
    long double term = 1;
    long double before = u;
    for (int k = 0; k < kNodes; ++k) {
      series[k] += value * term * (k == 0 ? 1 : 2) / kNodes;
      before = std::exchange(term, 2 * u * term - before);
    }
  }
  while (series.size() > 1 && std::abs(series.back()) < error * least) series.pop_back();

  // Each holds the coefficients of a polynomial, from the lowest power up.
  std::vector<long double> sum(series.size());
  std::vector<long double> term(series.size() + 1);
  std::vector<long double> before = term;
  term[0] = before[1] = 1;
  for (const long double weight : series) {
    for (size_t power = 0; power < sum.size(); ++power) sum[power] += weight * term[power];
    for (size_t power = 0; power < term.size(); ++power)
      before[power] = (power > 0 ? 2 * term[power - 1] : 0) - before[power];
    std::swap(term, before);
  }
  return {sum.rbegin(), sum.rend()};
}

}  // namespace tilewright::mlir
