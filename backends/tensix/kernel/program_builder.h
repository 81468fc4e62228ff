#ifndef TILEWRIGHT_BACKENDS_TENSIX_KERNEL_PROGRAM_BUILDER_H_
#define TILEWRIGHT_BACKENDS_TENSIX_KERNEL_PROGRAM_BUILDER_H_

#include <cstdint>
#include <initializer_list>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "backends/tensix/kernel/kernel.h"

namespace tilewright::tensix {

class ProgramBuilder;

// An integer in a program under construction. Arithmetic on it emits code.
class Int {
 public:
  Int(int64_t number = 0) : argument_{number, false} {}

  bool is_constant() const { return !argument_.is_register; }
  int64_t constant() const { return argument_.value; }
  bool Is(int64_t number) const { return is_constant() && constant() == number; }

  friend Int operator+(Int a, Int b) { return Apply(Op::kAdd, a, b); }
  friend Int operator-(Int a, Int b) { return Apply(Op::kSubtract, a, b); }
  friend Int operator*(Int a, Int b) { return Apply(Op::kMultiply, a, b); }
  friend Int operator/(Int a, Int b) { return Apply(Op::kFloorDiv, a, b); }
  friend Int operator%(Int a, Int b) { return Apply(Op::kMod, a, b); }
  friend Int operator&(Int a, Int b) { return Apply(Op::kAnd, a, b); }
  friend Int operator^(Int a, Int b) { return Apply(Op::kXor, a, b); }
  friend Int operator<(Int a, Int b) { return Apply(Op::kLess, a, b); }
  friend Int Equal(Int a, Int b) { return Apply(Op::kEqual, a, b); }
  friend Int Min(Int a, Int b) { return Apply(Op::kMin, a, b); }
  friend Int Max(Int a, Int b) { return Apply(Op::kMax, a, b); }
  friend Int Not(Int condition) { return Equal(condition, 0); }
  friend Int Either(Int a, Int b) { return a.Is(1) || b.Is(1) ? Int(1) : Max(a, b); }
  friend Int Both(Int a, Int b) { return a.Is(1) ? b : b.Is(1) ? a : a & b; }
  friend Int DivideUp(Int a, int64_t b) { return (a + (b - 1)) / b; }

 private:
  friend class ProgramBuilder;
  static Int Apply(Op op, Int a, Int b);

  Argument argument_;
  ProgramBuilder* builder_ = nullptr;
};

// The arguments of kMatmulBlock, by name. Tiles count from the front of their buffers.
struct MatmulCall {
  Int a_buffer;
  Int b_buffer;
  Int a_tile = 0;
  Int b_tile = 0;
  Int slot = 0;
  Int rows = 1;
  Int columns = 1;
  Int a_row_stride = 1;
  bool transposes_b = false;
};

// Writes a program as an optimizing C++ compiler would leave it: arithmetic is folded, computed
// once, moved out of the loops that it does not depend on, and dropped if unused.
class ProgramBuilder {
 public:
  ProgramBuilder() : scopes_(1) {}
  ProgramBuilder(const ProgramBuilder&) = delete;
  ProgramBuilder& operator=(const ProgramBuilder&) = delete;

  Int RuntimeArgument(int64_t position) { return Pure(Op::kArgument, {position}); }
  Int Select(Int condition, Int a, Int b);

  void Emit(Op op, std::initializer_list<Int> arguments = {});
  void Emit(Op op, absl::Span<const Int> arguments);
  void Emit(const MatmulCall& call) {
    Emit(Op::kMatmulBlock, {call.a_buffer, call.b_buffer, call.a_tile, call.b_tile, call.slot,
                            call.rows, call.columns, call.a_row_stride, call.transposes_b ? 1 : 0});
  }
  // For a statement whose result depends on when it runs.
  Int EmitWithResult(Op op, std::initializer_list<Int> arguments);

  // Mutable state. Read() takes the value of the moment, which later assignments leave alone.
  struct Variable {
    Int cell;
  };
  Variable Declare(Int initial) { return {EmitWithResult(Op::kMove, {initial})}; }
  Int Read(Variable variable) { return EmitWithResult(Op::kMove, {variable.cell}); }
  void Assign(Variable variable, Int value);

  void For(Int begin, Int end, Int step, absl::FunctionRef<void(Int)> body);
  void For(Int count, absl::FunctionRef<void(Int)> body) { For(0, count, 1, body); }
  // A loop whose body returns how far to advance.
  void ForRuns(Int begin, Int end, absl::FunctionRef<Int(Int)> body);
  void If(Int condition, absl::FunctionRef<void()> then);
  void If(Int condition, absl::FunctionRef<void()> then, absl::FunctionRef<void()> otherwise);

  Program Finish() &&;

 private:
  friend class Int;
  using Key = std::tuple<Op, int64_t, int64_t, int64_t, int>;

  struct Scope {
    bool is_loop = false;
    std::vector<Statement> statements;
    absl::flat_hash_map<Key, int32_t> known;
  };

  Int Pure(Op op, std::initializer_list<Int> arguments);
  Int NewRegister(size_t depth);
  Int Named(int32_t id);
  static Statement Make(Op op, int32_t result, absl::Span<const Int> arguments);
  std::vector<Statement> Nested(bool is_loop, absl::FunctionRef<void()> body);
  void Append(const std::vector<Statement>& statements);

  std::vector<Scope> scopes_;
  std::vector<size_t> depth_of_register_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_KERNEL_PROGRAM_BUILDER_H_
