#include "backends/tensix/program/kv_caches.h"

#include <algorithm>
#include <map>
#include <utility>

#include "backends/tensix/program/weights.h"
#include "hlo/products.h"

namespace tilewright::tensix {
namespace {

// Whether the result is that operand, with some elements replaced or added.
bool Updates(const Instruction& instruction, int64_t position) {
  switch (instruction.opcode()) {
    case Opcode::kConcatenate:
    case Opcode::kDynamicUpdateSlice:
    case Opcode::kScatter:
      return position == 0;
    case Opcode::kSelect:
      return position > 0;
    default:
      return false;
  }
}

// Follows the elements of each argument, and of each tensor that is updated in place.
class CacheFinder {
 public:
  explicit CacheFinder(const DeviceProgram& program)
      : program_(program), lineages_(program.tensors.size()) {}

  std::vector<KvCache> Find() && {
    const std::vector<const Instruction*> parameters = ParametersOfArguments(program_);
    for (size_t i = 0; i < parameters.size(); ++i) {
      Candidate& candidate = Begin(program_.arguments[i]);
      candidate.cache.instructions = {parameters[i]};
      candidate.is_named = IsNamedAsKvCache(*parameters[i]);
    }
    for (const Step& step : program_.steps) {
      if (step.kind == Step::Kind::kKernel) Follow(step);
    }
    std::vector<KvCache> caches;
    for (auto& [origin, candidate] : candidates_) {
      if (candidate.is_named ? candidate.is_factor : candidate.is_attended && candidate.is_kept)
        caches.push_back(std::move(candidate.cache));
    }
    return caches;
  }

 private:
  struct Candidate {
    KvCache cache;
    bool is_named = false;
    bool is_factor = false;
    bool is_attended = false;  // It is a factor of a batched dot, or of attention.
    bool is_kept = false;      // It is updated in place, or updated and returned.
  };
  struct Lineage {
    int origin = -1;  // The tensor whose elements it holds, if any.
    bool is_updated = false;
  };

  Candidate& Begin(int tensor) {
    lineages_[tensor] = {tensor};
    candidates_[tensor].cache.tensors = {tensor};
    return candidates_[tensor];
  }

  void Follow(const Step& step) {
    const Computation& body = step.instruction->callee();
    std::vector<Lineage> of(body.id_bound());
    for (const Instruction* value : body.PostOrder()) {
      Lineage& own = of[value->id()];
      if (const auto* parameter = value->attributes_if<ParameterNumber>())
        own = lineages_[step.inputs[parameter->number]];
      for (int64_t i = 0; i < value->operand_count(); ++i) {
        const Lineage& operand = of[value->operand(i).id()];
        if (operand.origin < 0) continue;
        if (IsProduct(*value)) NoteFactor(*value, candidates_[operand.origin]);
        const bool is_spread = value->operand(i).opcode() == Opcode::kBroadcast;
        if (Updates(*value, i) && (own.origin < 0 || !is_spread)) {
          own = {operand.origin, true};
        } else if (Forwards(*value, i) && i == 0) {
          own = operand;
        }
      }
    }
    for (size_t i = 0; i < step.outputs.size(); ++i)
      NoteOutput(step, step.outputs[i], of[ResultOf(body, i).id()]);
  }

  static void NoteFactor(const Instruction& product, Candidate& candidate) {
    if (product.opcode() != Opcode::kDot) return;
    candidate.cache.instructions.push_back(&product);
    candidate.is_factor = true;
    candidate.is_attended |=
        !product.get<DotDimensions>().lhs_batch.empty() || IsAttention(product.parent());
  }

  void NoteOutput(const Step& step, int tensor, Lineage lineage) {
    if (lineage.origin < 0 && step.updates_in_place) {
      Begin(tensor);
      lineage = {tensor, true};
    }
    lineages_[tensor] = lineage;
    if (lineage.origin < 0) return;
    Candidate& candidate = candidates_[lineage.origin];
    const bool lasts = step.updates_in_place || std::ranges::count(program_.results, tensor) > 0;
    candidate.is_kept |= lasts && lineage.is_updated;
    if (lasts || step.is_copy) candidate.cache.tensors.push_back(tensor);
  }

  const DeviceProgram& program_;
  std::vector<Lineage> lineages_;        // By tensor.
  std::map<int, Candidate> candidates_;  // By origin.
};

}  // namespace

std::vector<KvCache> FindKvCaches(const DeviceProgram& program) {
  return CacheFinder(program).Find();
}

}  // namespace tilewright::tensix
