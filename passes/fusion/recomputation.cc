#include "passes/fusion/recomputation.h"

#include <algorithm>
#include <ranges>

#include "hlo/computation.h"
#include "hlo/products.h"

namespace tilewright::fusion {
namespace {

// A reader is late if this many products come between it and the first reader.
constexpr int kProductsBetween = 2;
// In operations. A longer formula takes more time than a trip through memory.
constexpr size_t kLongestFormula = 6;

bool IsSplatConstant(const Instruction& value) {
  return value.opcode() == Opcode::kBroadcast ? IsSplatConstant(value.operand(0))
                                              : value.opcode() == Opcode::kConstant;
}

// Kernels may round a formula differently, and its test against its own maximum would then fail.
bool IsComparedWithData(const Instruction& value) {
  return std::ranges::any_of(value.users(), [](const Instruction* user) {
    if (user->opcode() == Opcode::kConvert) return IsComparedWithData(*user);
    return user->opcode() == Opcode::kCompare && !IsSplatConstant(user->operand(0)) &&
           !IsSplatConstant(user->operand(1));
  });
}

// Whether it is cheap, and no reader would like it better in memory.
bool MayRecompute(const Instruction& value) {
  const auto reads_in_step = [](const Instruction* user) {
    return Has(user->opcode(), kElementwise) || user->opcode() == Opcode::kReduce;
  };
  return Has(value.opcode(), kElementwise) && !Has(value.opcode(), kExpensive) &&
         value.opcode() != Opcode::kCopy && IsFloat(value.type()) && value.shape().is_static() &&
         &value != &value.parent().root() && std::ranges::all_of(value.users(), reads_in_step) &&
         !IsComparedWithData(value);
}

class Finder {
 public:
  explicit Finder(absl::Span<Instruction* const> order)
      : order_(order),
        is_stored_(order[0]->parent().id_bound()),
        is_recomputed_(is_stored_.size()) {}

  std::vector<bool> Run() && {
    const std::vector<bool> has_late_reader = FindLateReaders();
    for (const Instruction* value : order_) {
      is_stored_[value->id()] = value->opcode() == Opcode::kParameter ||
                                (has_late_reader[value->id()] && !TryToRecompute(*value));
    }
    return std::move(is_recomputed_);
  }

 private:
  struct Formula {
    std::vector<const Instruction*> steps;
    const Instruction* source = nullptr;
  };

  std::vector<bool> FindLateReaders() const {
    // On the longest way from each value to the root.
    std::vector<int> products_after(is_stored_.size());
    std::vector<bool> has_late_reader(is_stored_.size());
    const auto through = [&](const Instruction* user) {
      return products_after[user->id()] + (IsProduct(*user) ? 1 : 0);
    };
    for (const Instruction* value : std::views::reverse(order_)) {
      if (value->users().empty()) continue;
      const auto [latest, first] =
          std::ranges::minmax(value->users() | std::views::transform(through));
      products_after[value->id()] = first;
      has_late_reader[value->id()] = first - latest >= kProductsBetween;
    }
    return has_late_reader;
  }

  // Adds what leads to `value`, and returns whether that is still a short formula of one array.
  bool Extend(Formula& formula, const Instruction& value) const {
    if (value.opcode() == Opcode::kBroadcast || std::ranges::count(formula.steps, &value) > 0)
      return true;
    if (is_stored_[value.id()] || !MayRecompute(value)) {
      const Instruction* known = std::exchange(formula.source, &value);
      return known == nullptr || known == &value;
    }
    formula.steps.push_back(&value);
    return formula.steps.size() <= kLongestFormula &&
           std::ranges::all_of(value.operands(),
                               [&](const Instruction* x) { return Extend(formula, *x); });
  }

  bool TryToRecompute(const Instruction& value) {
    Formula formula;
    if (!MayRecompute(value) || !Extend(formula, value) || formula.source == nullptr) return false;
    const int64_t bytes = value.shape().byte_size();
    const int64_t source_bytes = formula.source->shape().byte_size();
    if (source_bytes > bytes || (source_bytes == bytes && !is_stored_[formula.source->id()]))
      return false;
    is_stored_[formula.source->id()] = true;
    for (const Instruction* step : formula.steps) is_recomputed_[step->id()] = true;
    return true;
  }

  absl::Span<Instruction* const> order_;
  std::vector<bool> is_stored_;  // By id: whether it waits in memory for a late reader.
  std::vector<bool> is_recomputed_;
};

}  // namespace

std::vector<bool> FindValuesToRecompute(absl::Span<Instruction* const> order) {
  return Finder(order).Run();
}

}  // namespace tilewright::fusion
