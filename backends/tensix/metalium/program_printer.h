#ifndef TILEWRIGHT_BACKENDS_TENSIX_METALIUM_PROGRAM_PRINTER_H_
#define TILEWRIGHT_BACKENDS_TENSIX_METALIUM_PROGRAM_PRINTER_H_

#include <cstdint>
#include <initializer_list>
#include <set>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "backends/tensix/kernel/kernel.h"
#include "backends/tensix/metalium/text.h"

namespace tilewright::tensix::metalium {

// Prints what all three programs share: arithmetic, control and circular buffers.
class ProgramPrinter {
 public:
  ProgramPrinter(const Kernel& kernel, const Program& program,
                 absl::Span<const std::string> argument_names, SourceWriter& out);
  virtual ~ProgramPrinter() = default;

  // A constant for each buffer that the program names.
  void PrintBuffers();
  // The statements, into a function that is open.
  absl::Status PrintBody();

 protected:
  // A transfer, scalar code on L1, or work on DST.
  virtual void PrintOwn(const Statement& statement) = 0;
  // Control enters or leaves a loop or a branch.
  virtual void AtJoin() {}

  const Kernel& kernel() const { return kernel_; }
  const Program& program() const { return program_; }
  SourceWriter& out() { return out_; }

  std::string Text(const Statement& statement, int position) const;
  // Those arguments, with commas between.
  std::string List(const Statement& statement, std::initializer_list<int> positions) const;
  std::string BufferName(int64_t index) const;
  // An argument that Metalium needs when it compiles the kernel.
  int64_t Constant(const Statement& statement, int position);
  std::string Buffer(const Statement& statement, int position);

  void Call(absl::string_view function, absl::string_view arguments = "");
  void Define(const Statement& statement, absl::string_view value);
  void FailAsForeign(const Statement& statement);
  // Keeps the first error, and printing goes on.
  void Fail(const absl::Status& status) { status_.Update(status); }

 private:
  struct Expression {
    // In brackets unless it binds at least as tightly as `context`.
    std::string Within(int context) const;

    std::string text;
    int binding = 0;
  };
  struct Register {
    int reads = 0;
    int writes = 0;
    size_t last_reader = 0;
    Expression value;  // Its name, or the expression that stands for it.
  };

  void FindUses();
  bool StandsWhereUsed(size_t position, const Expression& value) const;
  Expression Operand(const Statement& statement, int position) const;
  Expression Infix(const Statement& statement, absl::string_view symbol, int binding) const;
  Expression Division(const Statement& statement) const;
  std::string Condition(const Statement& statement) const;
  void Assign(size_t position, Expression value);
  void PrintArgument(const Statement& statement);
  void PrintLoop(const Statement& statement);
  void Print(size_t position);

  const Kernel& kernel_;
  const Program& program_;
  absl::Span<const std::string> argument_names_;
  SourceWriter& out_;
  std::vector<Register> registers_;
  std::vector<int> blocks_;  // By statement: which body of a loop or a branch it is in.
  std::vector<bool> open_;   // Whether each open block is a loop.
  std::set<std::string> arguments_read_;
  int values_named_ = 0;
  absl::Status status_;
};

}  // namespace tilewright::tensix::metalium

#endif  // TILEWRIGHT_BACKENDS_TENSIX_METALIUM_PROGRAM_PRINTER_H_
