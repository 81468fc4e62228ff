#ifndef TILEWRIGHT_BACKENDS_TENSIX_EMIT_LAUNCH_EXPR_H_
#define TILEWRIGHT_BACKENDS_TENSIX_EMIT_LAUNCH_EXPR_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"

namespace tilewright::tensix {

// A number that is known when a kernel is launched, but not when it is compiled.
struct LaunchSymbol {
  enum class Kind : uint8_t {
    kAddress,  // Of the tensor.
    kSize,     // Of its dimension `position`.
    kElement,  // At row-major `position`, for a run without values to assume.
  };

  Kind kind = Kind::kAddress;
  int tensor = 0;
  int64_t position = 0;
  bool operator==(const LaunchSymbol&) const = default;
};

// A runtime argument, as an expression in such numbers. It is simplified as it is built.
class LaunchExpr {
 public:
  enum class Operation : uint8_t { kConstant, kSymbol, kAdd, kMultiply, kMin, kMax, kCeilDiv };
  struct Term {
    Operation operation = Operation::kConstant;
    int64_t constant = 0;
    LaunchSymbol symbol = {};
  };

  LaunchExpr(int64_t constant = 0) : low_(constant), high_(constant) {}
  // The symbol's value lies between `low` and `high`, both included.
  LaunchExpr(LaunchSymbol symbol, int64_t low, int64_t high);

  bool is_constant() const { return low_ == high_; }
  int64_t constant() const { return low_; }

  friend LaunchExpr operator+(const LaunchExpr& a, const LaunchExpr& b);
  friend LaunchExpr operator*(const LaunchExpr& a, int64_t factor);
  friend LaunchExpr operator-(const LaunchExpr& a, const LaunchExpr& b) { return a + b * -1; }
  friend LaunchExpr Min(const LaunchExpr& a, const LaunchExpr& b);
  friend LaunchExpr Max(const LaunchExpr& a, const LaunchExpr& b);
  friend LaunchExpr DivideUp(const LaunchExpr& a, int64_t divisor);

  int64_t Evaluate(absl::FunctionRef<int64_t(const LaunchSymbol&)> value_of) const;
  std::string ToString(absl::FunctionRef<std::string(const LaunchSymbol&)> name_of) const;
  // Operands first.
  void AppendPostfix(std::vector<Term>& terms) const;
  // Defined for any two numbers.
  static int64_t Apply(Operation operation, int64_t a, int64_t b);

 private:
  struct Tree;
  static LaunchExpr Make(Operation operation, const LaunchExpr& a, const LaunchExpr& b, int64_t low,
                         int64_t high);
  bool Is(Operation operation) const;

  int64_t low_;
  int64_t high_;
  std::shared_ptr<const Tree> tree_;  // Null for a constant.
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_EMIT_LAUNCH_EXPR_H_
