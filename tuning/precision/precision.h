#ifndef TILEWRIGHT_TUNING_PRECISION_PRECISION_H_
#define TILEWRIGHT_TUNING_PRECISION_PRECISION_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "flags/options.h"

namespace tilewright::tuning {

// A value for each of the options that trade precision for speed.
struct Precision {
  auto operator<=>(const Precision&) const = default;

  Options::MathFidelity fidelity = Options::MathFidelity::kDevice;
  Options::F32Matmul f32_matmul = Options::F32Matmul::kExact;
  Options::Format weights = Options::Format::kTyped;
  Options::Format activations = Options::Format::kTyped;
  Options::Format kv_cache = Options::Format::kTyped;
};

inline constexpr Precision kLowestPrecision = {Options::MathFidelity::kLoFi,
                                               Options::F32Matmul::kTf32, Options::Format::kBfp4,
                                               Options::Format::kBfp8, Options::Format::kBfp8};

// A precision for each layer.
using Mix = std::vector<Precision>;

// "hifi2, bfp8 weights", or "default".
std::string Describe(const Precision& precision);

// The options, with that precision everywhere.
Options WithPrecision(Options options, const Precision& precision);

// Refuses options that already set a precision.
absl::Status CheckPrecisionIsOpen(const Options& options);

// Those that change what is compiled, one on each line, as XLA_FLAGS takes them.
std::string PrintOptionsFile(const Options& options);

}  // namespace tilewright::tuning

#endif  // TILEWRIGHT_TUNING_PRECISION_PRECISION_H_
