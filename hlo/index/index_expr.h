#ifndef TILEWRIGHT_HLO_INDEX_INDEX_EXPR_H_
#define TILEWRIGHT_HLO_INDEX_INDEX_EXPR_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "xla/division.h"
#include "xla/shape.h"

namespace tilewright {

// An affine expression, with floordiv and mod by constants, in variables that run from 0 to below
// a size. It is simplified as it is built, using those sizes: with j below 15, (15i + j) floordiv
// 15 is i, and 15 * (c floordiv 15) + c mod 15 is c.
class IndexExpr {
 public:
  struct Term {
    enum class Kind : uint8_t { kVariable, kFloorDiv, kMod };
    int64_t coefficient = 1;
    Kind kind = Kind::kVariable;
    int32_t variable = 0;
    int64_t size = 0;  // The variable's, or the divisor.
    std::shared_ptr<const IndexExpr> dividend;
  };

  IndexExpr(int64_t constant = 0) : constant_(constant) {}
  explicit IndexExpr(Term term) : terms_{std::move(term)} {}
  static IndexExpr Variable(int32_t id, int64_t size);

  int64_t constant() const { return constant_; }
  absl::Span<const Term> terms() const { return terms_; }
  bool is_constant() const { return terms_.empty(); }
  // Its id if this is a variable and nothing more, else -1.
  int32_t AsVariable() const;

  // Bounds on the value, both included. They need not be tight.
  int64_t min() const;
  int64_t max() const;
  bool IsMultipleOf(int64_t factor) const;

  friend IndexExpr operator+(const IndexExpr& a, const IndexExpr& b);
  friend IndexExpr operator*(IndexExpr a, int64_t factor);
  friend IndexExpr operator-(const IndexExpr& a, const IndexExpr& b) { return a + b * -1; }
  IndexExpr FloorDiv(int64_t divisor) const;
  IndexExpr Mod(int64_t divisor) const;

  // `replacement` is given each variable's id and size.
  IndexExpr Substitute(absl::FunctionRef<IndexExpr(int32_t, int64_t)> replacement) const;
  IndexExpr Substitute(int32_t variable, const IndexExpr& replacement) const;
  int64_t Evaluate(absl::FunctionRef<int64_t(int32_t)> value_of) const;
  // Visits every term, those inside dividends first.
  void ForEachTerm(absl::FunctionRef<void(const Term&)> visit) const;
  bool Uses(int32_t variable) const;
  // The change for one step of `variable`, until some dividend crosses a multiple of its divisor.
  int64_t Slope(int32_t variable) const;

  // In isl's notation.
  std::string ToString(absl::FunctionRef<std::string(int32_t)> name_of) const;

  friend int Compare(const IndexExpr& a, const IndexExpr& b);
  bool operator==(const IndexExpr& other) const { return Compare(*this, other) == 0; }

  template <typename H>
  friend H AbslHashValue(H state, const IndexExpr& expr) {
    for (const Term& term : expr.terms_) {
      state = H::combine(std::move(state), term.coefficient, term.variable, term.size);
    }
    return H::combine(std::move(state), expr.constant_);
  }

 private:
  static IndexExpr Sum(const IndexExpr& a, const IndexExpr& b);
  static IndexExpr Division(Term::Kind kind, IndexExpr dividend, int64_t divisor);
  // `first * factor + second`, where `first` takes every term that `factor` divides.
  std::pair<IndexExpr, IndexExpr> SplitBy(int64_t factor) const;
  // A factor of `divisor` by which the expression splits with a remainder below it, or 1.
  int64_t CleanFactor(int64_t divisor) const;
  int64_t CoefficientOf(const Term& term) const;
  bool RejoinOnce();

  int64_t constant_ = 0;
  absl::InlinedVector<Term, 2> terms_;  // Sorted, with no two alike.
};

// An element's position: an expression for each dimension.
using Index = std::vector<IndexExpr>;

// The row-major position of `index`, and the reverse.
IndexExpr Linearize(absl::Span<const IndexExpr> index, DimSpan sizes);
Index Delinearize(const IndexExpr& position, DimSpan sizes);
Index Pick(const Index& index, DimSpan positions);

// 0 <= value < size.
struct Constraint {
  IndexExpr value;
  int64_t size = 0;

  bool AlwaysHolds() const { return value.min() >= 0 && value.max() < size; }
  bool NeverHolds() const { return value.max() < 0 || value.min() >= size || size <= 0; }
  bool operator==(const Constraint&) const = default;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_INDEX_INDEX_EXPR_H_
