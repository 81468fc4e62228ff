#ifndef TILEWRIGHT_HLO_MLIR_IR_H_
#define TILEWRIGHT_HLO_MLIR_IR_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/strings/string_view.h"
#include "hlo/instruction.h"
#include "xla/literal.h"

// As much of MLIR as StableHLO needs. The readers of text and of bytecode both give this form, in
// which ops and their attributes have the names that bytecode gives them, without a version.

namespace tilewright::mlir {

struct Attribute;

struct NamedAttribute {
  absl::string_view name;
  const Attribute* value = nullptr;
};
using NamedAttributes = std::vector<NamedAttribute>;

struct Tensor {
  Shape shape;
  // A scalar stands for every element. There is none if the text left the values out.
  std::optional<Literal> values;
};

// Attributes refer to each other freely, so a damaged file may have cycles among them.
struct Attribute {
  enum class Kind : uint8_t {
    kOpaque,      // It means nothing to us, or was never defined.
    kInteger,     // `integer`, with its type as `text`. A boolean or a bare key is of type i1.
    kFloat,       // `real`, with its type as `text`.
    kString,      // `text`.
    kWord,        // `text`: a symbol, a value of an enumeration, or a type.
    kIntegers,    // `integers`.
    kList,        // `items`.
    kDictionary,  // `entries`.
    kBundle,      // `entries`, such as a gather's dimensions, which count as the op's own.
    kTensor,      // `tensor`.
    // Locations.
    kFileRange,  // The file's name is the item; `integers` are line, column, last line, end column.
    kNamed,      // The items are a string and, perhaps, another location.
    kCallSite,   // The items are the callee and the caller.
    kFused,      // `items`.
  };

  // Null if there is no such entry.
  const Attribute* Find(absl::string_view name) const;

  Kind kind = Kind::kOpaque;
  int64_t integer = 0;
  double real = 0;
  absl::string_view text = {};
  Dims integers = {};
  std::vector<const Attribute*> items = {};
  NamedAttributes entries = {};
  const Tensor* tensor = nullptr;
};

// Values are numbered in the order in which the file defines them.
using ValueId = int32_t;
using ValueIds = absl::InlinedVector<ValueId, 2>;

struct Op;

// A region of one block, whose last op gives its results.
struct Region {
  struct Argument {
    ValueId value = 0;
    const Attribute* location = nullptr;
    TextPosition position = {};
  };

  ValueId first_value = 0;  // Those before it are from outside.
  std::vector<Argument> arguments;
  std::vector<Op> ops;
};

struct Op {
  // Null if it has no such attribute.
  const Attribute* Find(absl::string_view attribute) const;

  // With its dialect, except for those of `builtin`, `func` and `stablehlo`: "add", "chlo.erf".
  absl::string_view name;
  ValueIds operands;
  ValueIds results;
  NamedAttributes attributes;
  const Attribute* more_attributes = nullptr;  // A dictionary, which ops may share.
  std::vector<Region> regions;
  const Attribute* location = nullptr;
  TextPosition position;
};

// It owns all that its ops point to, except for names and strings that lie in the file's bytes.
class Program {
 public:
  Program() = default;
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;

  Attribute& Keep(Attribute attribute) { return attributes_.emplace_back(std::move(attribute)); }
  Tensor& Keep(Tensor tensor) { return tensors_.emplace_back(std::move(tensor)); }
  const Shape& Keep(Shape type) { return types_.emplace_back(std::move(type)); }
  absl::string_view Keep(std::string text) { return strings_.emplace_back(std::move(text)); }

  ValueId NewValue(const Shape& kept_type) {
    value_types_.push_back(&kept_type);
    return value_count() - 1;
  }
  ValueId value_count() const { return static_cast<ValueId>(value_types_.size()); }
  const Shape& TypeOf(ValueId value) const { return *value_types_[value]; }

  // A `module`, or the functions themselves.
  Region top;

 private:
  std::deque<Attribute> attributes_;
  std::deque<Tensor> tensors_;
  std::deque<Shape> types_;
  std::deque<std::string> strings_;
  std::vector<const Shape*> value_types_;
};

// An op's name as Op has it.
absl::string_view ShortName(absl::string_view dialect_and_name);

// The remedy for sizes that are not fixed.
inline constexpr absl::string_view kExportFixedSizes =
    "export the program with fixed sizes, not symbolic ones";

}  // namespace tilewright::mlir

#endif  // TILEWRIGHT_HLO_MLIR_IR_H_
