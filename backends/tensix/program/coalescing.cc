#include <algorithm>
#include <numeric>
#include <utility>

#include "backends/tensix/program/phases.h"
#include "hlo/annotations.h"
#include "hlo/builder.h"
#include "hlo/index/tiling.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

// Whether each element of the input is read only by the core that writes the same element of the
// output, and before it does.
bool ReadsBeforeItWrites(const Nest& nest, int input, int output) {
  const Graph& graph = nest.graph;
  const auto access_of = [&](const Stage& stage) {
    return &graph.stores[stage.output()->store].access;
  };
  const auto writes = [&](const Stage& stage) {
    return stage.output() != nullptr && access_of(stage)->tensor == output;
  };
  const auto store = std::ranges::find_if(nest.stages, writes);
  const bool are_static = std::ranges::all_of(graph.tensors, &Shape::is_static);
  if (std::ranges::count_if(nest.stages, writes) != 1 || !are_static ||
      graph.carried.variable >= 0 ||
      std::ranges::count(graph.lookups, input, [](const Lookup& l) { return l.access.tensor; }) > 0)
    return false;
  for (auto stage = nest.stages.begin(); stage != nest.stages.end(); ++stage) {
    // Cores that share a loop which the store lacks would all read what one of them writes.
    if (!Includes(store->loops(), stage->loops())) return false;
    for (const int read : stage->reads) {
      const Value& value = nest.values[read];
      if (value.source != Value::Source::kInput || graph.access(value.node).tensor != input)
        continue;
      if (stage > store || value.loops != store->loops() || value.feeds_product ||
          value.access.mode == TileAccess::Mode::kElements ||
          graph.access(value.node).index != access_of(*store)->index)
        return false;
    }
  }
  return true;
}

class Coalescer {
 public:
  Coalescer(DeviceProgram& program, Lifetimes lifetimes)
      : program_(program), lifetimes_(std::move(lifetimes)), merged_into_(lifetimes_.size()) {
    std::iota(merged_into_.begin(), merged_into_.end(), 0);
  }

  absl::Status Run() {
    for (const Step& step : program_.steps) {
      if (step.kind == Step::Kind::kCopy) TryMerge(Find(step.inputs[0]), Find(step.outputs[0]));
    }
    RenumberTensors();
    return RenumberSteps();
  }

 private:
  int Find(int tensor) {
    while (merged_into_[tensor] != tensor) {
      merged_into_[tensor] = merged_into_[merged_into_[tensor]];  // Halves the path.
      tensor = merged_into_[tensor];
    }
    return tensor;
  }

  // Whether one kernel is the last to read the old value and writes the new one, and can do that
  // in one place.
  bool MayOverwrite(int input, const Lifetime& old_value, int output, const Lifetime& new_value) {
    if (new_value.first < 0 || new_value.first % 2 != 0 || old_value.last != new_value.first + 1)
      return false;
    const Step& step = program_.steps[new_value.first / 2];
    if (step.kind != Step::Kind::kKernel || step.updates_in_place) return false;
    const auto is = [&](int wanted) {
      return [=, this](int tensor) { return Find(tensor) == wanted; };
    };
    const auto read = std::ranges::find_if(step.inputs, is(input));
    const auto written = std::ranges::find_if(step.outputs, is(output));
    if (std::ranges::count_if(step.inputs, is(input)) != 1 || written == step.outputs.end() ||
        !program_.tensors[output].shape.is_static() ||
        !Compatible(program_.tensors[input].shape, program_.tensors[output].shape))
      return false;
    const absl::StatusOr<std::shared_ptr<const Lowered>> lowered =
        program_.target->Lower(step.instruction->callee());
    return lowered.ok() &&
           std::ranges::all_of((*lowered)->nests.variants, [&](const auto& variant) {
             return ReadsBeforeItWrites(
                 variant.second, static_cast<int>(read - step.inputs.begin()),
                 static_cast<int>(std::ssize(step.inputs) + (written - step.outputs.begin())));
           });
  }

  void TryMerge(int kept, int gone) {
    if (program_.tensors[gone].kind != Tensor::Kind::kScratch) std::swap(kept, gone);
    const Tensor& a = program_.tensors[kept];
    const Tensor& b = program_.tensors[gone];
    if (kept == gone || b.kind != Tensor::Kind::kScratch ||
        Tiling::Of(a.shape) != Tiling::Of(b.shape))
      return;
    for (const Lifetime& stretch : lifetimes_[gone]) {
      const auto clashes = [&](const Lifetime& other) {
        return other.Overlaps(stretch) && !MayOverwrite(kept, other, gone, stretch) &&
               !MayOverwrite(gone, stretch, kept, other);
      };
      if (std::ranges::any_of(lifetimes_[kept], clashes)) return;
    }
    for (const Lifetime& stretch : lifetimes_[gone]) {
      // Joining stretches that touch keeps a long chain of updates from growing a long list.
      auto touching = std::ranges::find(lifetimes_[kept], stretch.first - 1, &Lifetime::last);
      if (touching == lifetimes_[kept].end()) {
        lifetimes_[kept].push_back(stretch);
      } else {
        touching->last = stretch.last;
      }
    }
    merged_into_[gone] = kept;
  }

  void RenumberTensors() {
    std::vector<int> numbers(lifetimes_.size());
    std::vector<Tensor> kept;
    for (int i = 0; i < std::ssize(lifetimes_); ++i) {
      if (Find(i) != i) continue;
      numbers[i] = static_cast<int>(kept.size());
      Tensor& tensor = kept.emplace_back(std::move(program_.tensors[i]));
      tensor.lifetime = {std::ranges::min(lifetimes_[i], {}, &Lifetime::first).first,
                         std::ranges::max(lifetimes_[i], {}, &Lifetime::last).last};
    }
    program_.tensors = std::move(kept);
    auto renumber = [&](std::vector<int>& tensors) {
      for (int& tensor : tensors) tensor = numbers[Find(tensor)];
    };
    renumber(program_.arguments);
    renumber(program_.results);
    for (Step& step : program_.steps) {
      renumber(step.inputs);
      renumber(step.outputs);
    }
  }

  absl::Status RenumberSteps() {
    std::vector<int> kept_before;
    std::vector<Step> kept;
    for (Step& step : program_.steps) {
      kept_before.push_back(static_cast<int>(kept.size()));
      if (step.kind == Step::Kind::kCopy) {
        if (step.inputs == step.outputs || !program_.tensors[step.outputs[0]].shape.is_array())
          continue;
        RETURN_IF_ERROR(MakeReal(step));
      }
      step.updates_in_place |=
          step.kind == Step::Kind::kKernel &&
          std::ranges::find_first_of(step.inputs, step.outputs) != step.inputs.end();
      kept.push_back(std::move(step));
    }
    kept_before.push_back(static_cast<int>(kept.size()));
    for (Step& step : kept) {
      for (int& target : step.targets) target = kept_before[target];
    }
    // A lifetime now covers whole steps, so a copy that stays has its two ends apart.
    for (Tensor& tensor : program_.tensors) {
      auto& [first, last] = tensor.lifetime;
      if (first != Lifetime::kBeforeAll) first = 2 * int64_t{kept_before[first / 2]};
      if (last != Lifetime::kAfterAll)
        last = std::max(
            2 * int64_t{kept_before[std::min<size_t>(last / 2 + 1, kept_before.size() - 1)]} - 1,
            first);
    }
    program_.steps = std::move(kept);
    return absl::OkStatus();
  }

  // Gives a copy that has to stay a fusion of its own.
  absl::Status MakeReal(Step& copy) {
    const Shape& to = program_.tensors[copy.outputs[0]].shape;
    // Tensors that were merged may differ in what is dynamic, so all is copied up to the bounds.
    const Shape from =
        Shape(to.type(), to.dims()).WithLayout(program_.tensors[copy.inputs[0]].shape.layout());
    Builder body(program_.copies->AddComputation("copy"));
    Instruction& copied = body.computation().Add({.opcode = Opcode::kCopy,
                                                  .shape = from.WithLayout(to.layout()),
                                                  .operands = {&body.Parameter(0, from)}});
    body.computation().set_root(copied);
    Builder caller(program_.copies->AddComputation("caller"));
    Instruction& fusion = caller.Add({Opcode::kFusion,
                                      copied.shape(),
                                      {&caller.Parameter(0, from)},
                                      FusionConfig{},
                                      {&body.computation()},
                                      "buffer_copy"});
    fusion.InheritOrigin(*copy.instruction);
    caller.computation().set_root(fusion);
    copy.instruction = &fusion;
    copy.kind = program_.target->Holds(to.type()) ? Step::Kind::kKernel : Step::Kind::kHost;
    copy.is_copy = true;
    return caller.status();
  }

  DeviceProgram& program_;
  Lifetimes lifetimes_;
  std::vector<int> merged_into_;
};

}  // namespace

absl::Status CoalesceCopies(DeviceProgram& program, Lifetimes lifetimes) {
  const Module& module = *program.module;
  program.copies = std::make_unique<Module>("copies");
  program.copies->set_file_name(module.file_name());
  program.copies->mutable_annotations().sources = module.annotations().sources;
  return Coalescer(program, std::move(lifetimes)).Run();
}

}  // namespace tilewright::tensix
