#include <algorithm>
#include <map>
#include <optional>
#include <vector>

#include "hlo/builder.h"
#include "passes/rules/queries.h"
#include "passes/simplify/passes.h"
#include "xla/status.h"

namespace tilewright {
namespace {

// For each instruction, the most dots on any path to it. Dots with equal counts are independent,
// and stay so however many of them are merged.
std::vector<int32_t> CountDotsBefore(const std::vector<Instruction*>& post_order,
                                     int32_t id_bound) {
  std::vector<int32_t> counts(id_bound);
  for (const Instruction* instruction : post_order) {
    int32_t count = 0;
    for (const Instruction* before : instruction->operands()) {
      count = std::max(count, counts[before->id()]);
    }
    for (const Instruction* before : instruction->control_predecessors()) {
      count = std::max(count, counts[before->id()]);
    }
    counts[instruction->id()] = count + (instruction->opcode() == Opcode::kDot ? 1 : 0);
  }
  return counts;
}

// Dots that share one operand, and whose others can be joined along their last free dimension.
class Group {
 public:
  // Nothing if the operand that differs has no free dimension.
  static std::optional<Group> Of(Instruction& dot, int differing) {
    const auto& dims = dot.get<DotDimensions>();
    const Dims free = differing == 0
                          ? rules::FreeDims(dot.operand(0), dims.lhs_batch, dims.lhs_contracting)
                          : rules::FreeDims(dot.operand(1), dims.rhs_batch, dims.rhs_contracting);
    if (free.empty()) return std::nullopt;
    Group group;
    group.dots_ = {&dot};
    group.differing_ = differing;
    group.joined_dim_ = free.back();
    group.result_dim_ =
        (differing == 0 ? std::ssize(dims.lhs_batch) + std::ssize(free) : dot.shape().rank()) - 1;
    return group;
  }

  const Operands& dots() const { return dots_; }

  bool TryAdd(Instruction& dot) {
    const Instruction& first = *dots_[0];
    const Shape& mine = first.operand(differing_).shape();
    const Shape& theirs = dot.operand(differing_).shape();
    const Dims others = OtherDims(mine.rank(), {joined_dim_});
    if (dot.attributes() != first.attributes() || dot.type() != first.type() ||
        theirs.type() != mine.type() || theirs.rank() != mine.rank() ||
        Pick(theirs.dims(), others) != Pick(mine.dims(), others)) {
      return false;
    }
    dots_.push_back(&dot);
    return true;
  }

  absl::Status Merge(Rewriter& rewriter) const {
    const Instruction& first = *dots_[0];
    Builder builder(first);
    Operands parts;
    for (const Instruction* dot : dots_) parts.push_back(&dot->operand(differing_));
    Operands operands = first.operands();
    operands[differing_] = &builder.Concatenate(parts, joined_dim_);
    Instruction& merged =
        builder.Dot(*operands[0], *operands[1], first.get<DotDimensions>(), first.type());
    RETURN_IF_ERROR(builder.status());
    int64_t start = 0;
    for (Instruction* dot : dots_) {
      Builder beside(*dot);
      const int64_t limit = start + dot->shape().dim(result_dim_);
      Instruction& part =
          beside.SliceInDim(merged, result_dim_, std::exchange(start, limit), limit);
      RETURN_IF_ERROR(beside.status());
      RETURN_IF_ERROR(rewriter.Replace(*dot, part));
    }
    return absl::OkStatus();
  }

 private:
  Operands dots_;
  int differing_ = 0;
  int64_t joined_dim_ = 0;
  int64_t result_dim_ = 0;
};

std::vector<Group> FindGroups(const Computation& computation, int differing) {
  const std::vector<Instruction*> post_order = computation.PostOrder();
  const std::vector<int32_t> dots_before = CountDotsBefore(post_order, computation.id_bound());
  std::vector<Group> groups;
  std::map<std::pair<int32_t, int32_t>, std::vector<size_t>> candidates;
  for (Instruction* dot : post_order) {
    if (dot->opcode() != Opcode::kDot || IsPinned(*dot)) continue;
    std::vector<size_t>& alike =
        candidates[{dot->operand(1 - differing).id(), dots_before[dot->id()]}];
    if (std::ranges::any_of(alike, [&](size_t i) { return groups[i].TryAdd(*dot); })) continue;
    if (std::optional<Group> group = Group::Of(*dot, differing)) {
      alike.push_back(groups.size());
      groups.push_back(*std::move(group));
    }
  }
  return groups;
}

class DotMerger final : public ComputationPass {
 public:
  absl::string_view name() const override { return "dot-merger"; }

  absl::Status Run(Computation& computation, Rewriter& rewriter) const override {
    for (const int differing : {1, 0}) {
      for (const Group& group : FindGroups(computation, differing)) {
        if (group.dots().size() < 2 || !rewriter.Permit(name(), *group.dots()[0])) continue;
        RETURN_IF_ERROR(group.Merge(rewriter));
      }
    }
    return absl::OkStatus();
  }
};

}  // namespace

std::unique_ptr<Pass> MakeDotMerger() { return std::make_unique<DotMerger>(); }

}  // namespace tilewright
