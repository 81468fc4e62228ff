#ifndef TILEWRIGHT_PASSES_RULES_PATTERN_H_
#define TILEWRIGHT_PASSES_RULES_PATTERN_H_

#include <array>
#include <optional>
#include <vector>

#include "hlo/builder.h"
#include "hlo/instruction.h"
#include "passes/rewriter.h"

// Patterns over instructions, written like algebra: `1 / (1 + Exp(-x))`. A number stands for an
// array with that value in every element. A commutative operation matches in either order.

namespace tilewright::rules {

// Matches any instruction; the same one wherever it recurs.
struct Variable {
  int slot;
};
inline constexpr Variable x{0}, y{1}, z{2}, inner{3};
inline constexpr int kVariableCount = 4;

class Match {
 public:
  Match(Instruction& root, const Rewriter& rewriter) : root_(&root), rewriter_(&rewriter) {}
  const Options& options() const { return rewriter_->options(); }
  Instruction& root() const { return *root_; }
  Instruction& operator[](Variable variable) const { return *bound_[variable.slot]; }

 private:
  friend class Pattern;
  Instruction* root_;
  const Rewriter* rewriter_;
  std::array<Instruction*, kVariableCount> bound_ = {};
};

class Pattern {
 public:
  using Test = bool (*)(const Instruction&);

  Pattern() = default;  // Matches anything.
  Pattern(Variable variable) : slot_(variable.slot) {}
  Pattern(double number) : number_(number) {}
  // `operands` describe the leading operands; there may be more.
  Pattern(Opcode opcode, std::vector<Pattern> operands);
  Pattern(const Pattern& other);
  Pattern(Pattern&& other) noexcept;
  Pattern& operator=(const Pattern& other);
  Pattern& operator=(Pattern&& other) noexcept;
  ~Pattern();

  const std::optional<Opcode>& opcode() const { return opcode_; }

  // An operation never matches an instruction that is pinned, or a transpose that must be kept.
  bool Matches(Instruction& instruction, Match& match) const;
  // The instructions that an elementwise pattern describes. Its numbers take the root's shape.
  Instruction& Build(const Match& match, Builder& builder) const;

  friend Pattern Bind(Variable variable, Pattern pattern);
  friend Pattern Such(Pattern pattern, Test test);

 private:
  bool OperandsMatch(Instruction& instruction, Match& match) const;

  std::optional<Opcode> opcode_;
  std::vector<Pattern> operands_;
  std::optional<double> number_;
  Test test_ = nullptr;
  int slot_ = -1;
};

// Also names what `pattern` matches.
Pattern Bind(Variable variable, Pattern pattern);
// What matches `pattern` and passes `test`.
Pattern Such(Pattern pattern, Pattern::Test test);

Pattern Op(Opcode opcode);
Pattern Op(Opcode opcode, const Pattern& a);
Pattern Op(Opcode opcode, const Pattern& a, const Pattern& b);
Pattern Select(const Pattern& condition, const Pattern& on_true, const Pattern& on_false);

inline Pattern operator-(const Pattern& a) { return Op(Opcode::kNegate, a); }
inline Pattern operator~(const Pattern& a) { return Op(Opcode::kNot, a); }
inline Pattern operator+(const Pattern& a, const Pattern& b) { return Op(Opcode::kAdd, a, b); }
inline Pattern operator-(const Pattern& a, const Pattern& b) { return Op(Opcode::kSubtract, a, b); }
inline Pattern operator*(const Pattern& a, const Pattern& b) { return Op(Opcode::kMultiply, a, b); }
inline Pattern operator/(const Pattern& a, const Pattern& b) { return Op(Opcode::kDivide, a, b); }
inline Pattern operator&(const Pattern& a, const Pattern& b) { return Op(Opcode::kAnd, a, b); }
inline Pattern operator|(const Pattern& a, const Pattern& b) { return Op(Opcode::kOr, a, b); }
inline Pattern operator^(const Pattern& a, const Pattern& b) { return Op(Opcode::kXor, a, b); }
inline Pattern Max(const Pattern& a, const Pattern& b) { return Op(Opcode::kMaximum, a, b); }
inline Pattern Min(const Pattern& a, const Pattern& b) { return Op(Opcode::kMinimum, a, b); }
inline Pattern Pow(const Pattern& a, const Pattern& b) { return Op(Opcode::kPower, a, b); }
inline Pattern Abs(const Pattern& a) { return Op(Opcode::kAbs, a); }
inline Pattern Exp(const Pattern& a) { return Op(Opcode::kExponential, a); }
inline Pattern Convert(const Pattern& a) { return Op(Opcode::kConvert, a); }
inline Pattern Broadcast(const Pattern& a) { return Op(Opcode::kBroadcast, a); }
inline Pattern Reshape(const Pattern& a) { return Op(Opcode::kReshape, a); }
inline Pattern Transpose(const Pattern& a) { return Op(Opcode::kTranspose, a); }
inline Pattern Reverse(const Pattern& a) { return Op(Opcode::kReverse, a); }
inline Pattern Slice(const Pattern& a) { return Op(Opcode::kSlice, a); }
inline Pattern Pad(const Pattern& a, const Pattern& value) { return Op(Opcode::kPad, a, value); }
inline Pattern Iota() { return Op(Opcode::kIota); }

}  // namespace tilewright::rules

#endif  // TILEWRIGHT_PASSES_RULES_PATTERN_H_
