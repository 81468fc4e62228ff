#include <algorithm>
#include <bit>
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "backends/tensix/metalium/sources.h"
#include "backends/tensix/metalium/vector_values.h"
#include "xla/status.h"

namespace tilewright::tensix::metalium {
namespace {

using Home = VectorValue::Home;
using enum VectorOp;

// The shortest that reads back as the same number.
std::string FloatLiteral(float value) {
  std::string digits;
  float read = 0;
  for (int precision = 6; precision <= 9 && read != value; ++precision) {
    digits = absl::StrFormat("%.*g", precision, value);
    if (!absl::SimpleAtof(digits, &read)) read = 0;
  }
  return absl::StrCat(digits, digits.find_first_of(".e") == std::string::npos ? ".0F" : "F");
}

std::string Expression(const VectorValue& value, const std::vector<std::string>& texts) {
  const VectorInstruction& instruction = value.instruction;
  std::vector<std::string> operands;
  for (const int operand : value.operands) operands.push_back(texts[operand]);
  const bool is_immediate = ShiftsByImmediate(value);
  if (is_immediate) operands.push_back(absl::StrCat(instruction.immediate));
  std::string call =
      absl::StrCat("tw::", Name(instruction.op), "(", absl::StrJoin(operands, ", "), ")");
  switch (instruction.op) {
    case kLoad:
      return absl::StrCat("tw::load(", instruction.immediate, ")");
    case kStore:
      return absl::StrCat("tw::store(", operands[0], ", ", instruction.immediate, ")");
    case kConstant: {
      const auto number = std::bit_cast<float>(instruction.immediate);
      return std::isnormal(number) ? absl::StrCat("tw::number(", FloatLiteral(number), ")")
                                   : absl::StrFormat("tw::bits(0x%x)", instruction.immediate);
    }
    case kScalar:
      return absl::StrCat("tw::scalar(scalar", instruction.immediate, ")");
    case kLaneRow:
    case kLaneColumn:
      return absl::StrCat("tw::", Name(instruction.op), "(pass)");
    case kAdd:
      return absl::StrJoin(operands, " + ");
    case kSubtract:
      return absl::StrJoin(operands, " - ");
    case kMultiply:
      return absl::StrJoin(operands, " * ");
    case kAnd:
      return absl::StrJoin(operands, " & ");
    case kOr:
      return absl::StrJoin(operands, " | ");
    case kXor:
      return absl::StrJoin(operands, " ^ ");
    case kNot:
      return absl::StrCat("~", operands[0]);
    case kShiftLeft:
      return is_immediate ? absl::StrJoin(operands, " << ") : call;
    case kShiftRight:
      return is_immediate ? absl::StrJoin(operands, " >> ") : call;
    case kMultiplyAdd:
    case kMinimum:
    case kMaximum:
    case kNegate:
    case kAbs:
    case kCopySign:
    case kLess:
    case kLessEqual:
    case kEqual:
    case kFloor:
    case kCeil:
    case kRoundEven:
    case kRoundToBf16:
    case kRoundToF16:
    case kIntAdd:
    case kIntSubtract:
    case kIntMinimum:
    case kIntMaximum:
    case kIntLess:
    case kUintLess:
    case kIntEqual:
    case kShiftRightSigned:
    case kLeadingZeros:
    case kSelect:
    case kIntToFloat:
    case kUintToFloat:
    case kFloatToInt:
    case kFloatToUint:
      break;
  }
  return call;
}

// Prints what makes the value, if anything does, and returns what its uses say.
std::string Define(const VectorValue& value, const std::vector<std::string>& texts, int& named,
                   SourceWriter& out) {
  const VectorInstruction& instruction = value.instruction;
  switch (value.home) {
    case Home::kBuiltIn:
      return instruction.result == kZeroRegister ? "tw::zero()" : "tw::one()";
    case Home::kKept: {
      const int index = instruction.result - kGeneralVectorRegisters;
      out.Line(absl::StrCat("tw::keep<", index, ">(", Expression(value, texts), ");"));
      return absl::StrCat("tw::kept<", index, ">()");
    }
    case Home::kWhereUsed:
      return Expression(value, texts);
    case Home::kAheadOfLoop:
    case Home::kInLoop:
      break;
  }
  const std::string name = instruction.op == kStore ? "" : absl::StrCat("v", named++);
  out.Line(absl::StrCat(name.empty() ? "" : absl::StrCat("tw::Vec ", name, " = "),
                        Expression(value, texts), ";"));
  return name;
}

}  // namespace

int ScalarCount(const VectorRoutine& routine) {
  int count = 0;
  for (const auto* code : {&routine.setup, &routine.body}) {
    for (const VectorInstruction& instruction : *code) {
      if (instruction.op == kScalar) count = std::max<int>(count, instruction.immediate + 1);
    }
  }
  return count;
}

absl::Status PrintRoutine(const VectorRoutine& routine, bool wide_dst, absl::string_view name,
                          SourceWriter& out) {
  ASSIGN_OR_RETURN(const std::vector<VectorValue> values, FitToRegisters(routine, wide_dst));
  std::vector<std::string> parameters(ScalarCount(routine));
  for (size_t i = 0; i < parameters.size(); ++i) parameters[i] = absl::StrCat("uint32_t scalar", i);
  out.Open(absl::StrCat("TW_ROUTINE ", name, "(", absl::StrJoin(parameters, ", "), ") {"));
  out.Line("const tw::VectorScope scope;");

  // A constant register is loaded through a general one, so those come first.
  std::vector<std::string> texts(values.size());
  int named = 0;
  const auto define = [&](auto is_wanted) {
    for (size_t v = 0; v < values.size(); ++v) {
      if (is_wanted(values[v].home)) texts[v] = Define(values[v], texts, named, out);
    }
  };
  define([](Home home) { return home < Home::kAheadOfLoop; });
  define([](Home home) { return home == Home::kAheadOfLoop; });
  out.Open("TW_FOR_EACH_PASS(pass) {");
  define([](Home home) { return home > Home::kAheadOfLoop; });
  out.Close();
  out.Close();
  return absl::OkStatus();
}

}  // namespace tilewright::tensix::metalium
