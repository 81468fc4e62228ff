#include "backends/tensix/kernel/program_builder.h"

#include <algorithm>
#include <optional>
#include <utility>

namespace tilewright::tensix {
namespace {

int64_t Fold(Op op, int64_t a, int64_t b) {
  switch (op) {
    case Op::kAdd:
      return a + b;
    case Op::kSubtract:
      return a - b;
    case Op::kMultiply:
      return a * b;
    case Op::kFloorDiv:
      return (a - Fold(Op::kMod, a, b)) / b;
    case Op::kMod:
      return (a % b + b) % b;
    case Op::kMin:
      return std::min(a, b);
    case Op::kMax:
      return std::max(a, b);
    case Op::kAnd:
      return a & b;
    case Op::kXor:
      return a ^ b;
    case Op::kLess:
      return a < b ? 1 : 0;
    default:
      return a == b ? 1 : 0;
  }
}

bool Commutes(Op op) {
  return op != Op::kSubtract && op != Op::kFloorDiv && op != Op::kMod && op != Op::kLess;
}

std::optional<Int> Identity(Op op, Int a, Int b) {
  if (b.Is(0) && (op == Op::kAdd || op == Op::kSubtract || op == Op::kXor)) return a;
  if (b.Is(1) && (op == Op::kMultiply || op == Op::kFloorDiv)) return a;
  if (b.Is(0) && (op == Op::kMultiply || op == Op::kAnd)) return 0;
  if (b.Is(1) && op == Op::kMod) return 0;
  return std::nullopt;
}

// Drops what computes a value that nothing reads.
void RemoveUnused(Program& program) {
  std::vector<int32_t> reads(program.register_count);
  auto count_reads = [&](const Statement& statement, int32_t change) {
    for (const Argument& argument : statement.arguments) {
      if (argument.is_register) reads[argument.value] += change;
    }
  };
  for (const Statement& statement : program.statements) count_reads(statement, 1);
  std::vector<Statement> kept;
  for (auto it = program.statements.rbegin(); it != program.statements.rend(); ++it) {
    if (it->op != Op::kFor && it->result >= 0 && reads[it->result] == 0) {
      count_reads(*it, -1);
    } else {
      kept.push_back(*it);
    }
  }
  program.statements.assign(kept.rbegin(), kept.rend());
}

}  // namespace

Int Int::Apply(Op op, Int a, Int b) {
  if (a.is_constant() && b.is_constant()) return Fold(op, a.constant(), b.constant());
  if (a.is_constant() && Commutes(op)) std::swap(a, b);
  if (std::optional<Int> simpler = Identity(op, a, b)) return *simpler;
  if (a.argument_ == b.argument_ && op == Op::kSubtract) return 0;
  return (a.is_constant() ? b : a).builder_->Pure(op, {a, b});
}

Int ProgramBuilder::Select(Int condition, Int a, Int b) {
  if (condition.is_constant()) return condition.Is(0) ? b : a;
  return a.argument_ == b.argument_ ? a : Pure(Op::kSelect, {condition, a, b});
}

void ProgramBuilder::Emit(Op op, std::initializer_list<Int> arguments) {
  Emit(op, absl::MakeConstSpan(arguments.begin(), arguments.size()));
}

void ProgramBuilder::Emit(Op op, absl::Span<const Int> arguments) {
  scopes_.back().statements.push_back(Make(op, -1, arguments));
}

Int ProgramBuilder::EmitWithResult(Op op, std::initializer_list<Int> arguments) {
  const Int result = NewRegister(scopes_.size() - 1);
  scopes_.back().statements.push_back(Make(op, result.constant(), arguments));
  return result;
}

void ProgramBuilder::Assign(Variable variable, Int value) {
  scopes_.back().statements.push_back(Make(Op::kMove, variable.cell.constant(), {value}));
}

void ProgramBuilder::For(Int begin, Int end, Int step, absl::FunctionRef<void(Int)> body) {
  if (begin.is_constant() && end.is_constant() && step.is_constant() &&
      begin.constant() + step.constant() >= end.constant()) {
    if (begin.constant() < end.constant()) body(begin);
    return;
  }
  const Int index = NewRegister(scopes_.size());
  const std::vector<Statement> statements = Nested(true, [&] { body(index); });
  if (statements.empty()) return;
  Append({Make(Op::kFor, index.constant(), {begin, end, step})});
  Append(statements);
  Emit(Op::kEnd);
}

void ProgramBuilder::ForRuns(Int begin, Int end, absl::FunctionRef<Int(Int)> body) {
  if (begin.is_constant() && end.Is(begin.constant() + 1)) {
    body(begin);
    return;
  }
  const Variable step = Declare(1);
  For(begin, end, step.cell, [&](Int index) { Assign(step, body(index)); });
}

void ProgramBuilder::If(Int condition, absl::FunctionRef<void()> then) {
  If(condition, then, [] {});
}

void ProgramBuilder::If(Int condition, absl::FunctionRef<void()> then,
                        absl::FunctionRef<void()> otherwise) {
  if (condition.is_constant()) {
    (condition.Is(0) ? otherwise : then)();
    return;
  }
  const std::vector<Statement> taken = Nested(false, then);
  const std::vector<Statement> not_taken = Nested(false, otherwise);
  if (taken.empty() && not_taken.empty()) return;
  Emit(Op::kIf, {condition});
  Append(taken);
  if (!not_taken.empty()) Emit(Op::kElse);
  Append(not_taken);
  Emit(Op::kEnd);
}

Program ProgramBuilder::Finish() && {
  Program program{std::move(scopes_.front().statements),
                  static_cast<int32_t>(depth_of_register_.size())};
  RemoveUnused(program);
  return program;
}

Int ProgramBuilder::Pure(Op op, std::initializer_list<Int> arguments) {
  std::array<int64_t, 3> values = {};
  int registers = 0;
  size_t depth = 0;
  for (size_t i = 0; const Int& argument : arguments) {
    values[i] = argument.constant();
    if (!argument.is_constant()) {
      registers |= 1 << i;
      depth = std::max(depth, depth_of_register_[values[i]]);
    }
    ++i;
  }
  const Key key{op, values[0], values[1], values[2], registers};
  for (size_t d = depth; d < scopes_.size(); ++d) {
    if (auto it = scopes_[d].known.find(key); it != scopes_[d].known.end())
      return Named(it->second);
  }
  // Leaving a branch gains nothing unless it also leaves a loop.
  while (depth + 1 < scopes_.size() && !scopes_[depth + 1].is_loop) ++depth;
  const Int result = NewRegister(depth);
  scopes_[depth].statements.push_back(Make(op, result.constant(), arguments));
  scopes_[depth].known[key] = result.constant();
  return result;
}

Int ProgramBuilder::NewRegister(size_t depth) {
  depth_of_register_.push_back(depth);
  return Named(static_cast<int32_t>(depth_of_register_.size()) - 1);
}

Int ProgramBuilder::Named(int32_t id) {
  Int result;
  result.argument_ = {id, true};
  result.builder_ = this;
  return result;
}

Statement ProgramBuilder::Make(Op op, int32_t result, absl::Span<const Int> arguments) {
  Statement statement{op, result};
  for (const Int& argument : arguments) {
    statement.arguments[statement.argument_count++] = argument.argument_;
  }
  return statement;
}

std::vector<Statement> ProgramBuilder::Nested(bool is_loop, absl::FunctionRef<void()> body) {
  scopes_.emplace_back().is_loop = is_loop;
  body();
  std::vector<Statement> statements = std::move(scopes_.back().statements);
  scopes_.pop_back();
  return statements;
}

void ProgramBuilder::Append(const std::vector<Statement>& statements) {
  std::vector<Statement>& open = scopes_.back().statements;
  open.insert(open.end(), statements.begin(), statements.end());
}

}  // namespace tilewright::tensix
