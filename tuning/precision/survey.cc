#include "tuning/precision/survey.h"

#include <algorithm>
#include <set>
#include <string>
#include <tuple>

#include "xla/status.h"

namespace tilewright::tuning {
namespace {

using Fidelity = Options::MathFidelity;
using Format = Options::Format;

// Every combination, with the later options changing fastest.
std::vector<Precision> AllPrecisions() {
  std::vector<Precision> all;
  for (const auto f32 : {Options::F32Matmul::kExact, Options::F32Matmul::kTf32}) {
    for (const Fidelity fidelity :
         {Fidelity::kDevice, Fidelity::kHiFi3, Fidelity::kHiFi2, Fidelity::kLoFi}) {
      for (const Format weights : {Format::kTyped, Format::kBfp8, Format::kBfp4}) {
        for (const Format activations : {Format::kTyped, Format::kBfp8}) {
          for (const Format kv_cache : {Format::kTyped, Format::kBfp8})
            all.push_back({fidelity, f32, weights, activations, kv_cache});
        }
      }
    }
  }
  return all;
}

std::multiset<std::string> LibertiesOf(const Report& report) {
  std::multiset<std::string> liberties;
  for (const Report::Liberty& liberty : report.liberties()) liberties.insert(liberty.what());
  return liberties;
}

}  // namespace

absl::StatusOr<std::vector<UniformSetting>> SurveyUniformSettings(
    const Layers& layers, absl::FunctionRef<absl::StatusOr<Build>(const Precision&)> build) {
  std::vector<UniformSetting> settings;
  std::set<std::tuple<Mix, Format, Format>> seen;
  // HiFi3 is no liberty where it is the device's default, which only a build shows.
  std::set<std::multiset<std::string>> liberties;
  bool is_hifi3_usual = false;
  absl::Status refusal;
  for (const Precision& precision : AllPrecisions()) {
    const bool is_hifi3 = precision.fidelity == Fidelity::kHiFi3;
    // The two formats can change a time even where they narrow nothing.
    const bool is_new =
        seen.emplace(layers.Uniform(precision), precision.weights, precision.activations).second;
    if (!is_new || (is_hifi3 && is_hifi3_usual)) continue;
    const absl::StatusOr<Build> built = build(precision);
    if (absl::IsResourceExhausted(built.status())) {
      refusal = built.status();
      continue;
    }
    RETURN_IF_ERROR(built.status());
    if (!liberties.insert(LibertiesOf(built->report)).second && is_hifi3) {
      is_hifi3_usual = true;
      continue;
    }
    settings.push_back({precision, built->seconds(), layers.SecondsIn(*built)});
  }
  if (settings.empty()) return refusal;
  return settings;
}

}  // namespace tilewright::tuning
