#include "hlo/index/index_expr.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <tuple>

#include "absl/strings/str_cat.h"

namespace tilewright {
namespace {

using Term = IndexExpr::Term;
using Kind = Term::Kind;

// Orders terms, coefficients aside.
int CompareAtoms(const Term& a, const Term& b) {
  const auto key_a = std::tie(a.kind, a.variable, a.size);
  const auto key_b = std::tie(b.kind, b.variable, b.size);
  if (key_a != key_b) return key_a < key_b ? -1 : 1;
  return a.dividend == b.dividend ? 0 : Compare(*a.dividend, *b.dividend);
}

int64_t AtomBound(const Term& term, bool upper) {
  if (term.kind != Kind::kFloorDiv) return upper ? term.size - 1 : 0;
  return FloorDivide(upper ? term.dividend->max() : term.dividend->min(), term.size);
}

std::string AtomToString(const Term& term, absl::FunctionRef<std::string(int32_t)> name_of) {
  if (term.kind == Kind::kVariable) return name_of(term.variable);
  std::string dividend = term.dividend->ToString(name_of);
  if (term.dividend->AsVariable() < 0) dividend = absl::StrCat("(", dividend, ")");
  return term.kind == Kind::kMod ? absl::StrCat("(", dividend, " mod ", term.size, ")")
                                 : absl::StrCat("floor(", dividend, "/", term.size, ")");
}

}  // namespace

IndexExpr IndexExpr::Variable(int32_t id, int64_t size) {
  return size <= 1 ? IndexExpr(0) : IndexExpr(Term{1, Kind::kVariable, id, size, nullptr});
}

int32_t IndexExpr::AsVariable() const {
  const bool plain = constant_ == 0 && terms_.size() == 1 && terms_[0].coefficient == 1 &&
                     terms_[0].kind == Kind::kVariable;
  return plain ? terms_[0].variable : -1;
}

int64_t IndexExpr::min() const {
  int64_t bound = constant_;
  for (const Term& term : terms_) bound += term.coefficient * AtomBound(term, term.coefficient < 0);
  return bound;
}

int64_t IndexExpr::max() const {
  int64_t bound = constant_;
  for (const Term& term : terms_) bound += term.coefficient * AtomBound(term, term.coefficient > 0);
  return bound;
}

bool IndexExpr::IsMultipleOf(int64_t factor) const {
  return constant_ % factor == 0 &&
         std::ranges::all_of(terms_, [&](const Term& t) { return t.coefficient % factor == 0; });
}

int Compare(const IndexExpr& a, const IndexExpr& b) {
  if (a.constant_ != b.constant_) return a.constant_ < b.constant_ ? -1 : 1;
  if (a.terms_.size() != b.terms_.size()) return a.terms_.size() < b.terms_.size() ? -1 : 1;
  for (size_t i = 0; i < a.terms_.size(); ++i) {
    const Term& x = a.terms_[i];
    const Term& y = b.terms_[i];
    if (x.coefficient != y.coefficient) return x.coefficient < y.coefficient ? -1 : 1;
    if (const int order = CompareAtoms(x, y); order != 0) return order;
  }
  return 0;
}

IndexExpr IndexExpr::Sum(const IndexExpr& a, const IndexExpr& b) {
  IndexExpr sum(a.constant_ + b.constant_);
  const Term* x = a.terms_.begin();
  const Term* y = b.terms_.begin();
  while (x != a.terms_.end() || y != b.terms_.end()) {
    const int order = x == a.terms_.end() ? 1 : y == b.terms_.end() ? -1 : CompareAtoms(*x, *y);
    sum.terms_.push_back(order <= 0 ? *x++ : *y++);
    if (order != 0) continue;
    sum.terms_.back().coefficient += y++->coefficient;
    if (sum.terms_.back().coefficient == 0) sum.terms_.pop_back();
  }
  return sum;
}

int64_t IndexExpr::CoefficientOf(const Term& term) const {
  for (const Term& own : terms_) {
    if (CompareAtoms(own, term) == 0) return own.coefficient;
  }
  return 0;
}

// Puts a remainder and the digit above it back together.
bool IndexExpr::RejoinOnce() {
  if (terms_.size() < 2) return false;
  for (const Term& low : terms_) {
    if (low.kind != Kind::kMod) continue;
    const IndexExpr whole = *low.dividend;
    const IndexExpr quotient = whole.FloorDiv(low.size);
    const int64_t scale = low.coefficient * low.size;
    auto rejoin = [&](const IndexExpr& high, const IndexExpr& joined) {
      const bool present = !high.is_constant() && std::ranges::all_of(high.terms_, [&](auto& t) {
        return CoefficientOf(t) == t.coefficient * scale;
      });
      if (!present) return false;
      *this = Sum(Sum(*this, joined * low.coefficient), Sum(high * -scale, IndexExpr(low) * -1));
      return true;
    };
    if (rejoin(quotient, whole)) return true;
    for (const Term& high : terms_) {
      if (high.kind != Kind::kMod || high.coefficient != scale || *high.dividend != quotient)
        continue;
      const IndexExpr joined = whole.Mod(low.size * high.size);
      if (joined.terms_.size() == 1 && rejoin(quotient.Mod(high.size), joined)) return true;
    }
  }
  return false;
}

IndexExpr operator+(const IndexExpr& a, const IndexExpr& b) {
  IndexExpr sum = IndexExpr::Sum(a, b);
  if (a.is_constant() || b.is_constant()) return sum;
  while (sum.RejoinOnce()) {
  }
  return sum;
}

IndexExpr operator*(IndexExpr a, int64_t factor) {
  if (factor == 0) return 0;
  a.constant_ *= factor;
  for (Term& term : a.terms_) term.coefficient *= factor;
  return a;
}

std::pair<IndexExpr, IndexExpr> IndexExpr::SplitBy(int64_t factor) const {
  IndexExpr high;
  IndexExpr low(constant_);
  for (const Term& term : terms_) {
    if (term.coefficient % factor == 0) {
      high.terms_.push_back(term);
      high.terms_.back().coefficient /= factor;
    } else {
      low.terms_.push_back(term);
    }
  }
  high.constant_ = FloorDivide(low.min(), factor);
  low.constant_ -= high.constant_ * factor;
  return {std::move(high), std::move(low)};
}

int64_t IndexExpr::CleanFactor(int64_t divisor) const {
  int64_t best = 1;
  for (const Term& term : terms_) {
    const int64_t factor = std::gcd(divisor, term.coefficient);
    if (factor > best && SplitBy(factor).second.max() < factor) best = factor;
  }
  return best;
}

IndexExpr IndexExpr::Division(Kind kind, IndexExpr dividend, int64_t divisor) {
  return IndexExpr(Term{1, kind, 0, divisor, std::make_shared<IndexExpr>(std::move(dividend))});
}

IndexExpr IndexExpr::FloorDiv(int64_t divisor) const {
  if (divisor == 1) return *this;
  auto [quotient, rest] = SplitBy(divisor);
  if (rest.max() < divisor) return quotient;
  if (const int64_t factor = rest.CleanFactor(divisor); factor > 1) {
    return Sum(quotient, rest.SplitBy(factor).first.FloorDiv(divisor / factor));
  }
  if (const Term& only = rest.terms_[0]; rest.terms_.size() == 1 && only.coefficient == 1) {
    if (only.kind == Kind::kFloorDiv) {
      const IndexExpr shifted = Sum(*only.dividend, rest.constant_ * only.size);
      return Sum(quotient, shifted.FloorDiv(only.size * divisor));
    }
    if (only.kind == Kind::kMod && rest.constant_ == 0 && only.size % divisor == 0) {
      return Sum(quotient, only.dividend->FloorDiv(divisor).Mod(only.size / divisor));
    }
  }
  return Sum(quotient, Division(Kind::kFloorDiv, std::move(rest), divisor));
}

IndexExpr IndexExpr::Mod(int64_t divisor) const {
  IndexExpr rest = SplitBy(divisor).second;
  if (rest.max() < divisor) return rest;
  if (const int64_t factor = rest.CleanFactor(divisor); factor > 1) {
    const auto [high, low] = rest.SplitBy(factor);
    return Sum(high.Mod(divisor / factor) * factor, low);
  }
  for (const Term& term : rest.terms_) {
    if (term.kind == Kind::kMod && term.coefficient * term.size % divisor == 0) {
      return Sum(Sum(rest, IndexExpr(term) * -1), *term.dividend * term.coefficient).Mod(divisor);
    }
  }
  return Division(Kind::kMod, std::move(rest), divisor);
}

IndexExpr IndexExpr::Substitute(absl::FunctionRef<IndexExpr(int32_t, int64_t)> replacement) const {
  IndexExpr result(constant_);
  for (const Term& term : terms_) {
    IndexExpr atom = term.kind == Kind::kVariable ? replacement(term.variable, term.size)
                                                  : term.dividend->Substitute(replacement);
    if (term.kind == Kind::kFloorDiv) atom = atom.FloorDiv(term.size);
    if (term.kind == Kind::kMod) atom = atom.Mod(term.size);
    result = result + std::move(atom) * term.coefficient;
  }
  return result;
}

IndexExpr IndexExpr::Substitute(int32_t variable, const IndexExpr& replacement) const {
  if (!Uses(variable)) return *this;
  return Substitute(
      [&](int32_t id, int64_t size) { return id == variable ? replacement : Variable(id, size); });
}

int64_t IndexExpr::Evaluate(absl::FunctionRef<int64_t(int32_t)> value_of) const {
  int64_t value = constant_;
  for (const Term& term : terms_) {
    if (term.kind == Kind::kVariable) {
      value += term.coefficient * value_of(term.variable);
      continue;
    }
    const int64_t dividend = term.dividend->Evaluate(value_of);
    const int64_t quotient = FloorDivide(dividend, term.size);
    value +=
        term.coefficient * (term.kind == Kind::kMod ? dividend - quotient * term.size : quotient);
  }
  return value;
}

void IndexExpr::ForEachTerm(absl::FunctionRef<void(const Term&)> visit) const {
  for (const Term& term : terms_) {
    if (term.dividend != nullptr) term.dividend->ForEachTerm(visit);
    visit(term);
  }
}

bool IndexExpr::Uses(int32_t variable) const {
  return std::ranges::any_of(terms_, [&](const Term& term) {
    return term.dividend != nullptr ? term.dividend->Uses(variable) : term.variable == variable;
  });
}

int64_t IndexExpr::Slope(int32_t variable) const {
  int64_t slope = 0;
  for (const Term& term : terms_) {
    if (term.kind == Kind::kVariable && term.variable == variable) slope += term.coefficient;
    if (term.kind == Kind::kMod) slope += term.coefficient * term.dividend->Slope(variable);
  }
  return slope;
}

std::string IndexExpr::ToString(absl::FunctionRef<std::string(int32_t)> name_of) const {
  std::string text;
  auto append_sign = [&](int64_t value) {
    text += text.empty() ? (value < 0 ? "-" : "") : (value < 0 ? " - " : " + ");
  };
  for (const Term& term : terms_) {
    append_sign(term.coefficient);
    if (std::abs(term.coefficient) != 1) absl::StrAppend(&text, std::abs(term.coefficient), "*");
    text += AtomToString(term, name_of);
  }
  if (constant_ != 0 || text.empty()) {
    append_sign(constant_);
    absl::StrAppend(&text, std::abs(constant_));
  }
  return text;
}

IndexExpr Linearize(absl::Span<const IndexExpr> index, DimSpan sizes) {
  IndexExpr position;
  for (size_t i = 0; i < index.size(); ++i) position = std::move(position) * sizes[i] + index[i];
  return position;
}

Index Delinearize(const IndexExpr& position, DimSpan sizes) {
  Index index(sizes.size());
  if (Product(sizes) == 0) return index;
  // The first real dimension is not wrapped, so a position out of range stays out of range.
  const size_t first = std::ranges::find_if(sizes, [](int64_t n) { return n > 1; }) - sizes.begin();
  int64_t stride = 1;
  for (size_t i = sizes.size(); i-- > first; stride *= sizes[i]) {
    index[i] = position.FloorDiv(stride);
    if (i > first) index[i] = index[i].Mod(sizes[i]);
  }
  return index;
}

Index Pick(const Index& index, DimSpan positions) {
  Index picked;
  picked.reserve(positions.size());
  for (const int64_t position : positions) picked.push_back(index[position]);
  return picked;
}

}  // namespace tilewright
