#include "hlo/mlir/bytecode/op_reader.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "hlo/mlir/bytecode/attributes.h"
#include "hlo/mlir/bytecode/properties.h"
#include "xla/limit_table.h"

namespace tilewright::mlir {
namespace {

// The bits that say which parts an op has.
constexpr uint8_t kHasAttributes = 0x01;
constexpr uint8_t kHasResults = 0x02;
constexpr uint8_t kHasOperands = 0x04;
constexpr uint8_t kHasSuccessors = 0x08;
constexpr uint8_t kHasRegions = 0x10;
constexpr uint8_t kHasUseOrders = 0x20;
constexpr uint8_t kHasProperties = 0x40;

// They only order the uses of each value, which means nothing here.
void SkipUseOrders(Cursor& in, size_t values) {
  for (size_t left = values > 1 ? in.Count() : 1; left > 0; --left) {
    if (values > 1) in.Number();
    for (uint64_t uses = in.FlaggedNumber().value; uses > 0 && in.ok(); --uses) in.Number();
  }
}

class OpReader {
 public:
  OpReader(BytecodeFile& file, const Limits& limits, Program& program)
      : tables_(file),
        types_(tables_, limits, program),
        attributes_(tables_, types_, program),
        limits_(limits),
        program_(program) {}

  void ReadFile() {
    Cursor in = tables_.ops();
    Numbering numbering;
    ReadBlock(in, numbering, program_.top);
  }

 private:
  static constexpr ValueId kUndefined = -1;

  // The values that operands can name, by their numbers in the file.
  struct Numbering {
    std::vector<ValueId> values;
    size_t next = 0;
  };
  // What an op's name tells.
  struct Kind {
    absl::string_view name;
    std::string versioned_name;
    std::vector<absl::string_view> properties;
  };

  const Kind& ReadKind(Cursor& in) {
    const auto [dialect, name] = tables_.NameOfOp(in);
    const auto [place, is_new] = kinds_.try_emplace({dialect.data(), name.data()});
    Kind& kind = place->second;
    if (!is_new) return kind;
    if (dialect == "vhlo" || dialect == "builtin") {
      kind = {name.substr(0, name.rfind("_v")), std::string(name), {}};
    } else {
      kind.versioned_name = absl::StrCat(dialect, ".", name);
      kind.name = program_.Keep(kind.versioned_name);
      if (dialect != "sdy") {
        in.Fail(absl::StatusCode::kUnimplemented,
                absl::StrCat(kind.name, " is not an op of portable StableHLO"),
                kWritePortableBytecode);
      }
    }
    if (const std::optional<absl::string_view> names = PropertyNames(kind.versioned_name))
      kind.properties = absl::StrSplit(*names, ' ');
    return kind;
  }

  void ReadProperties(Cursor in, const Kind& kind, Op& op) {
    if (op.name == "module") {
      if (const Attribute* name = attributes_.ReadOptional(in))
        op.attributes.push_back({"sym_name", name});
      return;
    }
    op.attributes.reserve(kind.properties.size());
    for (const absl::string_view name : kind.properties)
      op.attributes.push_back({name, attributes_.Read(in)});
    if (in.AtEnd()) return;
    in.Fail(absl::StatusCode::kUnimplemented,
            absl::StrCat("the op ", kind.versioned_name, " of ", tables_.producer(), " is unknown"),
            kWritePortableBytecode);
  }

  ValueId Define(Cursor& in, Numbering& numbering, const Shape& type) {
    const ValueId value = program_.NewValue(type);
    if (in.CheckIndex(numbering.next, numbering.values.size(), "room for value"))
      numbering.values[numbering.next++] = value;
    return value;
  }

  ValueId ReadUse(Cursor& in, const Numbering& numbering) const {
    const uint64_t number = in.Number();
    if (!in.CheckIndex(number, numbering.values.size(), "value")) return kUndefined;
    if (numbering.values[number] == kUndefined) in.FailDamaged("a value is used before it exists");
    return numbering.values[number];
  }

  Op ReadOp(Cursor& in, Numbering& numbering) {
    Op op;
    const Kind& kind = ReadKind(in);
    op.name = kind.name;
    const uint8_t parts = in.Byte();
    op.location = attributes_.Read(in);
    if ((parts & kHasAttributes) != 0) op.more_attributes = attributes_.Read(in);
    if ((parts & kHasProperties) != 0) ReadProperties(tables_.Properties(in), kind, op);
    absl::InlinedVector<const Shape*, 2> types;
    if ((parts & kHasResults) != 0) in.Each([&] { types.push_back(&types_.ValueType(in)); });
    if ((parts & kHasOperands) != 0)
      in.Each([&] { op.operands.push_back(ReadUse(in, numbering)); });
    if ((parts & kHasSuccessors) != 0) FailBlocks(in);
    if ((parts & kHasUseOrders) != 0) SkipUseOrders(in, types.size());
    if ((parts & kHasRegions) != 0) ReadRegions(in, numbering, op);
    for (const Shape* type : types) op.results.push_back(Define(in, numbering, *type));
    return op;
  }

  void ReadRegions(Cursor& in, Numbering& outer, Op& op) {
    constexpr int64_t kLevelsOfAnyProgram = 2;  // The module and a function.
    if (++depth_ > limits_.call_depth + kLevelsOfAnyProgram) {
      in.Fail(absl::StatusCode::kResourceExhausted,
              absl::StrCat("regions nest deeper than ", NameLimit(limits_, &Limits::call_depth)),
              "flatten the program, or raise the limit");
    }
    const auto [count, is_isolated] = in.FlaggedNumber();
    int id = 0;
    Cursor section = is_isolated ? in.Section(id) : in.Part(0);
    Numbering own;
    for (uint64_t i = 0; i < count && in.ok(); ++i)
      op.regions.push_back(ReadRegion(is_isolated ? section : in, is_isolated ? own : outer));
    --depth_;
  }

  Region ReadRegion(Cursor& in, Numbering& numbering) {
    Region region;
    const uint64_t blocks = in.Number();
    if (blocks == 0) return region;
    if (blocks > 1) FailBlocks(in);
    const size_t outer_count = numbering.values.size();
    const size_t outer_next = std::exchange(numbering.next, outer_count);
    numbering.values.resize(outer_count + in.Count(), kUndefined);
    ReadBlock(in, numbering, region);
    if (numbering.next != numbering.values.size()) in.FailDamaged("a region lacks some values");
    numbering.values.resize(outer_count);
    numbering.next = outer_next;
    return region;
  }

  void ReadBlock(Cursor& in, Numbering& numbering, Region& region) {
    region.first_value = program_.value_count();
    const auto [count, has_arguments] = in.FlaggedNumber();
    if (has_arguments) {
      in.Each([&] {
        const auto [type, has_location] = in.FlaggedNumber();
        const ValueId value = Define(in, numbering, types_.ValueType(in, type));
        region.arguments.push_back({value, has_location ? attributes_.Read(in) : nullptr});
      });
      if (in.Byte() != 0) SkipUseOrders(in, region.arguments.size());
    }
    for (uint64_t i = 0; i < count && in.ok(); ++i) region.ops.push_back(ReadOp(in, numbering));
  }

  static void FailBlocks(Cursor& in) {
    in.Fail(absl::StatusCode::kUnimplemented, "a region has several blocks",
            "use StableHLO's own while, case and if");
  }

  const Tables tables_;
  TypeTable types_;
  const AttributeTable attributes_;
  const Limits& limits_;
  Program& program_;
  // By where the dialect and the name lie in the file.
  absl::flat_hash_map<std::pair<const void*, const void*>, Kind> kinds_;
  int64_t depth_ = 0;
};

}  // namespace

absl::Status ReadBytecode(absl::string_view bytes, absl::string_view file_name,
                          const Limits& limits, Program& program) {
  BytecodeFile file = {file_name, bytes};
  OpReader(file, limits, program).ReadFile();
  return file.status;
}

}  // namespace tilewright::mlir
