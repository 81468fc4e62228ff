#ifndef TILEWRIGHT_HLO_MLIR_TO_HLO_FORMULA_H_
#define TILEWRIGHT_HLO_MLIR_TO_HLO_FORMULA_H_

#include "hlo/builder.h"

// Writes elementwise instructions as arithmetic.

namespace tilewright::mlir {

class Term {
 public:
  Term(Builder& builder, Instruction& value) : builder_(&builder), value_(&value) {}

  Instruction& value() const { return *value_; }
  ElementType type() const { return value_->type(); }
  // A constant of the same shape and type.
  Term Like(double number) const { return Of(builder_->Full(value_->shape(), number)); }
  Term LikeInteger(int64_t number) const {
    return Of(builder_->FullInteger(value_->shape(), number));
  }
  Term As(ElementType other) const { return Of(builder_->Convert(*value_, other)); }
  Term BitsAs(ElementType other) const { return Of(builder_->BitcastConvert(*value_, other)); }

  friend Term Apply(Opcode opcode, Term x) { return x.Of(x.builder_->Unary(opcode, *x.value_)); }
  friend Term Apply(Opcode opcode, Term a, Term b) {
    return a.Of(a.builder_->Binary(opcode, *a.value_, *b.value_));
  }
  friend Term Where(Term condition, Term a, Term b) {
    return a.Of(a.builder_->Select(*condition.value_, *a.value_, *b.value_));
  }
  friend Term Where(Term condition, double a, Term b) { return Where(condition, b.Like(a), b); }

  Term operator-() const { return Apply(Opcode::kNegate, *this); }
  friend Term operator+(Term a, Term b) { return Apply(Opcode::kAdd, a, b); }
  friend Term operator-(Term a, Term b) { return Apply(Opcode::kSubtract, a, b); }
  friend Term operator*(Term a, Term b) { return Apply(Opcode::kMultiply, a, b); }
  friend Term operator/(Term a, Term b) { return Apply(Opcode::kDivide, a, b); }
  friend Term operator&(Term a, Term b) { return Apply(Opcode::kAnd, a, b); }
  friend Term operator|(Term a, Term b) { return Apply(Opcode::kOr, a, b); }
  friend Term operator+(Term a, double b) { return a + a.Like(b); }
  friend Term operator-(Term a, double b) { return a - a.Like(b); }
  friend Term operator*(Term a, double b) { return a * a.Like(b); }
  friend Term operator-(double a, Term b) { return b.Like(a) - b; }
  friend Term operator/(double a, Term b) { return b.Like(a) / b; }

  friend Term Less(Term a, Term b) { return a.Compare(Comparison::Direction::kLt, b); }
  friend Term Equal(Term a, Term b) { return a.Compare(Comparison::Direction::kEq, b); }
  friend Term Unequal(Term a, Term b) { return a.Compare(Comparison::Direction::kNe, b); }
  friend Term Less(Term a, double b) { return Less(a, a.Like(b)); }
  friend Term Equal(Term a, double b) { return Equal(a, a.Like(b)); }

 private:
  Term Of(Instruction& other) const { return {*builder_, other}; }
  Term Compare(Comparison::Direction direction, Term other) const {
    return Of(builder_->Compare(direction, *value_, *other.value_));
  }

  Builder* builder_;
  Instruction* value_;
};

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_TO_HLO_FORMULA_H_
