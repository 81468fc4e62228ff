#include "backends/tensix/runtime/executor.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/tensix/runtime/authorship.h"
#include "backends/tensix/runtime/tiled_array.h"
#include "backends/tensix/runtime/tracer.h"
#include "hlo/evaluator/evaluator.h"
#include "xla/host_memory.h"
#include "xla/limit_table.h"
#include "xla/literal_ops.h"
#include "xla/parallel.h"
#include "xla/status.h"
#include "xla/strided_copy.h"

namespace tilewright::tensix {
namespace {

// Without values, the tensors that may steer are followed through values up to this size.
constexpr int64_t kMostIntermediateBytes = 1 << 20;

// Builds a value of `shape` from the leaves that `next` gives, depth first.
absl::StatusOr<Literal> Assemble(const Shape& shape,
                                 absl::FunctionRef<absl::StatusOr<Literal>()> next) {
  if (!shape.is_tuple()) return next();
  std::vector<Literal> elements;
  for (const Shape& element : shape.elements()) {
    ASSIGN_OR_RETURN(elements.emplace_back(), Assemble(element, next));
  }
  return Literal::Tuple(std::move(elements));
}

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
        chip_(
            runnable.target.device(),
            {!options.timing_only, runnable.target.options().tensix_poison && !options.timing_only,
             HostThreadCount(options.host_threads)}),
        known_(image_.tensors.size()),
        guessed_once_(image_.steps.size()),
        execution_(execution) {
    for (const Tensor& tensor : image_.tensors) sizes_.push_back(tensor.shape.dims());
    execution_.steps.resize(image_.steps.size());
  }

  absl::Status Run(absl::Span<const Literal> arguments) {
    const std::vector<Literal> leaves =
        Literal::Tuple({arguments.begin(), arguments.end()}).Leaves();
    RETURN_IF_ERROR(Start(leaves.size()));
    for (size_t i = 0; i < leaves.size(); ++i) RETURN_IF_ERROR(Put(image_.arguments[i], leaves[i]));
    RETURN_IF_ERROR(TakeSteps([&](Executor& other) { return other.Run(arguments); }));
    if (options_.timing_only) return absl::OkStatus();
    const int* next = image_.results.data();
    ASSIGN_OR_RETURN(execution_.result,
                     Assemble(image_.result_shape, [&] { return Get(*next++); }));
    return absl::OkStatus();
  }

  absl::Status Run(absl::Span<const DeviceArgument> arguments) {
    RETURN_IF_ERROR(Start(arguments.size()));
    std::map<int, std::shared_ptr<TiledArray>> donated;  // By tensor.
    for (size_t i = 0; i < arguments.size(); ++i) {
      const int tensor = image_.arguments[i];
      auto tiled = std::dynamic_pointer_cast<TiledArray>(arguments[i].array);
      if (tiled != nullptr && !tiled->CanStandFor(image_.tensors[tensor], banks())) tiled = nullptr;
      RETURN_IF_ERROR(
          Tell(options_.watch, {"loading", static_cast<int64_t>(i), std::ssize(arguments)}));
      RETURN_IF_ERROR(tiled != nullptr && !options_.timing_only
                          ? PutPages(tensor, *tiled)
                          : PutConverted(tensor, *arguments[i].array));
      if (arguments[i].may_overwrite) donated[tensor] = std::move(tiled);
    }
    RETURN_IF_ERROR(TakeSteps([&](Executor& other) { return other.Run(arguments); }));
    if (options_.timing_only) return absl::OkStatus();
    for (const int tensor : image_.results) {
      ASSIGN_OR_RETURN(execution_.result_arrays.emplace_back(),
                       GetPages(tensor, std::move(donated[tensor])));
    }
    return absl::OkStatus();
  }

 private:
  // Simulating a launch takes the host about as long as this many of the evaluator's steps.
  static constexpr int64_t kStepsPerLaunch = 100;
  static constexpr int64_t kStepsBeforeLookingAhead = 200 * kStepsPerLaunch;

  int banks() const { return resources_.device->dram_banks; }

  absl::Status Start(size_t argument_count) {
    if (argument_count != image_.arguments.size() && (argument_count > 0 || !options_.timing_only))
      return Inconsistent("the number of arguments");
    if (options_.trace != nullptr) {
      ASSIGN_OR_RETURN(tracer_, Tracer::Create(image_, *resources_.device, *options_.trace));
    }
    if (!options_.timing_only) {
      RETURN_IF_ERROR(CheckHostMemory(HostBytesOf(image_, banks()), options_.limits,
                                      "the simulated chip", "keep time alone with --timing_only"));
    }
    for (int tensor = 0; tensor < std::ssize(image_.tensors); ++tensor) {
      if (const std::optional<Literal>& constant = image_.tensors[tensor].constant)
        RETURN_IF_ERROR(Put(tensor, *constant));
    }
    return absl::OkStatus();
  }

  // Only a forged executable, or a fault of ours, comes to this.
  static absl::Status Inconsistent(absl::string_view what) {
    return absl::InternalError(absl::StrCat("the executable contradicts itself on ", what));
  }

  using RunAgain = absl::FunctionRef<absl::Status(Executor&)>;

  // With values, an endless loop could take hours to use up its steps. Time alone takes a moment,
  // and goes the same way unless it has to guess.
  absl::Status LookAhead(RunAgain run_again) const {
    const RunOptions options = {
        .timing_only = true, .limits = options_.limits, .watch = options_.watch};
    Execution unwanted;
    Executor scout(runnable_, options, unwanted);
    scout.profiles_ = profiles_;
    const absl::Status status = run_again(scout);
    return scout.repeats_ > options.limits.steps && !scout.has_guessed_ ? status : absl::OkStatus();
  }

  absl::Status TakeSteps(RunAgain run_again) {
    for (const int tensor : image_.arguments) execution_.boundary_bytes += Bytes(tensor);
    bool looks_ahead = !options_.timing_only;
    for (int s = 0; s < std::ssize(image_.steps);) {
      RETURN_IF_ERROR(Tell(options_.watch, {"simulating", s, std::ssize(image_.steps)}));
      ASSIGN_OR_RETURN(const int next, Take(s));
      if (next <= s) repeats_ += kStepsPerLaunch * (s - next + 1);
      if (repeats_ > options_.limits.steps) {
        return image_.steps[s].site.Error(
            absl::StatusCode::kResourceExhausted,
            absl::StrCat("does not end within ", NameLimit(options_.limits, &Limits::steps)),
            "check the condition of the loop, or raise the limit");
      }
      if (repeats_ > kStepsBeforeLookingAhead && std::exchange(looks_ahead, false))
        RETURN_IF_ERROR(LookAhead(run_again));
      s = next;
    }
    for (const int tensor : image_.results) {
      if (image_.tensors[tensor].kind == Tensor::Kind::kResult)
        execution_.boundary_bytes += Bytes(tensor);
    }
    if (tracer_ != nullptr) tracer_->Finish();
    return absl::OkStatus();
  }

  double Bytes(int number) const {
    return static_cast<double>(Product(sizes_[number])) * BytesPerElement(image_.tensors[number]);
  }

  bool IsKnown(int tensor) const { return !options_.timing_only || known_[tensor].has_value(); }

  absl::Status Resize(int tensor, DimSpan sizes) {
    const Dims& bounds = image_.tensors[tensor].shape.dims();
    if (!std::ranges::equal(sizes, bounds,
                            [](int64_t n, int64_t most) { return n >= 0 && n <= most; }))
      return Inconsistent(absl::StrCat("the sizes of %", image_.tensors[tensor].name));
    sizes_[tensor].assign(sizes.begin(), sizes.end());
    return absl::OkStatus();
  }

  absl::Status Put(int number, const Literal& value) {
    const Tensor& tensor = image_.tensors[number];
    if (value.shape().type() != tensor.shape.type())
      return Inconsistent(absl::StrCat("the type of %", tensor.name));
    RETURN_IF_ERROR(Resize(number, value.shape().dims()));
    if (!options_.timing_only)
      return WriteTensor(chip_, resources_, tensor, value, options_.host_threads);
    known_[number] =
        value.shape().byte_size() <= kSteeringBytes ? std::optional(value) : std::nullopt;
    return absl::OkStatus();
  }

  absl::Status PutPages(int tensor, const TiledArray& array) {
    ASSIGN_OR_RETURN(const Places places, PlacesOf(chip_, resources_, image_.tensors[tensor]));
    array.CopyTo(places, options_.host_threads);
    return Resize(tensor, array.shape().dims());
  }

  absl::Status PutConverted(int tensor, const DeviceArray& array) {
    if (options_.timing_only && array.shape().byte_size() > kSteeringBytes)
      return Resize(tensor, array.shape().dims());
    ASSIGN_OR_RETURN(const Literal value, array.Read(options_.host_threads));
    return Put(tensor, value);
  }

  // Into `array`, unless that is null.
  absl::StatusOr<std::shared_ptr<TiledArray>> GetPages(int number,
                                                       std::shared_ptr<TiledArray> array) {
    const Tensor& tensor = image_.tensors[number];
    if (array == nullptr) {
      ASSIGN_OR_RETURN(array, TiledArray::Allocate(tensor, banks()));
    }
    ASSIGN_OR_RETURN(const Places places, PlacesOf(chip_, resources_, tensor));
    array->CopyFrom(places, tensor, sizes_[number], options_.host_threads);
    return array;
  }

  absl::StatusOr<Literal> Get(int tensor) {
    if (options_.timing_only) return *known_[tensor];
    return ReadTensor(chip_, resources_, image_.tensors[tensor], sizes_[tensor],
                      options_.host_threads);
  }

  // Returns the next step.
  absl::StatusOr<int> Take(int s) {
    const ImageStep& step = image_.steps[s];
    switch (step.kind) {
      case Step::Kind::kJump:
        return step.targets[0];
      case Step::Kind::kBranch:
        return Branch(s);
      case Step::Kind::kKernel:
        RETURN_IF_ERROR(IsObserved(step) ? LaunchObserved(s) : Launch(s));
        break;
      case Step::Kind::kGetSize:
        RETURN_IF_ERROR(
            Put(step.outputs[0],
                Literal::FromInteger(ElementType::kS32, sizes_[step.inputs[0]][step.dimension])));
        break;
      case Step::Kind::kSetSize:
        RETURN_IF_ERROR(SetSize(step));
        break;
      default:
        ++execution_.steps[s].launches;
        RETURN_IF_ERROR(OnHost(step));
    }
    return s + 1;
  }

  absl::StatusOr<int> Branch(int s) {
    const ImageStep& step = image_.steps[s];
    if (!IsKnown(step.inputs[0])) {
      has_guessed_ = true;
      for (int guessed = s + 1; guessed < (step.targets.size() > 1 ? step.targets[1] : s);
           ++guessed)
        execution_.steps[guessed].assumed_data = true;
      guessed_once_[s] = step.is_loop && !guessed_once_[s];
      return step.targets[step.is_loop && !guessed_once_[s] ? 1 : 0];
    }
    ASSIGN_OR_RETURN(const Literal selector, Get(step.inputs[0]));
    const int64_t value = selector.GetInteger(0);
    if (selector.shape().type() == ElementType::kPred) return step.targets[value != 0 ? 0 : 1];
    return value >= 0 && value < std::ssize(step.targets) ? step.targets[value]
                                                          : step.targets.back();
  }

  absl::Status SetSize(const ImageStep& step) {
    const int64_t bound = image_.tensors[step.outputs[0]].shape.dim(step.dimension);
    int64_t size = bound;
    has_guessed_ |= !IsKnown(step.inputs[1]);
    if (IsKnown(step.inputs[1])) {
      ASSIGN_OR_RETURN(const Literal given, Get(step.inputs[1]));
      size = given.GetInteger(0);
    }
    if (size < 0 || size > bound) {
      return step.site.Error(
          absl::StatusCode::kInvalidArgument,
          absl::StrCat("the size ", size, " is not between 0 and its bound of ", bound),
          "pass a smaller size, or raise the bound");
    }
    sizes_[step.outputs[0]][step.dimension] = size;
    known_[step.outputs[0]].reset();
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Literal>> OperandsOf(const ImageStep& step,
                                                  const Instruction& instruction) {
    std::vector<Literal> operands;
    const int* next = step.inputs.data();
    for (const Instruction* operand : instruction.operands()) {
      ASSIGN_OR_RETURN(operands.emplace_back(),
                       Assemble(operand->shape(), [&] { return Get(*next++); }));
    }
    return operands;
  }

  absl::Status OnHost(const ImageStep& step) {
    int64_t result_bytes = 0;
    for (const int tensor : step.outputs) result_bytes += image_.tensors[tensor].shape.byte_size();
    if (!std::ranges::all_of(step.inputs, [&](int tensor) { return IsKnown(tensor); }) ||
        (options_.timing_only && result_bytes > kSteeringBytes)) {
      for (const int tensor : step.outputs) known_[tensor].reset();
      return absl::OkStatus();
    }
    if (step.is_copy) {
      ASSIGN_OR_RETURN(const Literal value, Get(step.inputs[0]));
      return Put(step.outputs[0], value);
    }
    const Instruction& instruction = *image_.HostInstructions()[step.on_host];
    ASSIGN_OR_RETURN(const std::vector<Literal> operands, OperandsOf(step, instruction));
    ASSIGN_OR_RETURN(const Literal result,
                     Evaluate(instruction, operands, options_.ForEvaluator()));
    for (size_t leaf = 0; const Literal& value : result.Leaves())
      RETURN_IF_ERROR(Put(step.outputs[leaf++], value));
    return absl::OkStatus();
  }

  int64_t ValueOf(const ImageStep& step, const LaunchSymbol& symbol) const {
    const int tensor = step.TensorAt(symbol.tensor);
    switch (symbol.kind) {
      case LaunchSymbol::Kind::kAddress:
        return image_.tensors[tensor].address;
      case LaunchSymbol::Kind::kSize:
        return sizes_[tensor][symbol.position];
      default:
        return known_[tensor] && known_[tensor]->shape().is_array() &&
                       symbol.position < known_[tensor]->shape().element_count()
                   ? known_[tensor]->GetInteger(symbol.position)
                   : 0;
    }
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
    const int* next = step.outputs.data();
    ASSIGN_OR_RETURN(const Literal result,
                     Assemble(planned.instruction->shape(), [&] { return Get(*next++); }));
    const auto writer_of = [&](int64_t leaf, int64_t position) {
      const std::optional<Core> core =
          CoreThatWrites(*planned.kernel, static_cast<int>(std::ssize(step.inputs) + leaf),
                         IndexAt(position, sizes_[step.outputs[leaf]]));
      return core ? absl::StrCat("(", core->x, ",", core->y, ")") : "";
    };
    return options_.after_kernel({*planned.instruction, operands, result, writer_of});
  }

  absl::Status Launch(int s) {
    const ImageStep& step = image_.steps[s];
    StepRecord& record = execution_.steps[s];
    if (step.kernel < 0) return absl::OkStatus();
    const ImageKernel& kernel = image_.kernels[step.kernel];
    auto value_of = [&](const LaunchSymbol& symbol) { return ValueOf(step, symbol); };

    ASSIGN_OR_RETURN(const std::shared_ptr<const KernelProfile> profile, Simulate(step));
    if (tracer_ != nullptr) tracer_->AddLaunch(s, profile);
    ++record.launches;
    record.cycles += profile->cycles;
    record.dram_bytes += profile->dram_bytes;
    record.noc_bytes += profile->noc_bytes;
    record.assumed_data |=
        profile->assumed_data && std::ranges::any_of(kernel.lookups, [&](const auto& lookup) {
          return !lookup.is_fixed || !IsKnown(step.TensorAt(lookup.tensor));
        });
    if (record.longest == nullptr || profile->cycles > record.longest->cycles)
      record.longest = profile;
    for (const Formulas& loops : kernel.contractions) {
      double flops = 2;
      for (const int64_t size : loops.Evaluate(value_of)) flops *= static_cast<double>(size);
      record.matrix_flops += flops;
    }

    for (const ImageKernel::Output& output : kernel.outputs) {
      if (step.updates_in_place) break;
      const Dims& copied = sizes_[step.TensorAt(0)];
      RETURN_IF_ERROR(Resize(step.TensorAt(output.tensor),
                             step.is_copy ? std::vector(copied.begin(), copied.end())
                                          : output.sizes.Evaluate(value_of)));
    }
    if (!options_.timing_only) return absl::OkStatus();
    return step.is_copy ? OnHost(step) : FollowSmallResults(step);
  }

  // Result by result, since a loop's counter may share its kernel with work on unknown data.
  absl::Status FollowSmallResults(const ImageStep& step) {
    if (step.on_host < 0) {
      for (const int tensor : step.outputs) known_[tensor].reset();
      return absl::OkStatus();
    }
    const Computation& body = image_.HostInstructions()[step.on_host]->callee();
    std::vector<std::optional<Literal>> values(body.id_bound());
    for (const Instruction* instruction : body.PostOrder()) {
      ASSIGN_OR_RETURN(values[instruction->id()], ValueIfKnown(step, *instruction, values));
    }
    const Instruction& root = body.root();
    const bool is_tuple = root.opcode() == Opcode::kTuple;
    for (int64_t i = 0; i < std::ssize(step.outputs); ++i) {
      const std::optional<Literal>& value = values[(is_tuple ? root.operand(i) : root).id()];
      known_[step.outputs[i]].reset();
      if (value) RETURN_IF_ERROR(Put(step.outputs[i], value->Leaves()[is_tuple ? 0 : i]));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<Literal>> ValueIfKnown(
      const ImageStep& step, const Instruction& instruction,
      const std::vector<std::optional<Literal>>& values) const {
    if (const auto* parameter = instruction.attributes_if<ParameterNumber>())
      return known_[step.inputs[parameter->number]];
    if (instruction.shape().byte_size() > kMostIntermediateBytes) return std::nullopt;
    std::vector<Literal> operands;
    for (const Instruction* operand : instruction.operands()) {
      const std::optional<Literal>& value = values[operand->id()];
      if (!value) return std::nullopt;
      operands.push_back(*value);
    }
    return Evaluate(instruction, operands, options_.ForEvaluator());
  }

  // Addresses do not change a kernel's time, so equal layers are timed once.
  absl::StatusOr<std::shared_ptr<const KernelProfile>> Simulate(const ImageStep& step) {
    const ImageKernel& kernel = image_.kernels[step.kernel];
    auto value_of = [&](const LaunchSymbol& symbol) { return ValueOf(step, symbol); };
    std::vector<int64_t> circumstances(kernel.circumstances.size());
    std::ranges::transform(kernel.circumstances, circumstances.begin(), value_of);
    std::shared_ptr<const KernelProfile>& profile =
        profiles_[{step.kernel, std::move(circumstances)}];
    if (profile != nullptr && options_.timing_only) return profile;

    const std::vector<int64_t> values = kernel.arguments.Evaluate(value_of);
    std::vector<std::vector<int64_t>> arguments(kernel.kernel.cores.size());
    const size_t each = values.size() / arguments.size();
    for (size_t core = 0; core < arguments.size(); ++core)
      arguments[core].assign(values.data() + core * each, values.data() + (core + 1) * each);
    chip_.DiscardL1(kernel.kernel.buffers.front().address, kernel.l1_bytes);
    if (!step.updates_in_place) Discard(step.outputs);
    const std::string& name = step.site.name;
    if (profile != nullptr && kernel.lookups.empty()) {
      RETURN_IF_ERROR(chip_.RunUntimed(name, kernel.kernel, arguments));
      return profile;
    }
    const int64_t intervals = tracer_ != nullptr ? tracer_->IntervalsFor(step.kernel) : 0;
    ASSIGN_OR_RETURN(KernelProfile measured, chip_.Run(name, kernel.kernel, arguments, intervals));
    return profile = std::make_shared<KernelProfile>(std::move(measured));
  }

  // In the checking mode, what a kernel should write first must not pass for right by being stale.
  void Discard(const std::vector<int>& tensors) {
    for (const int number : tensors) {
      const Tensor& tensor = image_.tensors[number];
      if (tensor.placement.in_l1) {
        chip_.DiscardL1(tensor.address, tensor.BytesInEach(resources_.cores()));
      } else {
        chip_.DiscardDram(tensor.address, tensor.BytesInEach(resources_.device->dram_banks));
      }
    }
  }

  const Runnable& runnable_;
  const Image& image_;
  const DeviceProgram* program_;
  const Resources& resources_;
  const RunOptions& options_;
  Simulator chip_;
  int64_t repeats_ = 0;  // The steps that loops have taken.
  bool has_guessed_ = false;
  std::vector<Dims> sizes_;                    // By tensor.
  std::vector<std::optional<Literal>> known_;  // By tensor, when there are no values.
  std::vector<bool> guessed_once_;             // By step.
  std::map<std::pair<int, std::vector<int64_t>>, std::shared_ptr<const KernelProfile>> profiles_;
  std::unique_ptr<Tracer> tracer_;  // Null unless the options ask.
  Execution& execution_;
};

}  // namespace

absl::Status Execute(const Runnable& runnable, absl::Span<const Literal> arguments,
                     const RunOptions& options, Execution& execution) {
  return Executor(runnable, options, execution).Run(arguments);
}

absl::Status Execute(const Runnable& runnable, absl::Span<const DeviceArgument> arguments,
                     const RunOptions& options, Execution& execution) {
  return Executor(runnable, options, execution).Run(arguments);
}

absl::StatusOr<Execution> Execute(const DeviceProgram& program, absl::Span<const Literal> arguments,
                                  const RunOptions& options) {
  Execution execution;
  RETURN_IF_ERROR(
      Execute({MakeImage(program), *program.target, &program}, arguments, options, execution));
  return execution;
}

}  // namespace tilewright::tensix
