#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "backends/tensix/metalium/program_printer.h"
#include "backends/tensix/metalium/sources.h"
#include "xla/status.h"

namespace tilewright::tensix::metalium {
namespace {

std::string RoutineName(int64_t number) { return absl::StrCat("routine", number); }

absl::string_view BroadcastName(Broadcast broadcast) {
  switch (broadcast) {
    case Broadcast::kNone:
      return "BroadcastType::NONE";
    case Broadcast::kFirstRow:
      return "BroadcastType::ROW";
    case Broadcast::kFirstColumn:
      return "BroadcastType::COL";
    case Broadcast::kFirstElement:
      return "BroadcastType::SCALAR";
  }
  return {};
}

// The same broadcast, if it came after a transposition.
Broadcast Transposed(Broadcast broadcast) {
  if (broadcast == Broadcast::kFirstRow) return Broadcast::kFirstColumn;
  return broadcast == Broadcast::kFirstColumn ? Broadcast::kFirstRow : broadcast;
}

// Follows a program's text, in which each commit of DST is followed by its release.
class RoutineThread {
 public:
  void Note(Op op) { is_pack_ = op == Op::kCommitDst || (is_pack_ && op != Op::kReleaseDst); }
  bool is_pack() const { return is_pack_; }
  absl::string_view name() const { return is_pack_ ? "PACK" : "MATH"; }

 private:
  bool is_pack_ = false;
};

// Each routine goes only into the threads that run it, since they have little room for code.
void PrintRoutines(const Kernel& kernel, const Program& program, SourceWriter& out) {
  std::map<int64_t, std::set<std::string>> guards;
  RoutineThread thread;
  for (const Statement& statement : program.statements) {
    thread.Note(statement.op);
    if (statement.op == Op::kRunRoutine)
      guards[statement.arguments[0].value].insert(
          absl::StrCat("defined(TRISC_", thread.name(), ")"));
  }
  for (const auto& [number, threads] : guards) {
    out.Line("#if " + absl::StrJoin(threads, " || "));
    PrintRoutine(kernel.routines[number], kernel.wide_dst, RoutineName(number), out);
    out.Line("#endif");
    out.Line();
  }
}

class ComputePrinter final : public ProgramPrinter {
 public:
  using ProgramPrinter::ProgramPrinter;

 private:
  void AtJoin() override {
    matmul_init_.clear();
    pack_init_.clear();
  }

  void PrintOwn(const Statement& statement) override {
    thread_.Note(statement.op);
    if (statement.op > Op::kReleaseDst && statement.op < Op::kNoteExtent &&
        statement.op != Op::kMatmulBlock) {
      matmul_init_.clear();
    }
    switch (statement.op) {
      case Op::kAcquireDst:
        return Call("tile_regs_acquire");
      case Op::kCommitDst:
        Call("tile_regs_commit");
        return Call("tile_regs_wait");
      case Op::kReleaseDst:
        return Call("tile_regs_release");
      case Op::kCopyTile:
        return PrintCopy(statement);
      case Op::kMatmulBlock:
        return PrintMatmul(statement);
      case Op::kAddTiles:
      case Op::kAccumulateSums:
        return PrintBinary(statement, "ELWADD");
      case Op::kSubtractTiles:
        return PrintBinary(statement, "ELWSUB");
      case Op::kMultiplyTiles:
      case Op::kAccumulateProducts:
        return PrintBinary(statement, "ELWMUL");
      case Op::kRunRoutine:
        return PrintRoutineCall(statement);
      case Op::kPackTile:
        return PrintPack(statement);
      default:
        return FailAsForeign(statement);
    }
  }

  // Leaves out a call that repeats the one before it.
  void Init(std::string& last, std::string call) {
    if (call != last) out().Line(call);
    last = std::move(call);
  }

  int64_t StripOf(const Statement& statement, int position) {
    return kernel().buffers[Constant(statement, position)].strip_tiles;
  }

  std::string StripCall(absl::string_view name, const Statement& statement, int position,
                        bool is_raw) {
    return absl::StrFormat("%s<%s, /*strip_tiles=*/%d%s>", name, Buffer(statement, position),
                           StripOf(statement, position), is_raw ? ", /*raw=*/true" : "");
  }

  void PrintCopy(const Statement& statement) {
    const auto broadcast = static_cast<Broadcast>(Constant(statement, 3));
    const bool transposes = Constant(statement, 4) != 0;
    const bool is_raw = Constant(statement, 5) != 0;
    if (StripOf(statement, 0) > 0)
      return Call(StripCall("tw::tilize_tile", statement, 0, is_raw), List(statement, {1, 2}));
    std::string call = absl::StrCat("tw::copy_tile<", Buffer(statement, 0));
    if (broadcast != Broadcast::kNone || transposes || is_raw)
      absl::StrAppend(&call, ", ", BroadcastName(transposes ? Transposed(broadcast) : broadcast));
    if (transposes || is_raw)
      absl::StrAppend(&call, ", /*transpose=*/", transposes ? "true" : "false");
    Call(absl::StrCat(call, is_raw ? ", /*raw=*/true>" : ">"), List(statement, {1, 2}));
  }

  void PrintMatmul(const Statement& statement) {
    std::vector<std::string> is_not_empty;
    for (const int side : {5, 6}) {
      if (statement.arguments[side] == Argument{0}) return;
      if (statement.arguments[side].is_register)
        is_not_empty.push_back(Text(statement, side) + " > 0");
    }
    if (!is_not_empty.empty())
      out().Open(absl::StrCat("if (", absl::StrJoin(is_not_empty, " && "), ") {"));
    const std::string buffers = absl::StrCat(Buffer(statement, 0), ", ", Buffer(statement, 1));
    const char* transposes = Constant(statement, 8) != 0 ? "true" : "false";
    const std::string shape = List(statement, {6, 5, 7});
    Init(matmul_init_, absl::StrFormat("tw::init_matmul<%s, %s>(%s);", buffers, transposes, shape));
    Call("matmul_block",
         absl::StrCat(buffers, ", ", List(statement, {2, 3, 4}), ", ", transposes, ", ", shape));
    if (!is_not_empty.empty()) out().Close();
    if (std::ranges::any_of(absl::MakeSpan(statement.arguments).subspan(5), &Argument::is_register))
      matmul_init_.clear();
  }

  void PrintBinary(const Statement& statement, absl::string_view type) {
    const bool accumulates =
        statement.op == Op::kAccumulateSums || statement.op == Op::kAccumulateProducts;
    Call(absl::StrFormat("tw::combine_tiles<%s, %s, %s, %s%s>", type,
                         BroadcastName(static_cast<Broadcast>(Constant(statement, 5))),
                         Buffer(statement, 0), Buffer(statement, 1),
                         accumulates ? ", /*accumulates=*/true" : ""),
         List(statement, {2, 3, 4}));
  }

  void PrintRoutineCall(const Statement& statement) {
    const int64_t number = Constant(statement, 0);
    std::vector<std::string> scalars(kernel().routines[number].ScalarCount());
    for (int i = 0; i < std::ssize(scalars); ++i) scalars[i] = Text(statement, i + 1);
    if (thread_.is_pack()) Call("tw::lend_vector_unit");
    out().Line(absl::StrCat(thread_.name(), "((", RoutineName(number), "(",
                            absl::StrJoin(scalars, ", "), ")));"));
  }

  std::string PackingOf(const Statement& statement) {
    if (statement.arguments[3].is_register) return Text(statement, 3);
    const PackMode mode = PackMode::Decode(statement.arguments[3].value);
    switch (mode.packing) {
      case Packing::kOverwrite:
      case Packing::kRaw:
        return "";
      case Packing::kAdd:
        return "tw::kAdd";
      case Packing::kRelu:
        return mode.ceiling == 0 ? "tw::kRelu"
                                 : absl::StrCat("tw::relu_up_to(0x", absl::Hex(mode.ceiling), ")");
    }
    return {};
  }

  void PrintPack(const Statement& statement) {
    const std::string buffer = Buffer(statement, 1);
    const bool is_raw = statement.arguments[3] == Argument{static_cast<int>(Packing::kRaw)};
    Init(pack_init_, absl::StrCat("tw::init_pack<", buffer, is_raw ? ", /*raw=*/true" : "", ">(",
                                  PackingOf(statement), ");"));
    if (statement.arguments[3].is_register) pack_init_.clear();
    if (StripOf(statement, 1) > 0)
      return Call(StripCall("tw::untilize_tile", statement, 1, false), List(statement, {0, 2}));
    Call("pack_tile<true>",
         absl::StrCat(Text(statement, 0), ", ", buffer, ", ", Text(statement, 2)));
  }

  std::string matmul_init_;
  std::string pack_init_;
  RoutineThread thread_;
};

// Without what only the simulator needs.
Program ForTheChip(Program program) {
  std::erase_if(program.statements,
                [](const Statement& statement) { return statement.op == Op::kNoteExtent; });
  return program;
}

}  // namespace

absl::Status PrintCompute(const Kernel& kernel, const Program& compute,
                          absl::Span<const std::string> argument_names, SourceWriter& out) {
  const Program program = ForTheChip(compute);
  ComputePrinter printer(kernel, program, argument_names, out);
  out.Line(R"(#include "../../tilewright/compute.hpp")");
  out.Line();
  out.Line("namespace NAMESPACE {");
  out.Line();
  printer.PrintBuffers();
  out.Line();
  PrintRoutines(kernel, program, out);
  out.Open("void MAIN {");
  out.Line("tw::start();");
  RETURN_IF_ERROR(printer.PrintBody());
  out.Line("tw::finish();");
  out.Close();
  out.Line();
  out.Line("}  // namespace NAMESPACE");
  return absl::OkStatus();
}

bool UnpacksToDst(const Kernel& kernel, int64_t buffer) {
  const auto copies = [&](const Statement& statement) {
    return statement.op == Op::kCopyTile && statement.arguments[0] == Argument{buffer};
  };
  return kernel.buffers[buffer].format == DataFormat::kF32 &&
         std::ranges::any_of(kernel.jobs, [&](const Job& job) {
           return std::ranges::any_of(job.compute.statements, copies);
         });
}

}  // namespace tilewright::tensix::metalium
