#include "passes/algsimp/topics.h"
#include "passes/rules/queries.h"
#include "xla/float_formats.h"

namespace tilewright::rules {
namespace {

bool KeepsType(const Match& m) { return m.root().type() == m[x].type(); }

// Through a narrower type the pair rounds, and programs use it for just that.
bool FirstStepIsExact(const Match& m) { return HoldsEveryValue(m[inner].type(), m[x].type()); }

// A float saturates where an integer wraps, so an integer may not skip a float on its way to
// another.
bool SecondStepActsAlike(const Match& m) {
  const ElementType middle = m[inner].type();
  if (IsComplex(middle)) return false;
  return IsFloat(m.root().type()) || IsFloat(m[x].type()) == IsFloat(middle);
}

// Whether `type` holds each of 0, 1, ..., count - 1.
bool Counts(ElementType type, int64_t count) {
  if (IsInteger(type)) return Literal::FromInteger(type, count - 1).GetInteger(0) == count - 1;
  return IsFloat(type) && BitWidth(type) >= 16 &&
         count - 1 <= int64_t{2} << FormatOf(type).mantissa_bits;
}

bool IotaIsExactInBothTypes(const Match& m) {
  const int64_t count = m[x].shape().dim(m[x].dimensions()[0]);
  return Counts(m[x].type(), count) && Counts(m.root().type(), count);
}

bool IsNeedlesslyWide(const Instruction& iota) {
  return iota.type() == ElementType::kS64 &&
         Counts(ElementType::kS32, iota.shape().dim(iota.dimensions()[0]));
}

}  // namespace

std::vector<Rule> ConversionRules() {
  return {
      {.name = "convert-identity",
       .about = "a convert to the same type is its operand",
       .from = Convert(x),
       .when = KeepsType,
       .to = x},
      {.name = "convert-round-trip",
       .about = "converting to a type that holds every value, and back, is the identity",
       .from = Convert(Bind(inner, Convert(x))),
       .when = [](const Match& m) { return KeepsType(m) && FirstStepIsExact(m); },
       .to = x},
      {.name = "convert-of-widening",
       .about = "convert(convert(x)) = convert(x), where the first changes no value",
       .from = Convert(Bind(inner, Convert(x))),
       .when = [](const Match& m) { return FirstStepIsExact(m) && SecondStepActsAlike(m); },
       .build = [](const Match& m, Builder& b) { return &b.Convert(m[x], m.root().type()); }},
      {.name = "convert-of-iota",
       .about = "convert(iota) = iota, where both types count that far",
       .from = Convert(Bind(x, Iota())),
       .when = IotaIsExactInBothTypes,
       .build = [](const Match& m,
                   Builder& b) { return &b.Iota(m.root().shape(), m[x].dimensions()[0]); }},
      {.name = "compare-of-wide-iotas",
       .about = "64-bit iotas, as PyTorch makes its masks of, compare as those of 32 bits do",
       .from = Op(Opcode::kCompare, Bind(x, Iota()), Bind(y, Iota())),
       .when = [](const Match& m) { return IsNeedlesslyWide(m[x]) && IsNeedlesslyWide(m[y]); },
       .build =
           [](const Match& m, Builder& b) {
             const Shape narrow = m[x].shape().WithType(ElementType::kS32);
             Instruction& left = b.Iota(narrow, m[x].dimensions()[0]);
             return &b.Compare(m.root().get<Comparison>().direction, left,
                               b.Iota(narrow, m[y].dimensions()[0]));
           }},
      {.name = "bitcast-convert-identity",
       .about = "a bitcast-convert to the same type is its operand",
       .from = Op(Opcode::kBitcastConvert, x),
       .when = KeepsType,
       .to = x},
      {.name = "bitcast-convert-round-trip",
       .about = "a bitcast-convert and its inverse cancel",
       .from = Op(Opcode::kBitcastConvert, Op(Opcode::kBitcastConvert, x)),
       .when = [](const Match& m) { return KeepsType(m) && KeepsSizes(m); },
       .to = x},
      {.name = "copy-identity",
       .about = "a copy into the same layout is its operand",
       .from = Op(Opcode::kCopy, x),
       .when = [](const Match& m) { return m.root().shape() == m[x].shape(); },
       .to = x},
      {.name = "constant-splat",
       .about = "a constant whose elements are all equal is a broadcast scalar",
       .from = Op(Opcode::kConstant),
       .build = [](const Match& m, Builder& b) -> Instruction* {
         const Literal* value = ConstantOf(m.root());
         if (value == nullptr || !IsUniform(*value)) return nullptr;
         if (value->shape().element_count() == 1) return nullptr;
         return &b.Broadcast(b.Constant(FirstElement(*value)), value->shape().dims(), {});
       }},
      {.name = "static-dimension-size",
       .about = "the size of a static dimension is a constant",
       .from = Op(Opcode::kGetDimensionSize, x),
       .build =
           [](const Match& m, Builder& b) {
             return &b.FullInteger(m.root().shape(), m[x].shape().dim(m.root().dimensions()[0]));
           }},
  };
}

}  // namespace tilewright::rules
