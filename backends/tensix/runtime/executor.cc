#include "backends/tensix/runtime/executor.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/tensix/runtime/authorship.h"
#include "backends/tensix/runtime/kernel_timing.h"
#include "backends/tensix/runtime/mesh.h"
#include "backends/tensix/runtime/navigator.h"
#include "backends/tensix/runtime/run_tensors.h"
#include "backends/tensix/runtime/tiled_array.h"
#include "backends/tensix/runtime/tracer.h"
#include "hlo/evaluator/evaluator.h"
#include "hlo/spmd/peer.h"
#include "xla/host_memory.h"
#include "xla/limit_table.h"
#include "xla/status.h"
#include "xla/strided_copy.h"

namespace tilewright::tensix {
namespace {

// What a run with values asks of the host. Only the chip's L1s are left out.
HostBytes HostBytesOf(const Image& image, int banks) {
  const auto total = [&](const std::vector<int>& tensors) {
    int64_t bytes = 0;
    for (const int tensor : tensors)
      bytes = std::min(bytes + image.tensors[tensor].shape.byte_size(), kCeilings.host_bytes);
    return bytes;
  };
  int64_t beside_the_chip = total(image.results);
  for (const ImageStep& step : image.steps) {
    if (step.kind == Step::Kind::kHost)
      beside_the_chip = std::max(beside_the_chip, total(step.inputs) + total(step.outputs));
  }
  return {.more = image.dram_bytes_per_bank * banks + beside_the_chip,
          .held = total(image.arguments)};
}

class Executor {
 public:
  Executor(const Runnable& runnable, const RunOptions& options, Execution& execution)
      : runnable_(runnable),
        image_(runnable.image),
        program_(runnable.program),
        resources_(runnable.target.resources()),
        options_(options),
        chip_(runnable.target.device(),
              {.values = !options.timing_only,
               .poison = runnable.target.options().tensix_poison && !options.timing_only,
               .ideal_arithmetic =
                   runnable.target.options().tensix_arithmetic == Options::Arithmetic::kIdeal,
               .host_threads = options.host_threads,
               .dram_bank_bytes = image_.dram_bytes_per_bank,
               .watch = [this](const Progress&) { return Tell(options_.watch, progress_); }}),
        tensors_(image_, chip_, options, execution.certainty),
        navigator_(image_, tensors_, execution),
        execution_(execution) {
    execution_.steps.resize(image_.steps.size());
  }

  absl::Status Run(const Boundary& boundary) {
    RETURN_IF_ERROR(LoadAndStep(boundary));
    return boundary.unload(tensors_);
  }

 private:
  absl::Status LoadAndStep(const Boundary& boundary) {
    RETURN_IF_ERROR(Start());
    RETURN_IF_ERROR(boundary.load(tensors_));
    if (options_.timing_only && tracer_ == nullptr && profiles_.empty()) {
      ASSIGN_OR_RETURN(profiles_, TimeAhead(image_, *resources_.device, tensors_, options_,
                                            MostCyclesOfAKernel()));
    }
    return TakeAllSteps(boundary);
  }

  // Simulating a launch takes the host about as long as this many of the evaluator's steps.
  static constexpr int64_t kStepsPerLaunch = 100;
  static constexpr double kCyclesPerStep = 10'000;
  static constexpr int64_t kStepsBeforeLookingAhead = 200 * kStepsPerLaunch;

  int banks() const { return resources_.device->dram_banks; }
  double MostCyclesOfAKernel() const {
    return kCyclesPerStep * static_cast<double>(options_.limits.steps);
  }

  absl::Status Start() {
    if (options_.trace != nullptr) {
      ASSIGN_OR_RETURN(tracer_, Tracer::Create(image_, *resources_.device, *options_.trace));
    }
    if (!options_.timing_only) {
      RETURN_IF_ERROR(CheckHostMemory(HostBytesOf(image_, banks()), options_.limits,
                                      "the simulated chip", "keep time alone with --timing_only"));
    }
    for (int tensor = 0; tensor < std::ssize(image_.tensors); ++tensor) {
      if (const std::optional<Literal>& constant = image_.tensors[tensor].constant)
        RETURN_IF_ERROR(tensors_.Put(tensor, *constant));
    }
    return absl::OkStatus();
  }

  // The other chips take no part in this one's trials.
  Runnable Alone() const {
    Runnable alone = runnable_;
    alone.peer = nullptr;
    return alone;
  }

  void NoteBound() { execution_.certainty = std::max(execution_.certainty, Certainty::kAtMost); }

  // With values, an endless loop could take hours to use up its steps. Time alone takes a moment,
  // and goes the same way unless it has to guess.
  absl::Status LookAhead(const Boundary& boundary) const {
    const RunOptions options = {
        .timing_only = true, .limits = options_.limits, .watch = options_.watch};
    Execution unwanted;
    const Runnable alone = Alone();
    Executor scout(alone, options, unwanted);
    scout.profiles_ = profiles_;
    const absl::Status status = scout.LoadAndStep(boundary);
    const bool is_endless =
        scout.repeats_ > options.limits.steps && unwanted.certainty == Certainty::kExact;
    return is_endless ? status : absl::OkStatus();
  }

  // Another executor takes the steps, from what this one knows now.
  absl::StatusOr<int64_t> Rehearse(StepRange range) {
    const RunOptions options = {
        .timing_only = true, .limits = options_.limits, .watch = options_.watch};
    Execution rehearsal;
    const Runnable alone = Alone();
    Executor understudy(alone, options, rehearsal);
    understudy.tensors_.TakeOver(tensors_);
    understudy.repeats_ = repeats_;
    std::swap(understudy.profiles_, profiles_);
    for (int s = range.begin; s < range.end;) {
      ASSIGN_OR_RETURN(s, understudy.Advance(s));
    }
    std::swap(understudy.profiles_, profiles_);
    repeats_ = understudy.repeats_;
    for (int s = range.begin; s < range.end; ++s) {
      if (const auto& timed = rehearsal.steps[s].branch_cycles; !timed.empty())
        execution_.steps[s].branch_cycles = timed;
    }
    execution_.certainty = std::max(execution_.certainty, rehearsal.certainty);
    return CyclesIn(range, rehearsal);
  }

  // Takes step `s` within the limits, and returns the next.
  absl::StatusOr<int> Advance(int s) {
    progress_ = {"simulating", s, std::ssize(image_.steps)};
    RETURN_IF_ERROR(Tell(options_.watch, progress_));
    ASSIGN_OR_RETURN(const int next, Take(s));
    if (next <= s) repeats_ += kStepsPerLaunch * (s - next + 1);
    if (repeats_ <= options_.limits.steps) return next;
    return image_.steps[s].site.Error(
        absl::StatusCode::kResourceExhausted,
        absl::StrCat("does not end within ", NameLimit(options_.limits, &Limits::steps)),
        "check the condition of the loop, or raise the limit");
  }

  absl::Status TakeAllSteps(const Boundary& boundary) {
    for (int tensor = 0; tensor < std::ssize(image_.tensors); ++tensor) {
      const Tensor::Kind kind = image_.tensors[tensor].kind;
      if (kind == Tensor::Kind::kArgument || kind == Tensor::Kind::kConstant)
        execution_.boundary_bytes += tensors_.Bytes(tensor);
    }
    bool looks_ahead = !options_.timing_only;
    for (int s = 0; s < std::ssize(image_.steps);) {
      ASSIGN_OR_RETURN(s, Advance(s));
      if (repeats_ > kStepsBeforeLookingAhead && std::exchange(looks_ahead, false))
        RETURN_IF_ERROR(LookAhead(boundary));
    }
    for (const int tensor : image_.results) {
      if (image_.tensors[tensor].kind == Tensor::Kind::kResult)
        execution_.boundary_bytes += tensors_.Bytes(tensor);
    }
    if (tracer_ != nullptr) tracer_->Finish();
    return absl::OkStatus();
  }

  // Returns the next step.
  absl::StatusOr<int> Take(int s) {
    const ImageStep& step = image_.steps[s];
    if (step.kind != Step::Kind::kKernel && step.kind != Step::Kind::kJump)
      ++execution_.steps[s].launches;
    switch (step.kind) {
      case Step::Kind::kJump:
        return navigator_.Jump(s);
      case Step::Kind::kBranch:
        return navigator_.Branch(s, (options_.limits.steps - repeats_) / kStepsPerLaunch,
                                 [this](StepRange range) { return Rehearse(range); });
      case Step::Kind::kKernel:
        RETURN_IF_ERROR(IsObserved(step) ? LaunchObserved(s) : Launch(s));
        break;
      case Step::Kind::kGetSize:
        RETURN_IF_ERROR(tensors_.Put(
            step.outputs[0], Literal::FromInteger(ElementType::kS32,
                                                  tensors_.sizes(step.inputs[0])[step.dimension])));
        break;
      case Step::Kind::kSetSize:
        RETURN_IF_ERROR(SetSize(step));
        break;
      case Step::Kind::kCollective:
        RETURN_IF_ERROR(Collect(s));
        break;
      default:
        RETURN_IF_ERROR(OnHost(step));
    }
    if (runnable_.mesh != nullptr) CreditOverlapEndingAt(s);
    return s + 1;
  }

  // The two steps have been taken one after the other, which gives the same values.
  void CreditOverlapEndingAt(int s) {
    const auto found = runnable_.mesh->overlaps.find(s);
    if (found == runnable_.mesh->overlaps.end()) return;
    const Overlap& overlap = found->second;
    const int64_t saved = overlap.SavedCycles(
        runnable_.mesh->exchanges.at(overlap.collective_step)->cycles, last_kernel_cycles_);
    StepRecord& record = execution_.steps[overlap.collective_step];
    record.cycles -= saved;
    record.saved_cycles += saved;
    clock_ -= saved;
    if (tracer_ != nullptr) tracer_->Shorten(overlap.collective_step, saved);
  }

  // A collective starts when the last chip of its group has come.
  absl::StatusOr<int64_t> StartOf(const Instruction& instruction) {
    int64_t start = clock_;
    if (runnable_.peer == nullptr) return start;
    ASSIGN_OR_RETURN(const std::vector<Dims> groups,
                     GroupsOf(*CollectiveOf(instruction), runnable_.mesh->grid));
    for (const Dims& group : groups) {
      if (std::ranges::count(group, runnable_.chip) == 0) continue;
      ASSIGN_OR_RETURN(const std::vector<Peer::Offer> clocks,
                       runnable_.peer->Meet(instruction, group,
                                            {Literal::FromInteger(ElementType::kS64, clock_)}));
      for (const Peer::Offer& clock : clocks) start = std::max(start, clock[0].GetInteger(0));
    }
    return start;
  }

  absl::Status Collect(int s) {
    const ImageStep& step = image_.steps[s];
    if (runnable_.mesh == nullptr) return InconsistentImage("its chips");
    const Instruction& instruction = *image_.HostInstructions()[step.on_host];
    const auto exchange = runnable_.mesh->exchanges.find(s);
    if (exchange == runnable_.mesh->exchanges.end()) {
      const DeviceGrid grid = runnable_.mesh->grid;
      const int64_t id = instruction.opcode() == Opcode::kReplicaId
                             ? grid.ReplicaOf(runnable_.chip)
                             : grid.PartitionOf(runnable_.chip);
      return tensors_.Put(step.outputs[0], Literal::FromInteger(instruction.type(), id));
    }
    ASSIGN_OR_RETURN(const int64_t start, StartOf(instruction));
    const int64_t cycles = start - clock_ + exchange->second->cycles;
    execution_.steps[s].cycles += cycles;
    clock_ += cycles;
    if (tracer_ != nullptr) tracer_->AddCollective(s, cycles);
    if (!options_.timing_only) return OnHost(step);
    for (const int tensor : step.outputs) tensors_.LeaveOut(tensor);
    return absl::OkStatus();
  }

  absl::Status SetSize(const ImageStep& step) {
    const int64_t bound = image_.tensors[step.outputs[0]].shape.dim(step.dimension);
    int64_t size = bound;
    if (tensors_.IsKnown(step.inputs[1])) {
      ASSIGN_OR_RETURN(const Literal given, tensors_.Get(step.inputs[1]));
      size = given.GetInteger(0);
    } else {
      NoteBound();
    }
    if (size < 0 || size > bound) {
      return step.site.Error(
          absl::StatusCode::kInvalidArgument,
          absl::StrCat("the size ", size, " is not between 0 and its bound of ", bound),
          "pass a smaller size, or raise the bound");
    }
    RETURN_IF_ERROR(tensors_.Expose(step.outputs[0]));
    tensors_.SetSize(step.outputs[0], step.dimension, size);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Literal>> OperandsOf(const ImageStep& step,
                                                  const Instruction& instruction) {
    std::vector<Literal> operands;
    absl::Span<const int> rest = step.inputs;
    for (const Instruction* operand : instruction.operands()) {
      ASSIGN_OR_RETURN(operands.emplace_back(), tensors_.Assemble(operand->shape(), rest));
      rest.remove_prefix(operand->shape().Leaves().size());
    }
    return operands;
  }

  absl::Status OnHost(const ImageStep& step) {
    if (step.is_copy && options_.timing_only)
      return tensors_.Learn(step.outputs[0], Knowledge(tensors_.known(step.inputs[0])));
    int64_t result_bytes = 0;
    for (const int tensor : step.outputs) result_bytes += image_.tensors[tensor].shape.byte_size();
    if (!std::ranges::all_of(step.inputs, [&](int tensor) { return tensors_.IsKnown(tensor); }) ||
        (options_.timing_only && result_bytes > kSteeringBytes)) {
      for (const int tensor : step.outputs) tensors_.LeaveOut(tensor);
      return absl::OkStatus();
    }
    if (step.is_copy) {
      ASSIGN_OR_RETURN(const Literal value, tensors_.Get(step.inputs[0]));
      return tensors_.Put(step.outputs[0], value);
    }
    const Instruction& instruction = *image_.HostInstructions()[step.on_host];
    // Time alone skips large draws, so the small ones would not be those of any real run.
    if (options_.timing_only && instruction.HasSideEffect()) {
      tensors_.Forget(step.outputs);
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const std::vector<Literal> operands, OperandsOf(step, instruction));
    EvaluationOptions evaluation = options_.ForEvaluator();
    evaluation.rng_position = &rng_position_;
    evaluation.peer = runnable_.peer;
    ASSIGN_OR_RETURN(const Literal result, Evaluate(instruction, operands, evaluation));
    for (size_t leaf = 0; const Literal& value : result.Leaves())
      RETURN_IF_ERROR(tensors_.Put(step.outputs[leaf++], value));
    return absl::OkStatus();
  }

  bool IsObserved(const ImageStep& step) const {
    return options_.after_kernel && program_ != nullptr && !options_.timing_only &&
           step.kernel >= 0 && !step.is_copy;
  }

  absl::Status LaunchObserved(int s) {
    const ImageStep& step = image_.steps[s];
    const Step& planned = program_->steps[s];
    ASSIGN_OR_RETURN(const std::vector<Literal> operands, OperandsOf(step, *planned.instruction));
    RETURN_IF_ERROR(Launch(s));
    ASSIGN_OR_RETURN(const Literal result,
                     tensors_.Assemble(planned.instruction->shape(), step.outputs));
    const auto writer_of = [&](int64_t leaf, int64_t position) {
      const std::optional<Core> core =
          CoreThatWrites(*planned.kernel, static_cast<int>(std::ssize(step.inputs) + leaf),
                         IndexAt(position, tensors_.sizes(step.outputs[leaf])));
      return core ? absl::StrCat("(", core->x, ",", core->y, ")") : "";
    };
    return options_.after_kernel({*planned.instruction, operands, result, writer_of});
  }

  // A kernel can do vast work on small tensors, as in a sum over an iota.
  absl::Status CheckLength(const ImageStep& step) const {
    const double cycles = image_.kernels[step.kernel].estimated_cycles;
    if (cycles <= MostCyclesOfAKernel()) return absl::OkStatus();
    return step.site.Error(absl::StatusCode::kResourceExhausted,
                           absl::StrCat("would take about ", cycles, " cycles, more than ",
                                        NameLimit(options_.limits, &Limits::steps), " allows"),
                           "use smaller shapes, or raise the limit");
  }

  absl::Status Launch(int s) {
    const ImageStep& step = image_.steps[s];
    if (step.kernel < 0) {
      // An array with no room for elements still has sizes.
      return step.is_copy ? tensors_.Resize(step.outputs[0], Dims(tensors_.sizes(step.inputs[0])))
                          : absl::OkStatus();
    }
    RETURN_IF_ERROR(CheckLength(step));
    if (step.is_copy) RETURN_IF_ERROR(tensors_.Expose(step.inputs[0]));
    ASSIGN_OR_RETURN(const std::shared_ptr<const KernelProfile> profile, Simulate(step));
    if (tracer_ != nullptr) tracer_->AddLaunch(s, profile);
    RecordLaunch(step, profile, execution_.steps[s]);
    clock_ += last_kernel_cycles_ = profile->cycles;
    execution_.steps[s].hazards += chip_.TakeHazards();
    if (!step.updates_in_place) RETURN_IF_ERROR(ResizeResults(step));
    if (!options_.timing_only) return absl::OkStatus();
    return step.is_copy ? OnHost(step) : FollowSmallResults(step);
  }

  void RecordLaunch(const ImageStep& step, const std::shared_ptr<const KernelProfile>& profile,
                    StepRecord& record) const {
    const ImageKernel& kernel = image_.kernels[step.kernel];
    auto value_of = [&](const LaunchSymbol& symbol) { return tensors_.ValueOf(step, symbol); };
    ++record.launches;
    record.cycles += profile->cycles;
    record.dram_bytes += profile->dram_bytes;
    record.noc_bytes += profile->noc_bytes;
    record.assumed_data |=
        profile->assumed_data && std::ranges::any_of(kernel.lookups, [&](const auto& lookup) {
          return !lookup.is_fixed || !tensors_.IsKnown(step.TensorAt(lookup.tensor));
        });
    if (record.longest == nullptr || profile->cycles > record.longest->cycles)
      record.longest = profile;
    for (const LaunchExprList& loops : kernel.contractions) {
      double flops = 2 * kernel.traits.share_of_real_terms;
      for (const int64_t size : loops.Evaluate(value_of)) flops *= static_cast<double>(size);
      record.matrix_flops += flops;
    }
  }

  absl::Status ResizeResults(const ImageStep& step) {
    auto value_of = [&](const LaunchSymbol& symbol) { return tensors_.ValueOf(step, symbol); };
    for (const ImageKernel::Output& output : image_.kernels[step.kernel].outputs) {
      const Dims& copied = tensors_.sizes(step.TensorAt(0));
      RETURN_IF_ERROR(tensors_.Resize(step.TensorAt(output.tensor),
                                      step.is_copy ? std::vector(copied.begin(), copied.end())
                                                   : output.sizes.Evaluate(value_of)));
    }
    return absl::OkStatus();
  }

  absl::Status FollowSmallResults(const ImageStep& step) {
    if (step.on_host < 0) {
      tensors_.Forget(step.outputs);
      return absl::OkStatus();
    }
    std::vector<Knowledge> operands;
    operands.reserve(step.inputs.size());
    for (const int tensor : step.inputs) operands.push_back(tensors_.known(tensor));
    ASSIGN_OR_RETURN(const std::vector<Knowledge> results,
                     Follow(image_.HostInstructions()[step.on_host]->callee(), operands,
                            options_.ForEvaluator()));
    for (size_t i = 0; i < results.size(); ++i)
      RETURN_IF_ERROR(tensors_.Learn(step.outputs[i], results[i]));
    return absl::OkStatus();
  }

  absl::StatusOr<std::shared_ptr<const KernelProfile>> Simulate(const ImageStep& step) {
    const ImageKernel& kernel = image_.kernels[step.kernel];
    auto value_of = [&](const LaunchSymbol& symbol) { return tensors_.ValueOf(step, symbol); };
    std::vector<int64_t> circumstances(kernel.circumstances.size());
    std::ranges::transform(kernel.circumstances, circumstances.begin(), value_of);
    std::shared_ptr<const KernelProfile>& profile =
        profiles_[{step.kernel, std::move(circumstances)}];
    if (profile != nullptr && options_.timing_only) return profile;

    const std::vector<std::vector<int64_t>> arguments = ArgumentsOf(image_, step, tensors_);
    chip_.DiscardL1(FirstFreeL1Address(*resources_.device), kernel.l1_bytes);
    if (!step.updates_in_place) tensors_.Discard(step.outputs);
    const std::string& name = step.site.name;
    if (profile != nullptr && kernel.lookups.empty()) {
      RETURN_IF_ERROR(chip_.RunUntimed(name, kernel.kernel, arguments));
      return profile;
    }
    const int64_t intervals = tracer_ != nullptr ? tracer_->IntervalsFor(step.kernel) : 0;
    ASSIGN_OR_RETURN(KernelProfile measured, chip_.Run(name, kernel.kernel, arguments, intervals));
    return profile = std::make_shared<KernelProfile>(std::move(measured));
  }

  const Runnable& runnable_;
  const Image& image_;
  const DeviceProgram* program_;
  const Resources& resources_;
  const RunOptions& options_;
  Simulator chip_;
  RunTensors tensors_;
  Navigator navigator_;
  Progress progress_;
  int64_t repeats_ = 0;  // The steps that loops have taken.
  int64_t clock_ = 0;
  int64_t last_kernel_cycles_ = 0;
  uint64_t rng_position_ = 0;
  KnownProfiles profiles_;
  std::unique_ptr<Tracer> tracer_;  // Null unless the options ask.
  Execution& execution_;
};

}  // namespace

absl::Status TakeSteps(const Runnable& runnable, const Boundary& boundary,
                       const RunOptions& options, Execution& execution) {
  return Executor(runnable, options, execution).Run(boundary);
}

}  // namespace tilewright::tensix
