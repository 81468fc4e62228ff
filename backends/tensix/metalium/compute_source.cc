#include <algorithm>
#include <map>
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

bool HasWords(DataFormat format) {
  return format == DataFormat::kF32 || format == DataFormat::kU32;
}

// Their elements travel as integers of under 32 bits, which the vector unit converts.
bool IsShort(DataFormat format) {
  return format == DataFormat::kF16 || format == DataFormat::kU16 || format == DataFormat::kU8;
}

std::string RoutineName(int64_t number) { return absl::StrCat("routine", number); }

absl::string_view BroadcastName(Spread spread) {
  switch (spread) {
    case Spread::kNone:
      return "BroadcastType::NONE";
    case Spread::kFirstRow:
      return "BroadcastType::ROW";
    case Spread::kFirstColumn:
      return "BroadcastType::COL";
    case Spread::kFirstElement:
      return "BroadcastType::SCALAR";
  }
  return {};
}

// The function of support/ that does it.
std::string CombinerName(VectorOp op) {
  const bool is_keyword = op == VectorOp::kAnd || op == VectorOp::kOr || op == VectorOp::kXor;
  return absl::StrCat(is_keyword ? "tw::bit_" : "tw::", Name(op));
}

class ComputePrinter final : public ProgramPrinter {
 public:
  using ProgramPrinter::ProgramPrinter;

  // Metalium wants one full init call, with buffers that the kernel unpacks and packs.
  void PrintStart() {
    const auto first_buffer = [&](Op op) {
      const auto found = std::ranges::find(program().statements, op, &Statement::op);
      return found == program().statements.end() ? std::string() : Buffer(*found, 0);
    };
    const std::string input = first_buffer(Op::kWaitFront);
    const std::string output = first_buffer(Op::kReserveBack);
    if (input.empty() && output.empty()) return;
    Call("init_sfpu",
         absl::StrCat(input.empty() ? output : input, ", ", output.empty() ? input : output));
    if (kernel().wide_dst &&
        std::ranges::any_of(program().statements, [&](const Statement& statement) {
          return (statement.op == Op::kCopyTile && IsShort(FormatOf(statement, 0))) ||
                 (statement.op == Op::kPackTile && IsShort(FormatOf(statement, 1)));
        })) {
      Call("tw::allow_short_integers");
    }
  }

 private:
  void AtJoin() override {
    math_init_.clear();
    pack_init_.clear();
    zeroed_slots_ = 0;
  }

  void PrintOwn(const Statement& statement) override {
    const uint32_t zeroed = std::exchange(zeroed_slots_, 0);
    switch (statement.op) {
      case Op::kAcquireDst:
        zeroed_slots_ = ~0U;
        return Call("tile_regs_acquire");
      case Op::kCommitDst:
        PrintNarrowing(statement);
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
        return PrintBinary(statement, "add", "ELWADD", zeroed);
      case Op::kSubtractTiles:
        return PrintBinary(statement, "sub", "ELWSUB", zeroed);
      case Op::kMultiplyTiles:
      case Op::kAccumulateProducts:
        return PrintBinary(statement, "mul", "ELWMUL", zeroed);
      case Op::kRunRoutine:
        return PrintRoutineCall(statement);
      case Op::kApplyFunction: {
        const auto function = static_cast<VectorFunction>(Constant(statement, 0));
        const std::string call = absl::StrCat("tw::apply<tw::", Name(function));
        if (Arity(function) == 1) return OnMath(call + ">", Text(statement, 1));
        return OnMath(
            absl::StrCat(call, ", ", Constant(statement, 1), ", ", Constant(statement, 2), ">"),
            "");
      }
      case Op::kFoldTile:
        return OnMath(
            absl::StrCat("tw::fold_", Constant(statement, 2) != 0 ? "across<" : "down<",
                         CombinerName(static_cast<VectorOp>(Constant(statement, 1))), ">"),
            Text(statement, 0));
      case Op::kPackTile:
        return PrintPack(statement);
      default:
        return FailAsForeign(statement);
    }
  }

  DataFormat FormatOf(const Statement& statement, int position) {
    return kernel().buffers[Constant(statement, position)].format;
  }

  void OnMath(absl::string_view function, absl::string_view arguments) {
    out().Line(absl::StrCat("MATH((", function, "(", arguments, ")));"));
    // Vector code may overwrite the replay buffer, which only a product needs.
    if (absl::StartsWith(math_init_, "tw::init_matmul")) math_init_.clear();
  }

  // Leaves out a call that repeats the one before it.
  void Init(std::string& last, std::string call) {
    if (call != last) out().Line(call);
    last = std::move(call);
  }

  void PrintCopy(const Statement& statement) {
    const DataFormat format = FormatOf(statement, 0);
    const std::string slot = Text(statement, 2);
    const bool transposes = Constant(statement, 4) != 0;
    const bool unpacker_transposes = transposes && !HasWords(format);
    const std::string buffer = Buffer(statement, 0);
    Init(math_init_, absl::StrCat("tw::init_copy<", buffer,
                                  unpacker_transposes ? ", /*transpose=*/true" : "", ">();"));
    Call(unpacker_transposes ? "transpose_wh_tile" : "copy_tile",
         absl::StrCat(buffer, ", ", List(statement, {1, 2})));
    if (transposes && !unpacker_transposes) {
      Call("tw::transpose_words", slot);
      math_init_.clear();
    }
    if (format == DataFormat::kF16 || format == DataFormat::kU16)
      OnMath(absl::StrCat("tw::widen_", Name(format)), slot);

    // The spread follows the transposition here, so rows and columns have changed places.
    const auto spread = static_cast<Spread>(Constant(statement, 3));
    if (spread == Spread::kNone) return;
    const bool of_row = (spread == Spread::kFirstRow) != transposes;
    if (of_row || spread == Spread::kFirstElement) OnMath("tw::spread_first_row", slot);
    if (!of_row || spread == Spread::kFirstElement) OnMath("tw::spread_first_column", slot);
  }

  void CheckSources(const Statement& statement) {
    if (IsShort(FormatOf(statement, 0)) || IsShort(FormatOf(statement, 1))) {
      Fail(absl::UnimplementedError(
          "it gives f16 to the matrix unit, and Metalium cannot mix that with other floats"));
    }
  }

  void PrintMatmul(const Statement& statement) {
    CheckSources(statement);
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
    Init(math_init_, absl::StrFormat("tw::init_matmul<%s, %s>(%s);", buffers, transposes, shape));
    Call("matmul_block",
         absl::StrCat(buffers, ", ", List(statement, {2, 3, 4}), ", ", transposes, ", ", shape));
    if (!is_not_empty.empty()) out().Close();
    if (std::ranges::any_of(absl::MakeSpan(statement.arguments).subspan(5), &Argument::is_register))
      math_init_.clear();
  }

  void PrintBinary(const Statement& statement, absl::string_view verb, absl::string_view type,
                   uint32_t zeroed) {
    CheckSources(statement);
    const Argument& slot = statement.arguments[4];
    const uint32_t written = slot.is_register ? ~0U : 1U << slot.value;
    zeroed_slots_ = zeroed & ~written;
    // The matrix unit adds a product to what the slot holds.
    if (statement.op == Op::kMultiplyTiles && (zeroed & written) != written)
      OnMath("tw::clear", Text(statement, 4));
    const auto spread = static_cast<Spread>(Constant(statement, 5));
    const std::string buffers = absl::StrCat(Buffer(statement, 0), ", ", Buffer(statement, 1));
    const bool accumulates =
        statement.op == Op::kAccumulateSums || statement.op == Op::kAccumulateProducts;
    Init(math_init_,
         absl::StrFormat("tw::init_binary<%s, %s, %s%s>();", type, BroadcastName(spread), buffers,
                         accumulates ? ", /*accumulates=*/true" : ""));
    Call(statement.op == Op::kAccumulateProducts
             ? absl::StrCat("tw::accumulate_products<", BroadcastName(spread), ">")
         : spread == Spread::kNone
             ? absl::StrCat(verb, "_tiles")
             : absl::StrCat(verb, "_tiles_bcast<", BroadcastName(spread), ">"),
         absl::StrCat(buffers, ", ", List(statement, {2, 3, 4})));
  }

  void PrintRoutineCall(const Statement& statement) {
    const int64_t number = Constant(statement, 0);
    std::vector<std::string> scalars(ScalarCount(kernel().routines[number]));
    for (int i = 0; i < std::ssize(scalars); ++i) scalars[i] = Text(statement, i + 1);
    OnMath(RoutineName(number), absl::StrJoin(scalars, ", "));
  }

  // Math gives up DST at the commit, so it converts first whatever the packs after that need.
  void PrintNarrowing(const Statement& commit) {
    std::map<int64_t, const Statement*> packs;  // By slot.
    const Statement* const end = program().statements.data() + program().statements.size();
    for (const Statement* next = &commit; next != end && next->op != Op::kReleaseDst; ++next) {
      const Argument& packed = next->arguments[0];
      for (int64_t slot = 0; next->op == Op::kPackTile && slot < DstSlots(kernel()); ++slot) {
        if (!packed.is_register && packed.value != slot) continue;
        const Statement& first = *packs.try_emplace(slot, next).first->second;
        if ((IsShort(FormatOf(first, 1)) || IsShort(FormatOf(*next, 1))) &&
            (FormatOf(first, 1) != FormatOf(*next, 1) || first.arguments[3] != next->arguments[3]))
          Fail(absl::InternalError("one slot is packed in two ways, and one needs a conversion"));
      }
    }
    for (const auto& [slot, pack] : packs) {
      const DataFormat format = FormatOf(*pack, 1);
      if (!IsShort(format)) continue;
      const auto packing = static_cast<Packing>(Constant(*pack, 3));
      if (packing == Packing::kAdd)
        Fail(absl::InternalError(absl::StrCat("the packer cannot add in ", Name(format))));
      if (packing == Packing::kRelu) OnMath("tw::apply<tw::relu>", absl::StrCat(slot));
      OnMath(absl::StrCat("tw::narrow_", Name(format)), absl::StrCat(slot));
    }
  }

  std::string PackingOf(const Statement& statement) {
    if (IsShort(FormatOf(statement, 1))) return "";
    if (statement.arguments[3].is_register) return Text(statement, 3);
    switch (static_cast<Packing>(statement.arguments[3].value)) {
      case Packing::kOverwrite:
        return "";
      case Packing::kAdd:
        return "tw::kAdd";
      case Packing::kRelu:
        return "tw::kRelu";
    }
    return {};
  }

  void PrintPack(const Statement& statement) {
    const std::string buffer = Buffer(statement, 1);
    Init(pack_init_, absl::StrCat("tw::init_pack<", buffer, ">(", PackingOf(statement), ");"));
    if (statement.arguments[3].is_register) pack_init_.clear();
    Call("pack_tile<true>",
         absl::StrCat(Text(statement, 0), ", ", buffer, ", ", Text(statement, 2)));
  }

  std::string math_init_;
  std::string pack_init_;
  uint32_t zeroed_slots_ = 0;  // Known to be untouched since DST was acquired.
};

}  // namespace

absl::Status PrintCompute(const Kernel& kernel, absl::Span<const std::string> argument_names,
                          SourceWriter& out) {
  ComputePrinter printer(kernel, kernel.compute, argument_names, out);
  out.Line(R"(#include "../../tilewright/compute.hpp")");
  out.Line();
  out.Line("namespace NAMESPACE {");
  out.Line();
  printer.PrintBuffers();
  out.Line();
  if (!kernel.routines.empty()) {
    out.Line("#ifdef TRISC_MATH");
    for (int64_t number = 0; number < std::ssize(kernel.routines); ++number) {
      if (number > 0) out.Line();
      RETURN_IF_ERROR(
          PrintRoutine(kernel.routines[number], kernel.wide_dst, RoutineName(number), out));
    }
    out.Line("#endif");
    out.Line();
  }
  out.Open("void MAIN {");
  printer.PrintStart();
  RETURN_IF_ERROR(printer.PrintBody());
  out.Close();
  out.Line();
  out.Line("}  // namespace NAMESPACE");
  return absl::OkStatus();
}

bool UnpacksToDst(const Kernel& kernel, int64_t buffer) {
  return kernel.buffers[buffer].format == DataFormat::kF32 &&
         std::ranges::any_of(kernel.compute.statements, [&](const Statement& statement) {
           return statement.op == Op::kCopyTile && statement.arguments[0] == Argument{buffer};
         });
}

}  // namespace tilewright::tensix::metalium
