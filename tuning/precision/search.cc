#include "tuning/precision/search.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "hlo/operation_count.h"
#include "passes/dumper.h"
#include "passes/option_patterns.h"
#include "tuning/precision/calibration.h"
#include "tuning/precision/judge.h"
#include "tuning/precision/mixing.h"
#include "tuning/precision/survey.h"
#include "xla/printable.h"
#include "xla/status.h"

namespace tilewright::tuning {
namespace {

constexpr int kFormatVersion = 1;

// The interpreter's work, in FLOPs, which takes it about three minutes on two cores. Effort is
// counted in this way and not by the clock, so that the result is the same on every machine.
constexpr double kInterpreterFlops = 1.2e13;
constexpr double kFlopsPerArgumentByte = 32;
constexpr double kFewestInterpreterRuns = 20;
constexpr double kMostInterpreterRuns = 5000;

// A mix is tried for each so many runs of the interpreter, within bounds.
constexpr int64_t kRunsPerMix = 20;
constexpr int64_t kFewestMixes = 4;
constexpr int64_t kMostMixes = 10;
// How often a mix is timed and chosen again before one is tried.
constexpr int kTimingsPerMix = 8;

// A uniform setting gets no trial if its loss should be so many times the budget.
constexpr double kHopeless = 3;
// Mixes aim this far up the budget, so that most of them pass.
constexpr double kAim = 0.96;
// The search ends once the estimates that pass and fail are within this ratio.
constexpr double kCloseEnough = 1.04;

int64_t AffordableRuns(const Module& module) {
  const auto bytes = Shape::Tuple(SignatureOf(module.entry()).parameters).byte_size();
  const double flops =
      CountOperations(module).flops + kFlopsPerArgumentByte * static_cast<double>(bytes);
  return static_cast<int64_t>(
      std::clamp(kInterpreterFlops / (flops + 1), kFewestInterpreterRuns, kMostInterpreterRuns));
}

struct Trial {
  bool passed() const { return judgement.outcome == Judgement::Outcome::kConfirmed; }

  std::string description;
  bool is_uniform = false;
  Mix mix;
  Options options;
  double seconds = 0;
  std::vector<double> layer_seconds;
  Judgement judgement;
};

class Search {
 public:
  Search(const Module& module, const Options& options, const SearchRequest& request)
      : module_(module.Clone()),
        options_(WithoutDumps(options)),
        request_(request),
        runs_(request.interpreter_runs > 0 ? request.interpreter_runs : AffordableRuns(module)) {
    RecordWrittenNames(*module_);
  }

  absl::Status Run() {
    progress_ = {"computing the reference"};
    ASSIGN_OR_RETURN(judge_, Judge::Create(*module_, request_.budget, request_.input_sets,
                                           request_.results, Running()));
    progress_ = {"timing uniform settings"};
    ASSIGN_OR_RETURN(const Build lowest, BuildWith(WithPrecision(options_, kLowestPrecision)));
    device_ = lowest.report.device();
    layers_.emplace(lowest);
    ASSIGN_OR_RETURN(uniform_, SurveyUniformSettings(*layers_, [&](const Precision& precision) {
                       ++progress_.done;
                       return BuildWith(WithPrecision(options_, precision));
                     }));
    RETURN_IF_ERROR(TryUniform(uniform_.front()));
    if (!trials_.front().passed()) return absl::OkStatus();
    // Measuring takes longest, so an early end should find something good already there.
    RETURN_IF_ERROR(TryUniform(LikelySetting()));
    RETURN_IF_ERROR(MeasureLayers(*lowest.optimized));
    RETURN_IF_ERROR(FindBestUniform());
    return FindBestMix();
  }

  PrecisionSearch Findings() const {
    const Measure measure = request_.budget.measure;
    PrecisionSearch findings;
    findings.set_format_version(kFormatVersion);
    findings.set_module(Printable(module_->name()));
    findings.set_device(Printable(device_));
    findings.set_measure(std::string(Name(measure)));
    findings.set_budget(request_.budget.figure);
    if (trials_.empty()) return findings;
    findings.set_searched_inputs(judge_->searched().ToString());
    findings.set_held_out_inputs(judge_->held_out().ToString());
    for (const Trial& trial : trials_) {
      PrecisionSearch::Trial& entry = *findings.add_trials();
      entry.set_description(trial.description);
      entry.set_is_uniform(trial.is_uniform);
      entry.set_device_seconds(trial.seconds);
      entry.set_searched_figure(FigureOf(measure, trial.judgement.searched.loss));
      if (const std::optional<Score>& score = trial.judgement.held_out)
        entry.set_held_out_figure(FigureOf(measure, score->loss));
      entry.set_outcome(std::string(Name(trial.judgement.outcome)));
    }
    const Trial* best = Fastest(/*only_uniform=*/false);
    if (best == nullptr) return findings;
    findings.set_best(static_cast<int>(best - trials_.data()));
    findings.set_best_uniform(static_cast<int>(Fastest(/*only_uniform=*/true) - trials_.data()));
    findings.set_options(PrintOptionsFile(best->options));
    for (size_t i = 0; i < best->mix.size(); ++i) DescribeLayer(i, *best, *findings.add_layers());
    return findings;
  }

 private:
  RunOptions Running() const {
    return {.host_threads = request_.host_threads,
            .limits = options_.limits,
            .watch = [this](const Progress&) { return Tell(request_.watch, progress_); },
            .rng_seed = SeedOfRun(options_.rng_seed, 0)};
  }

  absl::StatusOr<Build> BuildWith(const Options& options) const {
    return Build::Of(*module_, options, request_.input_sets.front(), Running());
  }

  // Of those that passed, or null.
  const Trial* Fastest(bool only_uniform) const {
    const Trial* best = nullptr;
    for (const Trial& trial : trials_) {
      if (!trial.passed() || (only_uniform && !trial.is_uniform)) continue;
      if (best == nullptr || trial.seconds < best->seconds) best = &trial;
    }
    return best;
  }

  absl::Status Try(std::string description, bool is_uniform, Mix mix, const Build& build) {
    const std::string doing = absl::StrCat("trying ", description);
    progress_ = {doing};
    const absl::StatusOr<Judgement> judgement =
        judge_->Try(build.program,
                    is_uniform ? Judge::Margin::kNone : Judge::Margin::kForOtherInputs, Running());
    progress_ = {"timing mixes"};
    RETURN_IF_ERROR(judgement.status());
    trials_.push_back({std::move(description), is_uniform, std::move(mix), build.program.options(),
                       build.seconds(), layers_->SecondsIn(build), *judgement});
    return request_.after_trial ? request_.after_trial(Findings()) : absl::OkStatus();
  }

  absl::Status TryUniform(const UniformSetting& setting) {
    const std::string description = Describe(setting.precision);
    if (std::ranges::count(trials_, description, &Trial::description) > 0) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Build build, BuildWith(WithPrecision(options_, setting.precision)));
    return Try(description, /*is_uniform=*/true, layers_->Uniform(setting.precision), build);
  }

  // The fastest without the two steps that lose most.
  const UniformSetting& LikelySetting() const {
    return *std::ranges::min_element(uniform_, {}, [](const UniformSetting& setting) {
      const bool is_bold = setting.precision.weights == Options::Format::kBfp4 ||
                           setting.precision.fidelity == Options::MathFidelity::kLoFi;
      return std::pair(is_bold, setting.seconds);
    });
  }

  absl::Status MeasureLayers(const Module& optimized) {
    EvaluationOptions evaluation = Running().ForEvaluator();
    evaluation.watch = request_.watch;
    ASSIGN_OR_RETURN(std::vector<Sensitivity> sensitivities,
                     MeasureSensitivities(optimized, layers_->all(),
                                          {request_.budget.measure, request_.input_sets,
                                           judge_->searched(), runs_, evaluation}));
    losses_.emplace(layers_->all(), std::move(sensitivities));
    return absl::OkStatus();
  }

  Calibration Calibrate() const {
    Calibration calibration(request_.budget, trials_.front().judgement.searched.loss);
    for (const Trial& trial : trials_)
      calibration.Note(losses_->Of(trial.mix), trial.judgement.searched.loss);
    return calibration;
  }

  absl::Status FindBestUniform() {
    std::vector<UniformSetting> by_time = uniform_;
    std::ranges::stable_sort(by_time, {}, &UniformSetting::seconds);
    for (const UniformSetting& setting : by_time) {
      if (setting.seconds >= Fastest(/*only_uniform=*/true)->seconds) break;
      const double expected = Calibrate().LossAt(losses_->Of(layers_->Uniform(setting.precision)));
      // An argmax may survive any error, so a budget of no loss rules nothing out.
      const double allowed = request_.budget.allowed_loss();
      if (allowed == 0 || expected < kHopeless * allowed) RETURN_IF_ERROR(TryUniform(setting));
    }
    return absl::OkStatus();
  }

  // The estimate at which a mix should just pass, with its margin.
  double NextEstimate() const {
    const Score& last = trials_.back().judgement.searched;
    const double margin = last.loss > 0 ? last.cautious_loss / last.loss : 1;
    return Calibrate().EstimateAt(kAim * request_.budget.allowed_loss() / margin);
  }

  // Closes in on the largest estimate at which a mix passes.
  absl::Status FindBestMix() {
    TimeModel times(layers_->all());
    for (const UniformSetting& setting : uniform_)
      times.Learn(layers_->Uniform(setting.precision), setting.layer_seconds);
    double passing = 0;
    double failing = std::numeric_limits<double>::infinity();
    const int64_t rounds = std::clamp(runs_ / kRunsPerMix, kFewestMixes, kMostMixes);
    for (int64_t round = 0; round < rounds && passing * kCloseEnough < failing; ++round) {
      double estimate = NextEstimate();
      if (estimate >= failing) estimate = (passing + failing) / 2;
      if (estimate <= passing) estimate = std::min(2 * passing, (passing + failing) / 2);
      const size_t tried = trials_.size();
      RETURN_IF_ERROR(TryMixWithin(estimate, times));
      if (trials_.size() == tried || trials_.back().passed()) {
        passing = estimate;
      } else {
        failing = std::min(estimate, losses_->Of(trials_.back().mix));
      }
    }
    return absl::OkStatus();
  }

  // A mix may be fused and planned unlike any that the time model knows, so the model learns from
  // its own proposals. The fastest of them gets a trial, unless a faster one has passed.
  absl::Status TryMixWithin(double estimate, TimeModel& times) {
    progress_ = {"timing mixes"};
    std::optional<std::pair<Mix, Build>> fastest;
    // Steps from the highest precision spend the budget best, but some only pay all together.
    const Mix starts[] = {trials_.front().mix, Fastest(/*only_uniform=*/false)->mix};
    for (int i = 0; i < kTimingsPerMix; ++i) {
      Mix mix = FastestMix(times, *losses_, starts[i % 2], estimate);
      if (!timed_.insert(mix).second) continue;
      absl::StatusOr<Build> build = BuildWith(layers_->WithMix(options_, mix));
      if (absl::IsResourceExhausted(build.status())) continue;
      RETURN_IF_ERROR(build.status());
      times.Learn(mix, layers_->SecondsIn(*build));
      if (!fastest || build->seconds() < fastest->second.seconds())
        fastest.emplace(std::move(mix), *std::move(build));
    }
    if (!fastest || fastest->second.seconds() >= Fastest(/*only_uniform=*/false)->seconds)
      return absl::OkStatus();
    const int64_t number = std::ranges::count(trials_, false, &Trial::is_uniform) + 1;
    return Try(absl::StrCat("mix ", number), /*is_uniform=*/false, fastest->first, fastest->second);
  }

  void DescribeLayer(size_t number, const Trial& best, PrecisionSearch::Layer& entry) const {
    const Layer& layer = layers_->all()[number];
    entry.set_name(Printable(layer.name));
    entry.set_operation(Printable(layer.operation));
    entry.set_precision(Describe(best.mix[number]));
    if (uniform_.front().precision == Precision())
      entry.set_default_seconds(uniform_.front().layer_seconds[number]);
    entry.set_device_seconds(best.layer_seconds[number]);
    if (!losses_) return;
    // A correlation falls by half the square of the error.
    const double factor = request_.budget.measure == Measure::kRelativeError ? 1 : 2;
    const auto error = [&](const Precision& precision) {
      return std::sqrt(factor * losses_->OfLayer(number, precision));
    };
    const Precision& low = kLowestPrecision;
    entry.set_error(error(best.mix[number]));
    if (!layer.products.empty()) entry.set_error_at_lofi(error({low.fidelity, low.f32_matmul}));
    if (!layer.weights.empty()) entry.set_error_of_bfp4_weights(error({.weights = low.weights}));
    if (!layer.activations.empty())
      entry.set_error_of_bfp8_activations(error({.activations = low.activations}));
    if (!layer.kv_caches.empty())
      entry.set_error_of_bfp8_kv_cache(error({.kv_cache = low.kv_cache}));
  }

  const std::unique_ptr<Module> module_;
  const Options options_;
  const SearchRequest& request_;
  const int64_t runs_;
  Progress progress_;

  // What has been learnt so far, in order.
  std::optional<Judge> judge_;
  std::string device_;
  std::optional<Layers> layers_;
  std::vector<UniformSetting> uniform_;
  std::optional<LossModel> losses_;
  std::set<Mix> timed_;
  std::vector<Trial> trials_;
};

}  // namespace

absl::StatusOr<PrecisionSearch> SearchPrecision(const Module& module, const Options& options,
                                                const SearchRequest& request) {
  RETURN_IF_ERROR(CheckPrecisionIsOpen(options));
  if (request.input_sets.empty()) {
    return Error(absl::StatusCode::kInvalidArgument, module.name(), "the search has no inputs",
                 "give it one set or more");
  }
  Search search(module, options, request);
  absl::Status status = search.Run();
  PrecisionSearch findings = search.Findings();
  const bool was_ended = absl::IsCancelled(status) || absl::IsDeadlineExceeded(status);
  if (!status.ok() && !(was_ended && findings.has_best())) return status;
  findings.set_ended_early(was_ended);
  return findings;
}

}  // namespace tilewright::tuning
