#include "tuning/precision/sensitivity.h"

#include <algorithm>
#include <numeric>
#include <random>

#include "tuning/precision/probes.h"
#include "xla/status.h"

namespace tilewright::tuning {
namespace {

// Folding into this many numbers changes a loss by about 2%.
constexpr size_t kFoldedLength = 4096;

// A part of a layer that can lose precision.
struct Part {
  std::vector<std::string> Layer::* instructions;
  Rounding rounding;
  double Sensitivity::* loss;  // Null for the products.
  // Of the runs, if they are scarce. Weights get most, since bfp4 has by far the largest error.
  double share;
};

constexpr Part kParts[] = {
    {&Layer::weights, Rounding::kBfp4, &Sensitivity::loss_of_bfp4_weights, 0.6},
    {&Layer::products, Rounding::kRightFactorAtLoFi, nullptr, 0.2},
    {&Layer::activations, Rounding::kBfp8, &Sensitivity::loss_of_bfp8_activations, 0.2},
    {&Layer::kv_caches, Rounding::kBfp8, &Sensitivity::loss_of_bfp8_kv_cache, 0.1}};

// The layers that one probe measures together.
struct Subject {
  const Part* part = nullptr;
  std::vector<size_t> layers;
};

std::vector<Subject> ChooseSubjects(const std::vector<Layer>& layers, int64_t runs) {
  std::vector<Subject> subjects;
  for (const Part& part : kParts) {
    std::vector<size_t> having;
    for (size_t i = 0; i < layers.size(); ++i) {
      if (!(layers[i].*part.instructions).empty()) having.push_back(i);
    }
    const auto allowed = static_cast<size_t>(part.share * static_cast<double>(runs));
    const size_t count = std::min(having.size(), std::max<size_t>(allowed, 1));
    const size_t first = subjects.size();
    subjects.resize(first + count, {&part, {}});
    for (size_t i = 0; i < having.size(); ++i)
      subjects[first + i * count / having.size()].layers.push_back(having[i]);
  }
  return subjects;
}

Probe ProbeOf(const Subject& subject, const std::vector<Layer>& layers) {
  Probe probe;
  for (const size_t layer : subject.layers) {
    for (const std::string& name : layers[layer].*subject.part->instructions) {
      if (subject.part->loss != nullptr) {
        probe.points.push_back({name, -1, subject.part->rounding});
      } else {
        probe.points.push_back({name, 0, Rounding::kLeftFactorAtLoFi});
        probe.points.push_back({name, 1, Rounding::kRightFactorAtLoFi});
      }
    }
  }
  return probe;
}

// Adds each residual to one place, with a sign that depends only on its position and the `seed`.
void Fold(Measure measure, const std::vector<Samples>& actual,
          const std::vector<Samples>& undisturbed, double weight, uint32_t seed,
          std::vector<double>& folded) {
  std::mt19937 signs(seed);
  size_t place = 0;
  for (size_t leaf = 0; leaf < actual.size(); ++leaf) {
    for (const double residual : Residuals(measure, actual[leaf], undisturbed[leaf]))
      folded[place++ % kFoldedLength] += (signs() % 2 == 0 ? weight : -weight) * residual;
  }
}

void Share(const Subject& subject, std::vector<double> residuals,
           std::vector<Sensitivity>& sensitivities) {
  const auto count = static_cast<double>(subject.layers.size());
  const double loss =
      std::inner_product(residuals.begin(), residuals.end(), residuals.begin(), 0.0);
  for (double& residual : residuals) residual /= count;
  for (const size_t layer : subject.layers) {
    if (subject.part->loss != nullptr) {
      sensitivities[layer].*subject.part->loss = loss / count;
    } else {
      sensitivities[layer].residuals_at_lofi = residuals;
    }
  }
}

}  // namespace

absl::StatusOr<std::vector<Sensitivity>> MeasureSensitivities(const Module& optimized,
                                                              const std::vector<Layer>& layers,
                                                              const SensitivityRequest& request) {
  const std::vector<Subject> subjects = ChooseSubjects(layers, request.runs);
  std::vector<Probe> probes;
  probes.reserve(subjects.size());
  for (const Subject& subject : subjects) probes.push_back(ProbeOf(subject, layers));
  const Portion& portion = request.portion;
  const int64_t sets =
      std::clamp<int64_t>(request.runs / (std::ssize(probes) + 1), 1, std::ssize(portion.sets));

  Progress progress = {"measuring the layers", 0, sets * std::ssize(probes)};
  EvaluationOptions evaluation = request.evaluation;
  evaluation.watch = [&](const Progress&) { return Tell(request.evaluation.watch, progress); };
  const Prober prober(optimized, probes, evaluation);
  std::vector folded(probes.size(), std::vector<double>(kFoldedLength));
  for (int64_t i = 0; i < sets; ++i) {
    const InputSet& inputs = request.input_sets[portion.sets[i]];
    ASSIGN_OR_RETURN(const Literal plain, prober.Undisturbed(inputs));
    const std::vector<Samples> undisturbed = portion.Gather({plain});
    RETURN_IF_ERROR(prober.Run(inputs, [&](size_t probe, const Literal& result) {
      Fold(request.measure, portion.Gather({result}), undisturbed, 1 / std::sqrt(sets), i,
           folded[probe]);
      ++progress.done;
      return absl::OkStatus();
    }));
  }
  std::vector<Sensitivity> sensitivities(layers.size());
  for (size_t i = 0; i < subjects.size(); ++i) Share(subjects[i], folded[i], sensitivities);
  return sensitivities;
}

}  // namespace tilewright::tuning
