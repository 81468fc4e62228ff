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

  void TryMerge(int kept, int gone) {
    if (program_.tensors[gone].kind != Tensor::Kind::kScratch) std::swap(kept, gone);
    const Tensor& a = program_.tensors[kept];
    const Tensor& b = program_.tensors[gone];
    if (kept == gone || b.kind != Tensor::Kind::kScratch ||
        Tiling::Of(a.shape) != Tiling::Of(b.shape))
      return;
    for (const Lifetime& stretch : lifetimes_[gone]) {
      if (std::ranges::any_of(lifetimes_[kept],
                              [&](const Lifetime& other) { return other.Overlaps(stretch); }))
        return;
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
