#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "hlo/mlir/to_hlo/fields.h"
#include "hlo/mlir/to_hlo/special_rules.h"
#include "xla/status.h"

namespace tilewright::mlir::rule {
namespace {

// All results but the last, which is a token.
std::vector<Shape> DataTypes(const Conversion& c) {
  std::vector<Shape> types;
  for (int64_t i = 0; i + 1 < std::ssize(c.op.results); ++i) types.push_back(c.type(i));
  return types;
}

Shape InFlight(const Shape& data) {
  return Shape::Tuple({data, Shape(ElementType::kU32, {}), Shape::Token()});
}

// Of `(data, token)`, where the data is a tuple if `is_tuple`.
Operands DataAndToken(Instruction& pair, bool is_tuple) {
  const Operands both = Unpacked(pair);
  Operands results = is_tuple ? Unpacked(*both[0]) : Operands{both[0]};
  results.push_back(both[1]);
  return results;
}

// XLA's way to say where a value lives. Without a sharding it is `x` itself.
Instruction& Marked(Conversion& c, absl::string_view target, Instruction& x, const Shape& shape,
                    std::optional<Sharding> sharding, DimSpan open_dimensions = {}) {
  if (!sharding) return x;
  CustomCallConfig config;
  config.target = std::string(target);
  c.annotations.sharding = Box(*std::move(sharding));
  c.annotations.backend_config =
      open_dimensions.empty()
          ? ""
          : absl::StrCat("unspecified_dims=[", absl::StrJoin(open_dimensions, ","), "]");
  Instruction& marked = c.Add({Opcode::kCustomCall, shape, {&x}, std::move(config)});
  c.annotations.sharding = {};
  c.annotations.backend_config.clear();
  return marked;
}

}  // namespace

// HLO's joins the blocks along the dimension that it splits.
Converted AllToAll(Conversion& c) {
  const int64_t split = c.attributes.Integer("split_dimension");
  const int64_t joined = c.attributes.Integer("concat_dimension");
  const int64_t count = c.attributes.Integer("split_count");
  if (c.operands.size() != c.op.results.size()) return c.Invalid("each operand needs a result");
  c.annotations.sharding = {};
  Operands results;
  for (Instruction* x : c.operands) {
    const Dims& sizes = x->shape().dims();
    if (std::min(split, joined) < 0 || std::max(split, joined) >= std::ssize(sizes) || count < 1)
      return c.Invalid("its dimensions or its count are out of range");
    Instruction& exchanged = c.Add(
        {Opcode::kAllToAll, x->shape(), {x}, AttributesFor(Opcode::kAllToAll, {x}, c.attributes)});
    Dims blocks = sizes;
    blocks[split] /= count;
    blocks.insert(blocks.begin() + split, count);
    Dims order = OtherDims(std::ssize(blocks), {split});
    order.insert(order.begin() + joined, split);
    results.push_back(
        &c.builder.Reshape(c.builder.Transpose(c.builder.Reshape(exchanged, blocks), order),
                           c.type(std::ssize(results)).dims()));
  }
  return results;
}

Converted Send(Conversion& c) {
  Instruction* token = c.operands.back();
  c.operands.pop_back();
  Instruction& data = Packed(c.builder.computation(), c.operands);
  const Attributes channel = AttributesFor(Opcode::kSend, {}, c.attributes);
  c.annotations.sharding = {};
  Instruction& send = c.Add({Opcode::kSend, InFlight(data.shape()), {&data, token}, channel});
  return Operands{&c.Add({Opcode::kSendDone, Shape::Token(), {&send}, channel})};
}

Converted Receive(Conversion& c) {
  const std::vector<Shape> types = DataTypes(c);
  const Shape data = types.size() == 1 ? types[0] : Shape::Tuple(types);
  const Attributes channel = AttributesFor(Opcode::kRecv, {}, c.attributes);
  c.annotations.sharding = {};
  Instruction& receive = c.Add({Opcode::kRecv, InFlight(data), c.operands, channel});
  return DataAndToken(
      c.Add({Opcode::kRecvDone, Shape::Tuple({data, Shape::Token()}), {&receive}, channel}),
      types.size() != 1);
}

Converted Infeed(Conversion& c) {
  c.annotations.sharding = {};
  return DataAndToken(
      c.Add({Opcode::kInfeed, Shape::Tuple({Shape::Tuple(DataTypes(c)), Shape::Token()}),
             c.operands, AttributesFor(Opcode::kInfeed, {}, c.attributes)}),
      true);
}

Converted Outfeed(Conversion& c) {
  Instruction* token = c.operands.back();
  c.operands.pop_back();
  c.operands = {&AddTuple(c.builder.computation(), c.operands), token};
  return c.Emit(Opcode::kOutfeed);
}

Converted ShardingConstraint(Conversion& c) {
  const Attribute* sharding = c.attributes.Find("sharding");
  if (sharding == nullptr) return c.Invalid("it has no sharding");
  return Operands{
      &Marked(c, "Sharding", *c.operands[0], c.type(),
              c.converter.shardings().Convert(*sharding, c.attributes, c.converter.manual_axes()),
              OpenDimensions(*sharding, c.attributes))};
}

// It is only a hint for propagation.
Converted ShardingGroup(Conversion& c) {
  c.operands.clear();
  return c.operands;
}

// Each operand goes from whole to local, and each result back.
Converted ManualComputation(Conversion& c) {
  const Region& body = c.op.regions[0];
  const auto ins = c.attributes.Items("in_shardings");
  const auto outs = c.attributes.Items("out_shardings");
  if (ins.size() != c.operands.size() || body.arguments.size() != ins.size() ||
      outs.size() != c.op.results.size())
    return c.Invalid("each operand needs a sharding and an argument, and each result a sharding");
  std::vector<absl::string_view>& manual = c.converter.manual_axes();
  const std::vector<absl::string_view> outside = manual;
  for (const Attribute* axis : c.attributes.Items("manual_axes")) manual.push_back(axis->text);
  const std::vector<absl::string_view> inside = manual;
  absl::StatusOr<Computation*> callee = c.converter.Close(c.op, body, "shmap_body");
  manual = outside;
  RETURN_IF_ERROR(callee.status());

  const auto cross = [&](Instruction& x, const Attribute& sharding, bool enters,
                         const Shape& shape) {
    const auto at = [&](bool is_inside) {
      return c.converter.shardings().Convert(sharding, c.attributes, is_inside ? inside : outside);
    };
    Instruction& before = Marked(c, "Sharding", x, x.shape(), at(!enters));
    return &Marked(c, enters ? "SPMDFullToShardShape" : "SPMDShardToFullShape", before, shape,
                   at(enters));
  };
  c.annotations.sharding = {};
  for (size_t i = 0; i < ins.size(); ++i)
    c.operands[i] = cross(*c.operands[i], *ins[i], true, (*callee)->parameters()[i]->shape());
  Operands results =
      c.ResultsOf(c.Add({Opcode::kCall, (*callee)->root().shape(), c.operands, {}, {*callee}}));
  for (int64_t i = 0; i < std::min(std::ssize(outs), std::ssize(results)); ++i)
    results[i] = cross(*results[i], *outs[i], false, c.type(i));
  return results;
}

}  // namespace tilewright::mlir::rule
