#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "backends/tensix/metalium/program_printer.h"
#include "backends/tensix/metalium/sources.h"
#include "xla/status.h"

namespace tilewright::tensix::metalium {
namespace {

class DataflowPrinter final : public ProgramPrinter {
 public:
  using ProgramPrinter::ProgramPrinter;

  // The firmware needs an idle NoC, and the simulator's barriers do not count semaphores.
  void PrintLastBarriers() {
    const auto has = [&](Op op) {
      return std::ranges::count(program().statements, op, &Statement::op) > 0;
    };
    if (has(Op::kSemaphoreMulticast) && program().statements.back().op != Op::kWriteBarrier)
      Call("noc_async_write_barrier");
    if (has(Op::kSemaphoreIncrement)) Call("noc_async_atomic_barrier");
  }

 private:
  void PrintOwn(const Statement& statement) override {
    const auto list = [&](std::initializer_list<int> at) { return List(statement, at); };
    switch (statement.op) {
      case Op::kLoad:
        return PrintLoad(statement);
      case Op::kFillWords:
        return Call("tw::fill_words", absl::StrCat(list({0, 1}), ", ", Word(statement, 2)));
      case Op::kCopyElements:
        return Call(absl::StrCat("tw::copy_elements<uint", 8 * Constant(statement, 3), "_t>"),
                    list({0, 1, 2, 4, 5}));
      case Op::kReadDram:
        return PrintRead(statement, absl::StrCat("tw::in_dram(", list({0, 1}), ")"), 2);
      case Op::kWriteDram:
        return PrintWrite(statement, absl::StrCat("tw::in_dram(", list({0, 1}), ")"), 2);
      case Op::kReadCore:
        return PrintRead(statement, absl::StrCat("tw::in_core(", list({0, 1, 2}), ")"), 3);
      case Op::kWriteCore:
        return PrintWrite(statement, absl::StrCat("tw::in_core(", list({0, 1, 2}), ")"), 3);
      case Op::kWriteMulticast:
        return Call("tw::multicast", absl::StrFormat("%s, {%s}, %s, /*linked=*/%s", list({5}),
                                                     list({0, 1, 2, 3}), list({4, 6}), list({7})));
      case Op::kReadBarrier:
        return Call("noc_async_read_barrier");
      case Op::kWriteBarrier:
        return Call("noc_async_write_barrier");
      case Op::kWritesFlushed:
        return Call("noc_async_writes_flushed");
      case Op::kSemaphoreSet:
      case Op::kSemaphoreWait:
      case Op::kSemaphoreWaitMin:
        return Call(absl::StrCat("noc_", Name(statement.op)),
                    absl::StrFormat("tw::semaphore(%s), %s", list({0}), list({1})));
      case Op::kSemaphoreIncrement:
        return Call("noc_semaphore_inc", absl::StrFormat("tw::in_core(%s, get_semaphore(%s)), %s",
                                                         list({1, 2}), list({0}), list({3})));
      case Op::kSemaphoreMulticast:
        return Call("tw::multicast_semaphore",
                    absl::StrFormat("%s, {%s}", list({0}), list({1, 2, 3, 4})));
      default:
        return FailAsForeign(statement);
    }
  }

  std::string Word(const Statement& statement, int position) const {
    const auto [value, is_register] = statement.arguments[position];
    return is_register ? Text(statement, position)
                       : absl::StrFormat("0x%08x", static_cast<uint32_t>(value));
  }

  void PrintLoad(const Statement& statement) {
    const int64_t bits = 8 * Constant(statement, 1);
    if (bits > 32) return Fail(absl::UnimplementedError("it loads 64 bits into one register"));
    Define(statement, absl::StrCat("*tw::in_l1<", Constant(statement, 2) != 0 ? "int" : "uint",
                                   bits, "_t>(", Text(statement, 0), ")"));
  }

  // The local address is argument `local`, and the size follows it.
  static bool IsNeverEmpty(const Statement& statement, int local) {
    const Argument& bytes = statement.arguments[local + 1];
    return !bytes.is_register && bytes.value > 0;
  }

  void PrintRead(const Statement& statement, const std::string& far, int local) {
    Call(IsNeverEmpty(statement, local) ? "noc_async_read" : "tw::read",
         absl::StrCat(far, ", ", List(statement, {local, local + 1})));
  }

  void PrintWrite(const Statement& statement, const std::string& far, int local) {
    Call(IsNeverEmpty(statement, local) ? "noc_async_write" : "tw::write",
         absl::StrCat(Text(statement, local), ", ", far, ", ", Text(statement, local + 1)));
  }
};

}  // namespace

absl::Status PrintDataflow(const Kernel& kernel, const Program& program,
                           absl::Span<const std::string> argument_names, SourceWriter& out) {
  DataflowPrinter printer(kernel, program, argument_names, out);
  out.Line(R"(#include "../../tilewright/dataflow.hpp")");
  out.Line();
  printer.PrintBuffers();
  out.Line();
  out.Open("void kernel_main() {");
  RETURN_IF_ERROR(printer.PrintBody());
  printer.PrintLastBarriers();
  out.Close();
  return absl::OkStatus();
}

}  // namespace tilewright::tensix::metalium
