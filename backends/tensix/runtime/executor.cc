#include "backends/tensix/runtime/executor.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/tensix/runtime/authorship.h"
#include "backends/tensix/runtime/tensor_io.h"
#include "hlo/evaluator/evaluator.h"
#include "xla/literal_ops.h"
#include "xla/parallel.h"
#include "xla/status.h"
#include "xla/strided_copy.h"

namespace tilewright::tensix {
namespace {

// Without values, tensors up to this size are still followed, through values up to the second.
constexpr int64_t kSteeringBytes = 256;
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

class Executor {
 public:
  Executor(const DeviceProgram& program, const RunOptions& options)
      : program_(program),
        resources_(program.target->resources()),
        options_(options),
        chip_(
            program.target->device(),
            {!options.timing_only, program.target->options().tensix_poison && !options.timing_only,
             HostThreadCount(options.host_threads)}),
        known_(program.tensors.size()),
        guessed_once_(program.steps.size()) {
    for (const Tensor& tensor : program.tensors) sizes_.push_back(tensor.shape.dims());
    execution_.steps.resize(program.steps.size());
  }

  absl::StatusOr<Execution> Run(absl::Span<const Literal> arguments) && {
    for (int tensor = 0; tensor < std::ssize(program_.tensors); ++tensor) {
      if (const std::optional<Literal>& constant = program_.tensors[tensor].constant)
        RETURN_IF_ERROR(Put(tensor, *constant));
    }
    for (size_t leaf = 0; const Literal& argument : arguments) {
      for (const Literal& value : argument.Leaves())
        RETURN_IF_ERROR(Put(program_.arguments[leaf++], value));
    }
    for (const int tensor : program_.arguments) execution_.boundary_bytes += Bytes(tensor);

    int64_t repeats = 0;
    for (int s = 0; s < std::ssize(program_.steps);) {
      RETURN_IF_ERROR(Tell(options_.watch, {"simulating", s, std::ssize(program_.steps)}));
      ASSIGN_OR_RETURN(const int next, Take(s));
      if (next <= s) repeats += kStepsPerLaunch * (s - next + 1);
      if (repeats > options_.limits.steps) {
        return program_.steps[s].instruction->Error(
            absl::StatusCode::kResourceExhausted,
            absl::StrCat("has not ended within the limit of ", options_.limits.steps, " steps"),
            "check the loop's condition, or raise --max_steps");
      }
      s = next;
    }

    for (const int tensor : program_.results) {
      if (program_.tensors[tensor].kind == Tensor::Kind::kResult)
        execution_.boundary_bytes += Bytes(tensor);
    }
    if (!options_.timing_only) {
      const int* next = program_.results.data();
      ASSIGN_OR_RETURN(execution_.result, Assemble(program_.module->entry_layout().result,
                                                   [&] { return Get(*next++); }));
    }
    return std::move(execution_);
  }

 private:
  // Simulating a launch takes the host about as long as this many of the evaluator's steps.
  static constexpr int64_t kStepsPerLaunch = 100;

  double Bytes(int number) const {
    const Tensor& tensor = program_.tensors[number];
    if (!tensor.shape.is_array()) return 0;
    const double width =
        IsBlockFloat(tensor.placement.format)
            ? static_cast<double>(TileBytes(tensor.placement.format)) / kTileElements
            : ByteWidth(tensor.shape.type());
    return static_cast<double>(Product(sizes_[number])) * width;
  }

  bool IsKnown(int tensor) const { return !options_.timing_only || known_[tensor].has_value(); }

  absl::Status Put(int tensor, const Literal& value) {
    sizes_[tensor] = value.shape().dims();
    if (!options_.timing_only)
      return WriteTensor(chip_, resources_, program_.tensors[tensor], value, options_.host_threads);
    known_[tensor] =
        value.shape().byte_size() <= kSteeringBytes ? std::optional(value) : std::nullopt;
    return absl::OkStatus();
  }

  absl::StatusOr<Literal> Get(int tensor) {
    if (options_.timing_only) return *known_[tensor];
    return ReadTensor(chip_, resources_, program_.tensors[tensor], sizes_[tensor],
                      options_.host_threads);
  }

  // Returns the next step.
  absl::StatusOr<int> Take(int s) {
    const Step& step = program_.steps[s];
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
                Literal::FromInteger(ElementType::kS32,
                                     sizes_[step.inputs[0]][step.instruction->dimensions()[0]])));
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
    const Step& step = program_.steps[s];
    if (!IsKnown(step.inputs[0])) {
      const bool is_loop = step.instruction->opcode() == Opcode::kWhile;
      for (int guessed = s + 1; guessed < (step.targets.size() > 1 ? step.targets[1] : s);
           ++guessed)
        execution_.steps[guessed].assumed_data = true;
      guessed_once_[s] = is_loop && !guessed_once_[s];
      return step.targets[is_loop && !guessed_once_[s] ? 1 : 0];
    }
    ASSIGN_OR_RETURN(const Literal selector, Get(step.inputs[0]));
    const int64_t value = selector.GetInteger(0);
    if (selector.shape().type() == ElementType::kPred) return step.targets[value != 0 ? 0 : 1];
    return value >= 0 && value < std::ssize(step.targets) ? step.targets[value]
                                                          : step.targets.back();
  }

  absl::Status SetSize(const Step& step) {
    const int64_t dimension = step.instruction->dimensions()[0];
    const int64_t bound = step.instruction->shape().dim(dimension);
    int64_t size = bound;
    if (IsKnown(step.inputs[1])) {
      ASSIGN_OR_RETURN(const Literal given, Get(step.inputs[1]));
      size = given.GetInteger(0);
    }
    if (size < 0 || size > bound) {
      return step.instruction->Error(
          absl::StatusCode::kInvalidArgument,
          absl::StrCat("the size ", size, " is not between 0 and its bound of ", bound),
          "pass a smaller size, or raise the bound");
    }
    sizes_[step.outputs[0]][dimension] = size;
    known_[step.outputs[0]].reset();
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Literal>> OperandsOf(const Step& step) {
    std::vector<Literal> operands;
    const int* next = step.inputs.data();
    for (const Instruction* operand : step.instruction->operands()) {
      ASSIGN_OR_RETURN(operands.emplace_back(),
                       Assemble(operand->shape(), [&] { return Get(*next++); }));
    }
    return operands;
  }

  absl::Status OnHost(const Step& step) {
    const Instruction& instruction = *step.instruction;
    if (!std::ranges::all_of(step.inputs, [&](int tensor) { return IsKnown(tensor); }) ||
        (options_.timing_only && instruction.shape().byte_size() > kSteeringBytes)) {
      for (const int tensor : step.outputs) known_[tensor].reset();
      return absl::OkStatus();
    }
    if (step.is_copy) {
      ASSIGN_OR_RETURN(const Literal value, Get(step.inputs[0]));
      return Put(step.outputs[0], value);
    }
    ASSIGN_OR_RETURN(const std::vector<Literal> operands, OperandsOf(step));
    ASSIGN_OR_RETURN(const Literal result,
                     Evaluate(instruction, operands, options_.ForEvaluator()));
    for (size_t leaf = 0; const Literal& value : result.Leaves())
      RETURN_IF_ERROR(Put(step.outputs[leaf++], value));
    return absl::OkStatus();
  }

  int64_t ValueOf(const Step& step, const LaunchSymbol& symbol) const {
    const int tensor = step.TensorAt(symbol.tensor);
    switch (symbol.kind) {
      case LaunchSymbol::Kind::kAddress:
        return program_.tensors[tensor].address;
      case LaunchSymbol::Kind::kSize:
        return sizes_[tensor][symbol.position];
      default:
        return known_[tensor] ? known_[tensor]->GetInteger(symbol.position) : 0;
    }
  }

  bool IsObserved(const Step& step) const {
    return options_.after_kernel && !options_.timing_only && step.kernel != nullptr &&
           !step.is_copy;
  }

  absl::Status LaunchObserved(int s) {
    const Step& step = program_.steps[s];
    ASSIGN_OR_RETURN(const std::vector<Literal> operands, OperandsOf(step));
    RETURN_IF_ERROR(Launch(s));
    const int* next = step.outputs.data();
    ASSIGN_OR_RETURN(const Literal result,
                     Assemble(step.instruction->shape(), [&] { return Get(*next++); }));
    const auto writer_of = [&](int64_t leaf, int64_t position) {
      const std::optional<Core> core =
          CoreThatWrites(*step.kernel, static_cast<int>(std::ssize(step.inputs) + leaf),
                         IndexAt(position, sizes_[step.outputs[leaf]]));
      return core ? absl::StrCat("(", core->x, ",", core->y, ")") : "";
    };
    return options_.after_kernel({*step.instruction, operands, result, writer_of});
  }

  absl::Status Launch(int s) {
    const Step& step = program_.steps[s];
    StepRecord& record = execution_.steps[s];
    if (step.kernel == nullptr) return absl::OkStatus();
    const Nest& nest = step.kernel->nest();
    const Graph& graph = nest.graph;
    auto value_of = [&](const LaunchSymbol& symbol) { return ValueOf(step, symbol); };
    auto size_of = [&](int v) { return SizeAtLaunch(graph, v).Evaluate(value_of); };

    ASSIGN_OR_RETURN(const std::shared_ptr<const KernelProfile> profile, Simulate(step));
    ++record.launches;
    record.cycles += profile->cycles;
    record.dram_bytes += profile->dram_bytes;
    record.noc_bytes += profile->noc_bytes;
    record.assumed_data |=
        profile->assumed_data && std::ranges::any_of(graph.lookups, [&](const Lookup& lookup) {
          return graph.VariablesOf(lookup.access) != 0 ||
                 !std::ranges::all_of(lookup.access.index, &IndexExpr::is_constant) ||
                 !IsKnown(step.inputs[lookup.access.tensor]);
        });
    if (record.longest == nullptr || profile->cycles > record.longest->cycles)
      record.longest = profile;
    for (const Stage& stage : nest.stages) {
      double flops = stage.kind == Stage::Kind::kContract ? 2 : 0;
      for (const int v : stage.order) flops *= static_cast<double>(size_of(v));
      record.matrix_flops += flops;
    }

    for (const Store& store : step.updates_in_place ? std::vector<Store>() : graph.stores) {
      const Shape& shape = graph.tensors[store.access.tensor];
      Dims sizes = step.is_copy ? sizes_[step.inputs[0]] : shape.dims();
      for (int64_t d = 0; d < shape.rank(); ++d) {
        if (shape.is_dynamic(d))
          sizes[d] = store.access.index[d].Evaluate([&](int32_t v) { return size_of(v) - 1; }) + 1;
      }
      sizes_[step.TensorAt(store.access.tensor)] = std::move(sizes);
    }
    if (!options_.timing_only) return absl::OkStatus();
    return step.is_copy ? OnHost(step) : FollowSmallResults(step);
  }

  // Result by result, since a loop's counter may share its kernel with work on unknown data.
  absl::Status FollowSmallResults(const Step& step) {
    const Computation& body = step.instruction->callee();
    std::vector<std::optional<Literal>> values(body.id_bound());
    if (std::ranges::any_of(step.outputs, [&](int t) {
          return program_.tensors[t].shape.byte_size() <= kSteeringBytes;
        })) {
      for (const Instruction* instruction : body.PostOrder()) {
        ASSIGN_OR_RETURN(values[instruction->id()], ValueIfKnown(step, *instruction, values));
      }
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
      const Step& step, const Instruction& instruction,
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
  absl::StatusOr<std::shared_ptr<const KernelProfile>> Simulate(const Step& step) {
    const EmittedKernel& emitted = step.kernel->emitted;
    std::vector<int64_t> circumstances;
    for (const RuntimeArgument& argument : emitted.arguments) {
      argument.by_core[0].Evaluate([&](const LaunchSymbol& symbol) {
        return symbol.kind == LaunchSymbol::Kind::kAddress
                   ? 0
                   : circumstances.emplace_back(ValueOf(step, symbol));
      });
    }
    std::shared_ptr<const KernelProfile>& profile =
        profiles_[{step.kernel.get(), std::move(circumstances)}];
    if (profile != nullptr && options_.timing_only) return profile;

    const std::vector<std::vector<int64_t>> arguments =
        ArgumentsByCore(emitted, [&](const LaunchSymbol& symbol) { return ValueOf(step, symbol); });
    chip_.DiscardL1(emitted.kernel.buffers.front().address, step.kernel->plans[0].l1_bytes);
    if (!step.updates_in_place) Discard(step.outputs);
    const std::string& name = step.instruction->name();
    if (profile != nullptr && step.kernel->nest().graph.lookups.empty()) {
      RETURN_IF_ERROR(chip_.RunUntimed(name, emitted.kernel, arguments));
      return profile;
    }
    ASSIGN_OR_RETURN(KernelProfile measured, chip_.Run(name, emitted.kernel, arguments));
    return profile = std::make_shared<KernelProfile>(std::move(measured));
  }

  // In the checking mode, what a kernel should write first must not pass for right by being stale.
  void Discard(const std::vector<int>& tensors) {
    for (const int number : tensors) {
      const Tensor& tensor = program_.tensors[number];
      if (tensor.placement.in_l1) {
        chip_.DiscardL1(tensor.address, tensor.BytesInEach(resources_.cores()));
      } else {
        chip_.DiscardDram(tensor.address, tensor.BytesInEach(resources_.device->dram_banks));
      }
    }
  }

  const DeviceProgram& program_;
  const Resources& resources_;
  const RunOptions& options_;
  Simulator chip_;
  std::vector<Dims> sizes_;                    // By tensor.
  std::vector<std::optional<Literal>> known_;  // By tensor, when there are no values.
  std::vector<bool> guessed_once_;             // By step.
  std::map<std::pair<const PlannedKernel*, std::vector<int64_t>>,
           std::shared_ptr<const KernelProfile>>
      profiles_;
  Execution execution_;
};

}  // namespace

absl::StatusOr<Execution> Execute(const DeviceProgram& program, absl::Span<const Literal> arguments,
                                  const RunOptions& options) {
  return Executor(program, options).Run(arguments);
}

}  // namespace tilewright::tensix
