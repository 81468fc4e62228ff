// ToString(Kernel).

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "backends/tensix/kernel/kernel.h"

namespace tilewright::tensix {
namespace {

// How tightly an expression binds, as in C++.
enum Precedence { kChoice, kBitXor, kBitAnd, kEquality, kComparison, kSum, kProduct, kAtom };

struct Expression {
  std::string text;
  Precedence precedence = kAtom;

  std::string Within(int context) const {
    return precedence < context ? absl::StrCat("(", text, ")") : text;
  }
};

struct Infix {
  Op op;
  absl::string_view symbol;
  Precedence precedence;
};
constexpr Infix kInfixes[] = {
    {Op::kAdd, " + ", kSum},          {Op::kSubtract, " - ", kSum},
    {Op::kMultiply, " * ", kProduct}, {Op::kFloorDiv, " / ", kProduct},
    {Op::kMod, " % ", kProduct},      {Op::kAnd, " & ", kBitAnd},
    {Op::kXor, " ^ ", kBitXor},       {Op::kLess, " < ", kComparison},
    {Op::kEqual, " == ", kEquality},
};

// Longer expressions keep a line of their own.
constexpr size_t kMaxInlinedLength = 60;

bool NamesBuffer(Op op, int position) {
  if (op >= Op::kReserveBack && op <= Op::kReadPointer) return position == 0;
  if (op >= Op::kMatmulBlock && op <= Op::kAccumulateProducts) return position < 2;
  return (op == Op::kCopyTile && position == 0) || (op == Op::kPackTile && position == 1);
}

bool NamesBroadcast(Op op, int position) {
  return (op == Op::kCopyTile && position == 3) ||
         (op >= Op::kAddTiles && op <= Op::kAccumulateProducts && position == 5);
}

class ProgramPrinter {
 public:
  ProgramPrinter(const Kernel& kernel, const Program& program)
      : kernel_(kernel), program_(program), registers_(program.register_count) {
    CountUses();
  }

  std::string Print() {
    for (const Statement& statement : program_.statements) Print(statement);
    return text_;
  }

 private:
  struct Register {
    int reads = 0;
    int writes = 0;
    int read_in_block = -1;
    int written_in_block = -1;
    Expression inlined;
  };

  void CountUses() {
    std::vector<int> open = {0};
    int blocks = 0;
    for (const Statement& statement : program_.statements) {
      for (const Argument& argument : statement.arguments) {
        if (!argument.is_register) continue;
        ++registers_[argument.value].reads;
        registers_[argument.value].read_in_block = open.back();
      }
      if (statement.result >= 0) {
        ++registers_[statement.result].writes;
        registers_[statement.result].written_in_block = open.back();
      }
      const Op op = statement.op;
      if ((op == Op::kEnd || op == Op::kElse) && open.size() > 1) open.pop_back();
      if (op == Op::kFor || op == Op::kIf || op == Op::kElse) open.push_back(++blocks);
    }
  }

  // What was moved out of a loop stays there, and so does a copy of a variable.
  bool CanInline(const Statement& statement) const {
    const Register& result = registers_[statement.result];
    return IsArithmetic(statement.op) && result.reads == 1 && result.writes == 1 &&
           result.read_in_block == result.written_in_block &&
           std::ranges::none_of(statement.arguments, [&](const Argument& argument) {
             return argument.is_register && registers_[argument.value].writes > 1;
           });
  }

  Expression Operand(const Statement& statement, int position) const {
    const auto [value, is_register] = statement.arguments[position];
    if (is_register) {
      const Expression& inlined = registers_[value].inlined;
      return inlined.text.empty() ? Expression{absl::StrCat("r", value)} : inlined;
    }
    const auto below = [value = value](int64_t count) { return value >= 0 && value < count; };
    const Op op = statement.op;
    if (NamesBuffer(op, position) && below(std::ssize(kernel_.buffers))) {
      return {kernel_.buffers[value].name};
    }
    if (NamesBroadcast(op, position) && below(4)) {
      constexpr const char* kBroadcasts[] = {"whole", "first_row", "first_column", "first_element"};
      return {kBroadcasts[value]};
    }
    if (op == Op::kPackTile && position == 3 && below(4)) {
      constexpr const char* kPackings[] = {"overwrite", "add", "relu", "raw"};
      return {kPackings[value]};
    }
    if (const uint16_t ceiling = PackMode::Decode(value).ceiling;
        op == Op::kPackTile && position == 3 && ceiling != 0)
      return {absl::StrCat("relu up to ", std::bit_cast<float>(uint32_t{ceiling} << 16))};
    return {absl::StrCat(value)};
  }

  Expression Value(const Statement& statement) const {
    std::vector<Expression> operands;
    operands.reserve(statement.argument_count);
    for (int i = 0; i < statement.argument_count; ++i) operands.push_back(Operand(statement, i));
    if (statement.argument_count == Arity(statement.op)) {
      if (statement.op == Op::kMove) return operands[0];
      if (statement.op == Op::kSelect) {
        return {absl::StrCat(operands[0].Within(kEquality), " ? ", operands[1].Within(kEquality),
                             " : ", operands[2].text),
                kChoice};
      }
      for (const Infix& infix : kInfixes) {
        if (infix.op != statement.op) continue;
        // Few readers know how bit operations and comparisons bind among themselves.
        const int left = std::max(infix.precedence, kSum);
        const int right = std::max<int>(infix.precedence + 1, kSum);
        return {absl::StrCat(operands[0].Within(left), infix.symbol, operands[1].Within(right)),
                infix.precedence};
      }
    }
    const auto append = [](std::string* out, const Expression& e) { out->append(e.text); };
    return {absl::StrCat(Name(statement.op), "(", absl::StrJoin(operands, ", ", append), ")")};
  }

  void Print(const Statement& statement) {
    switch (statement.op) {
      case Op::kFor: {
        const bool by_one = statement.arguments[2] == Argument{1};
        return Open(absl::StrCat("for r", statement.result, " in [", Operand(statement, 0).text,
                                 ", ", Operand(statement, 1).text, ")",
                                 by_one ? "" : " step " + Operand(statement, 2).text));
      }
      case Op::kIf:
        return Open("if " + Operand(statement, 0).text);
      case Op::kElse:
        --depth_;
        return Open("} else");
      case Op::kEnd:
        --depth_;
        return Line("}");
      default:
        break;
    }
    Expression value = Value(statement);
    if (statement.result < 0) {
      Line(value.text);
    } else if (CanInline(statement) && value.text.size() <= kMaxInlinedLength) {
      registers_[statement.result].inlined = std::move(value);
    } else {
      Line(absl::StrCat("r", statement.result, " = ", value.text));
    }
  }

  void Open(absl::string_view head) {
    Line(absl::StrCat(head, " {"));
    ++depth_;
  }

  void Line(absl::string_view line) {
    absl::StrAppend(&text_, std::string(2 * std::max(depth_, 0), ' '), line, "\n");
  }

  const Kernel& kernel_;
  const Program& program_;
  std::vector<Register> registers_;
  std::string text_;
  int depth_ = 1;
};

}  // namespace

std::string ToString(const Kernel& kernel) {
  std::string text =
      absl::StrFormat("cores %d, semaphores %d, %s, %d-bit dst, %s sync\n", kernel.workers.size(),
                      kernel.semaphore_count, Name(kernel.fidelity), kernel.wide_dst ? 32 : 16,
                      kernel.full_sync ? "full" : "half");
  for (const auto& [duty, workers] : CoreSetsOf(kernel)) {
    absl::StrAppendFormat(&text, "%d of them do job %d, reading on noc %d and writing on noc %d\n",
                          workers.size(), duty.job, duty.reader_noc, duty.writer_noc);
  }
  for (const CircularBuffer& buffer : kernel.buffers) {
    absl::StrAppendFormat(
        &text, "buffer %s: %d x %s at %s%s%s\n", buffer.name, buffer.pages, Name(buffer.format),
        buffer.address_argument ? absl::StrCat("argument(", *buffer.address_argument, ")")
                                : absl::StrCat(buffer.address),
        buffer.strip_tiles > 0 ? absl::StrCat(", in strips of ", buffer.strip_tiles) : "",
        buffer.partly_written ? ", partly written" : "");
  }
  for (size_t i = 0; i < kernel.routines.size(); ++i) {
    absl::StrAppend(&text, "routine ", i, ", ", kernel.routines[i].iterations, " times {\n");
    for (const VectorInstruction& instruction : kernel.routines[i].setup) {
      absl::StrAppend(&text, "  once ", ToString(instruction), "\n");
    }
    for (const VectorInstruction& instruction : kernel.routines[i].body) {
      absl::StrAppend(&text, "  ", ToString(instruction), "\n");
    }
    text += "}\n";
  }
  const auto append = [&](const std::string& head, const Program& program) {
    if (program.statements.empty()) return;
    absl::StrAppend(&text, head, " {\n", ProgramPrinter(kernel, program).Print(), "}\n");
  };
  for (int number = 0; const Job& job : kernel.jobs) {
    append(absl::StrCat("reader of job ", number), job.reader);
    append(absl::StrCat("compute of job ", number), job.compute);
    append(absl::StrCat("writer of job ", number), job.writer);
    ++number;
  }
  return text;
}

}  // namespace tilewright::tensix
