#include "tuning/precision/probes.h"

#include <algorithm>
#include <map>

#include "hlo/evaluator/checking/precision.h"
#include "hlo/spmd/devices.h"
#include "xla/status.h"

namespace tilewright::tuning {
namespace {

std::unique_ptr<Module> InF32(const Module& module) {
  const auto is_half = [](const Instruction* instruction) {
    return instruction->type() == ElementType::kBf16 || instruction->type() == ElementType::kF16;
  };
  const bool has_halves = std::ranges::any_of(module.PostOrder(), [&](const Computation* part) {
    return std::ranges::any_of(part->PostOrder(), is_half);
  });
  return has_halves ? WithWiderFloats(module) : module.Clone();
}

const Instruction& AddTap(Instruction& instruction, int operand) {
  Computation& computation = instruction.parent();
  Instruction& value = operand < 0 ? instruction : instruction.operand(operand);
  Instruction& tap =
      computation.Add({.opcode = Opcode::kCopy, .shape = value.shape(), .operands = {&value}});
  if (operand < 0) {
    computation.ReplaceUses(value, tap);
  } else {
    computation.SetOperand(instruction, operand, tap);
  }
  return tap;
}

// For each computation, the first place in `order` that leads to it.
absl::flat_hash_map<const Computation*, size_t> FirstCalls(const std::vector<Instruction*>& order) {
  absl::flat_hash_map<const Computation*, size_t> places;
  for (size_t place = 0; place < order.size(); ++place) {
    for (const Computation* callee : CallPostOrder(order[place]->callees()))
      places.try_emplace(callee, place);
  }
  return places;
}

}  // namespace

// An evaluation of the entry that can stop part of the way, and be copied there.
class Prober::Walk {
 public:
  Walk(const std::vector<Instruction*>& order, const InputSet& inputs)
      : order_(order), inputs_(inputs), values_(order[0]->parent().id_bound()) {
    waiting_users_.resize(values_.size());
    for (const Instruction* instruction : order) {
      for (const Instruction* operand : instruction->operands()) ++waiting_users_[operand->id()];
    }
    ++waiting_users_[root().id()];
  }

  absl::Status AdvanceTo(size_t place, EvaluationOptions options) {
    options.rng_position = &rng_position_;
    for (; next_ < place; ++next_) {
      const Instruction& instruction = *order_[next_];
      if (const auto* parameter = instruction.attributes_if<ParameterNumber>()) {
        values_[instruction.id()] = inputs_[parameter->number];
        continue;
      }
      std::vector<Literal> operands;
      for (const Instruction* operand : instruction.operands()) {
        operands.push_back(values_[operand->id()]);
        if (--waiting_users_[operand->id()] == 0) values_[operand->id()] = Literal();
      }
      ASSIGN_OR_RETURN(values_[instruction.id()], Evaluate(instruction, operands, options));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<Literal> Finish(const EvaluationOptions& options) && {
    RETURN_IF_ERROR(AdvanceTo(order_.size(), options));
    return values_[root().id()];
  }

 private:
  const Instruction& root() const { return order_[0]->parent().root(); }

  const std::vector<Instruction*>& order_;
  const InputSet& inputs_;
  size_t next_ = 0;
  uint64_t rng_position_ = 0;
  std::vector<Literal> values_;  // By id, as is the next.
  std::vector<int> waiting_users_;
};

Prober::Prober(const Module& optimized, const std::vector<Probe>& probes, EvaluationOptions options)
    : module_(InF32(optimized)), options_(std::move(options)) {
  absl::flat_hash_map<std::string, Instruction*> by_name;
  for (const Computation* computation : module_->PostOrder()) {
    for (Instruction* instruction : computation->PostOrder())
      by_name[instruction->name()] = instruction;
  }
  for (const Probe& probe : probes) {
    Taps& taps = taps_.emplace_back();
    for (const Probe::Point& point : probe.points)
      taps[&AddTap(*by_name.at(point.instruction), point.operand)] = point.rounding;
  }
}

EvaluationOptions Prober::Rounded(const Taps& taps) const {
  EvaluationOptions options = options_;
  options.adjust = [&taps, threads = options.threads](const Instruction& made, Literal& value) {
    if (const auto tap = taps.find(&made); tap != taps.end())
      value = Round(value, tap->second, made.shape(), threads);
  };
  return options;
}

absl::StatusOr<Literal> Prober::Undisturbed(const InputSet& inputs) const {
  return Evaluate(module_->entry(), inputs, options_);
}

absl::Status Prober::Run(const InputSet& inputs,
                         absl::FunctionRef<absl::Status(size_t, const Literal&)> take) const {
  // Several devices meet in their collectives, so they cannot stop part of the way.
  if (DevicesOf(*module_).count() > 1) {
    for (size_t probe = 0; probe < taps_.size(); ++probe) {
      ASSIGN_OR_RETURN(const Literal result,
                       Evaluate(module_->entry(), inputs, Rounded(taps_[probe])));
      RETURN_IF_ERROR(take(probe, result));
    }
    return absl::OkStatus();
  }
  const std::vector<Instruction*> order = module_->entry().PostOrder();
  const auto first_calls = FirstCalls(order);
  std::multimap<size_t, size_t> by_start;
  for (size_t probe = 0; probe < taps_.size(); ++probe) {
    size_t start = order.size();
    for (const auto& [tap, rounding] : taps_[probe])
      start = std::min(start, first_calls.at(&tap->parent()));
    by_start.emplace(start, probe);
  }
  Walk shared(order, inputs);
  for (const auto& [start, probe] : by_start) {
    RETURN_IF_ERROR(shared.AdvanceTo(start, options_));
    ASSIGN_OR_RETURN(const Literal result, Walk(shared).Finish(Rounded(taps_[probe])));
    RETURN_IF_ERROR(take(probe, result));
  }
  return absl::OkStatus();
}

}  // namespace tilewright::tuning
