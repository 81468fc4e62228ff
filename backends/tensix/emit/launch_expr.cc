#include "backends/tensix/emit/launch_expr.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "hlo/index/index_expr.h"

namespace tilewright::tensix {

struct LaunchExpr::Tree {
  Operation operation;
  LaunchSymbol symbol;
  LaunchExpr a;
  LaunchExpr b;
};

LaunchExpr::LaunchExpr(LaunchSymbol symbol, int64_t low, int64_t high) : low_(low), high_(high) {
  if (low < high) tree_ = std::make_shared<Tree>(Tree{Operation::kSymbol, symbol, 0, 0});
}

LaunchExpr LaunchExpr::Make(Operation operation, const LaunchExpr& a, const LaunchExpr& b,
                            int64_t low, int64_t high) {
  LaunchExpr result(low);
  result.high_ = high;
  if (low < high) result.tree_ = std::make_shared<Tree>(Tree{operation, {}, a, b});
  return result;
}

bool LaunchExpr::Is(Operation operation) const {
  return tree_ != nullptr && tree_->operation == operation;
}

LaunchExpr operator+(const LaunchExpr& a, const LaunchExpr& b) {
  if (a.is_constant() && a.constant() == 0) return b;
  if (b.is_constant() && b.constant() == 0) return a;
  return LaunchExpr::Make(LaunchExpr::Operation::kAdd, a, b, a.low_ + b.low_, a.high_ + b.high_);
}

LaunchExpr operator*(const LaunchExpr& a, int64_t factor) {
  if (factor == 1) return a;
  if (a.Is(LaunchExpr::Operation::kMultiply)) return a.tree_->a * (a.tree_->b.constant() * factor);
  const auto [low, high] = std::minmax({a.low_ * factor, a.high_ * factor});
  return LaunchExpr::Make(LaunchExpr::Operation::kMultiply, a, factor, low, high);
}

LaunchExpr Min(const LaunchExpr& a, const LaunchExpr& b) {
  if (a.high_ <= b.low_ || (a.tree_ == b.tree_ && !a.is_constant())) return a;
  if (b.high_ <= a.low_) return b;
  return LaunchExpr::Make(LaunchExpr::Operation::kMin, a, b, std::min(a.low_, b.low_),
                          std::min(a.high_, b.high_));
}

LaunchExpr Max(const LaunchExpr& a, const LaunchExpr& b) {
  if (a.low_ >= b.high_) return a;
  if (b.low_ >= a.high_) return b;
  return LaunchExpr::Make(LaunchExpr::Operation::kMax, a, b, std::max(a.low_, b.low_),
                          std::max(a.high_, b.high_));
}

LaunchExpr DivideUp(const LaunchExpr& a, int64_t divisor) {
  using Operation = LaunchExpr::Operation;
  if (divisor == 1) return a;
  if (a.Is(Operation::kCeilDiv)) return DivideUp(a.tree_->a, a.tree_->b.constant() * divisor);
  if (a.Is(Operation::kMultiply) && a.tree_->b.constant() % divisor == 0)
    return a.tree_->a * (a.tree_->b.constant() / divisor);
  return LaunchExpr::Make(Operation::kCeilDiv, a, divisor, CeilDivide(a.low_, divisor),
                          CeilDivide(a.high_, divisor));
}

int64_t LaunchExpr::Evaluate(absl::FunctionRef<int64_t(const LaunchSymbol&)> value_of) const {
  if (is_constant()) return low_;
  if (Is(Operation::kSymbol)) return value_of(tree_->symbol);
  const int64_t a = tree_->a.Evaluate(value_of);
  return Apply(tree_->operation, a, tree_->b.Evaluate(value_of));
}

int64_t LaunchExpr::Apply(Operation operation, int64_t a, int64_t b) {
  switch (operation) {
    case Operation::kAdd:
      return static_cast<int64_t>(static_cast<uint64_t>(a) + b);
    case Operation::kMultiply:
      return static_cast<int64_t>(static_cast<uint64_t>(a) * b);
    case Operation::kMin:
      return std::min(a, b);
    case Operation::kMax:
      return std::max(a, b);
    default:
      return b > 0 ? a / b + (a % b > 0 ? 1 : 0) : 0;
  }
}

void LaunchExpr::AppendPostfix(std::vector<Term>& terms) const {
  if (is_constant()) return terms.push_back({.constant = low_});
  if (!Is(Operation::kSymbol)) {
    tree_->a.AppendPostfix(terms);
    tree_->b.AppendPostfix(terms);
  }
  terms.push_back({.operation = tree_->operation, .symbol = tree_->symbol});
}

std::string LaunchExpr::ToString(
    absl::FunctionRef<std::string(const LaunchSymbol&)> name_of) const {
  if (is_constant()) return absl::StrCat(low_);
  if (Is(Operation::kSymbol)) return name_of(tree_->symbol);
  const std::string a = tree_->a.ToString(name_of);
  const LaunchExpr& second = tree_->b;
  switch (tree_->operation) {
    case Operation::kAdd:
      if (second.Is(Operation::kMultiply) && second.tree_->b.constant() < 0 &&
          !second.tree_->a.Is(Operation::kAdd)) {
        return absl::StrCat(a, " - ", (second * -1).ToString(name_of));
      }
      return absl::StrCat(a, " + ", second.ToString(name_of));
    case Operation::kMultiply:
      return absl::StrCat(second.constant(), " * ",
                          tree_->a.Is(Operation::kAdd) ? absl::StrCat("(", a, ")") : a);
    default:
      return absl::StrCat(Is(Operation::kMin)   ? "min("
                          : Is(Operation::kMax) ? "max("
                                                : "ceildiv(",
                          a, ", ", second.ToString(name_of), ")");
  }
}

}  // namespace tilewright::tensix
