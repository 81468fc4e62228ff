#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/tensix/program/phases.h"
#include "hlo/index/tiling.h"
#include "hlo/leaves.h"
#include "hlo/products.h"
#include "hlo/spmd/devices.h"
#include "passes/control_flow/counter.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

// Weights are worth keeping in L1 over so many trips, if they leave most of it free.
constexpr int64_t kFewestTripsForL1 = 4;
constexpr int64_t kShareOfL1ForWeights = 2;

// A value: one stretch in the life of a tensor.
struct Held {
  int tensor = 0;
  size_t stretch = 0;
};
using Leaves = std::vector<Held>;

// For each leaf of a loop's state, whether the body hands it on untouched.
std::vector<bool> InvariantLeaves(const Computation& body) {
  const Instruction& root = body.root();
  std::vector<bool> invariant;
  for (int64_t i = 0; root.opcode() == Opcode::kTuple && i < root.operand_count(); ++i) {
    const Instruction& element = root.operand(i);
    const bool is_same = element.opcode() == Opcode::kGetTupleElement &&
                         &element.operand(0) == body.parameters()[0] &&
                         element.get<TupleIndex>().index == i;
    invariant.resize(invariant.size() + element.shape().Leaves().size(), is_same);
  }
  invariant.resize(root.shape().Leaves().size());
  return invariant;
}

// Whether a kernel takes the array as it is for a factor of a product.
bool IsMultipliedWhole(const Instruction& array) {
  return array.shape().is_array() && array.shape().is_static() &&
         std::ranges::any_of(array.users(), [&](const Instruction* user) {
           if (user->opcode() != Opcode::kFusion) return IsProduct(*user);
           const auto position =
               std::ranges::find(user->operands(), &array) - user->operands().begin();
           return IsMultipliedWhole(*user->callee().parameters()[position]);
         });
}

class StepLister {
 public:
  explicit StepLister(DeviceProgram& program) : program_(program) {}

  absl::StatusOr<Lifetimes> Run() && {
    const std::vector<Leaves> parameters = ListArguments();
    Donate(parameters);
    ASSIGN_OR_RETURN(Leaves values, List(program_.module->entry(), parameters));
    ListResults(std::move(values));
    return std::move(lifetimes_);
  }

 private:
  std::vector<Leaves> ListArguments() {
    const Module& module = *program_.module;
    std::vector<Leaves> parameters;
    for (const Instruction* parameter : module.entry().parameters()) {
      Leaves& leaves = parameters.emplace_back();
      for (const Shape* leaf : module.entry_layout().parameters[parameters.size() - 1].Leaves()) {
        leaves.push_back(Fixed(parameter->name(), *leaf, Tensor::Kind::kArgument));
        program_.arguments.push_back(leaves.back().tensor);
      }
    }
    return parameters;
  }

  // Makes each donated argument the tensor of the result that aliases it. The others stay -1.
  void Donate(const std::vector<Leaves>& parameters) {
    const Module& module = *program_.module;
    const std::vector<const Shape*> results = module.entry_layout().result.Leaves();
    program_.results.assign(results.size(), -1);
    for (const Alias& alias : module.input_output_aliases()) {
      const size_t result = FirstLeaf(module.entry_layout().result, alias.output_index);
      const size_t leaf =
          FirstLeaf(module.entry_layout().parameters[alias.operand], alias.operand_index);
      if (result >= results.size() || leaf >= parameters[alias.operand].size()) continue;
      const Held donated = parameters[alias.operand][leaf];
      const Shape& shape = program_.tensors[donated.tensor].shape;
      if (!Compatible(shape, *results[result]) ||
          Tiling::Of(shape).order != Tiling::Of(*results[result]).order ||
          Stretch(donated).last != Lifetime::kAfterAll) {
        continue;
      }
      program_.results[result] = donated.tensor;
      Stretch(donated).last = Lifetime::kBeforeAll;
    }
  }

  void ListResults(Leaves values) {
    const Instruction& root = program_.module->entry().root();
    const std::vector<const Shape*> results = program_.module->entry_layout().result.Leaves();
    for (size_t i = 0; i < results.size(); ++i) {
      if (program_.results[i] >= 0) {
        values[i] = CopyToNew(values[i], root);
      } else {
        program_.results[i] =
            NewTensor(absl::StrCat("result", i), *results[i], Tensor::Kind::kResult);
      }
    }
    // A donated argument is overwritten last, since another result may be its old value.
    for (const Tensor::Kind kind : {Tensor::Kind::kResult, Tensor::Kind::kArgument}) {
      for (size_t i = 0; i < results.size(); ++i) {
        if (program_.tensors[program_.results[i]].kind != kind) continue;
        Stretch(Copy(values[i], program_.results[i], root)).last = Lifetime::kAfterAll;
      }
    }
  }

  int64_t now() const { return 2 * std::ssize(program_.steps); }
  Lifetime& Stretch(Held value) { return lifetimes_[value.tensor][value.stretch]; }

  int NewTensor(std::string name, Shape shape, Tensor::Kind kind = Tensor::Kind::kScratch) {
    const Distribution distribution =
        Distribution::InDram(PagesOf(shape), program_.target->device().dram_banks);
    program_.tensors.push_back(
        {std::move(name), std::move(shape), kind, {}, {.distribution = distribution}});
    lifetimes_.emplace_back();
    return static_cast<int>(lifetimes_.size()) - 1;
  }

  Held Define(int tensor, int64_t when) {
    lifetimes_[tensor].push_back({when, when});
    return {tensor, lifetimes_[tensor].size() - 1};
  }

  Held Fixed(const std::string& name, const Shape& shape, Tensor::Kind kind) {
    const Held value = Define(NewTensor(name, shape, kind), Lifetime::kBeforeAll);
    Stretch(value).last = Lifetime::kAfterAll;
    return value;
  }

  int Use(Held value, int64_t when) {
    Stretch(value).last = std::max(Stretch(value).last, when);
    if (!loop_uses_.empty()) loop_uses_.back().push_back(value);
    return value.tensor;
  }

  // The source may die as the destination is born, which is what lets the two be one tensor.
  Held Copy(Held from, int to, const Instruction& cause) {
    Step step{Step::Kind::kCopy, &cause, {Use(from, now())}, {to}};
    const Held copied = Define(to, now() + 1);
    program_.steps.push_back(std::move(step));
    return copied;
  }

  Held CopyToNew(Held from, const Instruction& cause, const Shape* shape = nullptr) {
    const Tensor& source = program_.tensors[from.tensor];
    const int copy = NewTensor(source.name, shape != nullptr ? *shape : source.shape);
    return Copy(from, copy, cause);
  }

  absl::StatusOr<Leaves> List(const Computation& computation,
                              const std::vector<Leaves>& parameters) {
    std::vector<Leaves> values(computation.id_bound());
    for (const Instruction* instruction : OrderForMemory(computation)) {
      if (const auto* parameter = instruction->attributes_if<ParameterNumber>()) {
        values[instruction->id()] = parameters[parameter->number];
        continue;
      }
      std::vector<const Leaves*> operands;
      for (const Instruction* operand : instruction->operands())
        operands.push_back(&values[operand->id()]);
      ASSIGN_OR_RETURN(values[instruction->id()], ListOne(*instruction, operands));
    }
    return std::move(values[computation.root().id()]);
  }

  static Leaves Joined(const std::vector<const Leaves*>& parts) {
    Leaves all;
    for (const Leaves* part : parts) all.insert(all.end(), part->begin(), part->end());
    return all;
  }

  absl::StatusOr<Leaves> ListOne(const Instruction& instruction,
                                 const std::vector<const Leaves*>& operands) {
    switch (instruction.opcode()) {
      case Opcode::kConstant:
        return Constant(instruction);
      case Opcode::kTuple:
        return Joined(operands);
      case Opcode::kGetTupleElement: {
        const auto first = operands[0]->begin() + FirstLeaf(instruction.operand(0).shape(),
                                                            {instruction.get<TupleIndex>().index});
        return Leaves(first, first + LeafCount({instruction.shape()}));
      }
      case Opcode::kAfterAll:
        return Leaves{Fixed(instruction.name(), instruction.shape(), Tensor::Kind::kConstant)};
      case Opcode::kWhile:
        return Loop(instruction, *operands[0]);
      case Opcode::kConditional:
        return Conditional(instruction, operands);
      case Opcode::kGetDimensionSize:
        return Append(Step::Kind::kGetSize, instruction, Joined(operands), {}, instruction.shape());
      case Opcode::kSetDimensionSize:
        return SetSize(instruction, Joined(operands));
      case Opcode::kFusion:
        return Fusion(instruction, Joined(operands));
      default:
        if (IsStructural(instruction)) return *operands[0];
        return Append(InvolvesPeers(instruction) ? Step::Kind::kCollective : Step::Kind::kHost,
                      instruction, Joined(operands), {}, instruction.shape());
    }
  }

  absl::StatusOr<Leaves> Constant(const Instruction& constant) {
    const auto& value = constant.get<ConstantValue>();
    if (value.elided) {
      return constant.Error(
          absl::StatusCode::kInvalidArgument,
          "its values were left out of the text, as constant({...})",
          "dump the module with --xla_dump_large_constants=true, or pass the array as an argument");
    }
    Leaves leaves;
    const std::vector<const Shape*> shapes = constant.shape().Leaves();
    for (Literal& leaf : value.literal.Leaves()) {
      leaves.push_back(Fixed(constant.name(), *shapes[leaves.size()], Tensor::Kind::kConstant));
      program_.tensors.back().constant = std::move(leaf);
    }
    return leaves;
  }

  // A kernel addresses its operands as its body lays them out.
  Leaves Fusion(const Instruction& fusion, Leaves inputs) {
    const Computation& body = fusion.callee();
    const Instruction& root = body.root();
    std::vector<size_t> updated;
    const int64_t count = root.opcode() == Opcode::kScatter              ? root.operand_count() / 2
                          : root.opcode() == Opcode::kDynamicUpdateSlice ? 1
                                                                         : 0;
    Leaves outputs;
    for (int64_t i = 0; i < count; ++i) {
      Held& input = inputs[root.operand(i).get<ParameterNumber>().number];
      outputs.push_back(CopyToNew(input, fusion, root.shape().Leaves()[i]));
      // Unless the kernel also reads the old values, the copy is the last to need them.
      if (std::ranges::count(root.operands(), &root.operand(i)) == 1 &&
          root.operand(i).users().size() == 1) {
        updated.push_back(&input - inputs.data());
        input = outputs.back();
      }
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Shape& wanted = body.parameters()[i]->shape();
      const bool is_laid_out =
          Tiling::Of(program_.tensors[inputs[i].tensor].shape) == Tiling::Of(wanted);
      if (!is_laid_out && std::ranges::count(updated, i) == 0)
        inputs[i] = CopyToNew(inputs[i], fusion, &wanted);
    }
    return Append(Step::Kind::kKernel, fusion, inputs, std::move(outputs), root.shape());
  }

  // The size changes in place, in a copy of the array.
  Leaves SetSize(const Instruction& instruction, Leaves inputs) {
    inputs[0] = CopyToNew(inputs[0], instruction, &instruction.shape());
    return Append(Step::Kind::kSetSize, instruction, inputs, {inputs[0]}, instruction.shape());
  }

  // `outputs` are given only if they are updated in place.
  Leaves Append(Step::Kind kind, const Instruction& instruction, const Leaves& inputs,
                Leaves outputs, const Shape& result) {
    Step step{.kind = kind, .instruction = &instruction, .updates_in_place = !outputs.empty()};
    if (outputs.empty()) {
      for (const Shape* leaf : result.Leaves())
        outputs.push_back(Define(NewTensor(instruction.name(), *leaf), now()));
    }
    for (const Held input : inputs) step.inputs.push_back(Use(input, now() + 1));
    for (const Held output : outputs) step.outputs.push_back(Use(output, now() + 1));
    program_.steps.push_back(std::move(step));
    return outputs;
  }

  int Control(Step::Kind kind, const Instruction& instruction, const Leaves& selector = {}) {
    Append(kind, instruction, selector, {}, Shape());
    return static_cast<int>(program_.steps.size()) - 1;
  }
  int next_step() const { return static_cast<int>(program_.steps.size()); }

  // Arguments stay in DRAM, so the weights that every trip reads whole get copies that need not.
  void CopyWeights(const Instruction& loop, const std::vector<bool>& invariant, Leaves& state) {
    const Resources& grid = program_.target->resources();
    // Only a tensor that products alone read can be narrowed.
    if (program_.target->options().tensix_weight_format != Options().tensix_weight_format) return;
    int64_t room = grid.l1_bytes * grid.cores() / kShareOfL1ForWeights;
    const Instruction& parameter = *loop.callee(0).parameters()[0];
    for (const Instruction* element : parameter.users()) {
      if (element->opcode() != Opcode::kGetTupleElement || !IsMultipliedWhole(*element)) continue;
      const size_t leaf = FirstLeaf(parameter.shape(), {element->get<TupleIndex>().index});
      const int64_t bytes = element->shape().byte_size();
      if (!invariant[leaf] || program_.tensors[state[leaf].tensor].kind == Tensor::Kind::kScratch ||
          bytes > room)
        continue;
      room -= bytes;
      state[leaf] = CopyToNew(state[leaf], loop, &element->shape());
    }
  }

  absl::StatusOr<Leaves> Loop(const Instruction& loop, Leaves state) {
    const Computation& body = loop.callee(0);
    const std::vector<bool> invariant = InvariantLeaves(body);
    const std::vector<const Shape*> shapes = body.parameters()[0]->shape().Leaves();
    auto for_each_carried = [&](auto&& visit) {
      for (size_t i = 0; i < state.size(); ++i) {
        if (!invariant[i]) visit(i);
      }
    };
    // A value that stays until the present step, and a new one that starts there.
    auto hand_over = [&](size_t i, Held value) { state[i] = Define(Use(value, now() - 1), now()); };
    for_each_carried([&](size_t i) { state[i] = CopyToNew(state[i], loop, shapes[i]); });
    const std::optional<Counter> counter = CounterOf(loop);
    const Leaves given = state;
    if (!counter || counter->trips >= kFewestTripsForL1) CopyWeights(loop, invariant, state);
    for_each_carried([&](size_t i) { hand_over(i, state[i]); });

    const int start = next_step();
    loop_uses_.emplace_back();
    // The host knows how often a counted loop runs, and need not ask the device.
    Leaves goes_on;
    if (!counter) {
      ASSIGN_OR_RETURN(goes_on, List(loop.callee(1), {state}));
    }
    for_each_carried([&](size_t i) { Use(state[i], now() + 1); });
    const int test = Control(Step::Kind::kBranch, loop, goes_on);
    if (counter) program_.steps[test].trips = counter->trips;
    ASSIGN_OR_RETURN(Leaves next, List(body, {state}));
    // Through new tensors, since one part of the state may become another.
    for_each_carried([&](size_t i) { next[i] = CopyToNew(next[i], loop); });
    for_each_carried([&](size_t i) { next[i] = Copy(next[i], state[i].tensor, loop); });
    program_.steps[Control(Step::Kind::kJump, loop)].targets = {start};
    program_.steps[test].targets = {test + 1, next_step()};

    // What the loop reads from outside it is needed in every iteration.
    const Leaves used = std::move(loop_uses_.back());
    loop_uses_.pop_back();
    for (const Held value : used) {
      if (Stretch(value).first < 2 * int64_t{start}) Use(value, now() - 1);
    }
    state = given;
    for_each_carried([&](size_t i) { hand_over(i, next[i]); });
    return state;
  }

  absl::StatusOr<Leaves> Conditional(const Instruction& conditional,
                                     const std::vector<const Leaves*>& operands) {
    std::vector<int> tensors;
    for (const Shape* leaf : conditional.shape().Leaves())
      tensors.push_back(NewTensor(conditional.name(), *leaf));
    const int branch = Control(Step::Kind::kBranch, conditional, *operands[0]);
    std::vector<int> exits;
    for (size_t i = 0; i < conditional.callees().size(); ++i) {
      program_.steps[branch].targets.push_back(next_step());
      ASSIGN_OR_RETURN(Leaves values, List(conditional.callee(i), {*operands[i + 1]}));
      for (size_t leaf = 0; leaf < values.size(); ++leaf)
        values[leaf] = Copy(values[leaf], tensors[leaf], conditional);
      for (const Held value : values) Use(value, now() + 1);
      exits.push_back(Control(Step::Kind::kJump, conditional));
    }
    for (const int exit : exits) program_.steps[exit].targets = {next_step()};
    Leaves results;
    for (const int tensor : tensors) results.push_back(Define(tensor, now()));
    return results;
  }

  DeviceProgram& program_;
  Lifetimes lifetimes_;
  std::vector<Leaves> loop_uses_;  // For each open loop.
};

}  // namespace

absl::StatusOr<Lifetimes> ListSteps(DeviceProgram& program) { return StepLister(program).Run(); }

}  // namespace tilewright::tensix
