#include "hlo/mlir/text/shardy.h"

#include <utility>

namespace tilewright::mlir {
namespace {

// `"a"`, or the part `"a":(2)4`.
const Attribute& ParseAxis(AttributeParser& parser) {
  Scanner& in = parser.in();
  NamedAttributes axis = {{"name", &parser.String(parser.ParseString())}};
  if (in.Consume(':')) {
    in.Expect('(');
    const int64_t pre_size = in.Integer();
    in.Expect(')');
    axis.push_back({"part", &parser.Integers({pre_size, in.Integer()})});
  }
  return parser.Dictionary(std::move(axis));
}

const Attribute& ParseDimension(AttributeParser& parser) {
  Scanner& in = parser.in();
  std::vector<const Attribute*> axes;
  bool is_closed = true;
  in.List('{', '}', [&] {
    if (in.Consume('?')) {
      is_closed = false;
    } else {
      axes.push_back(&ParseAxis(parser));
    }
  });
  if (in.Consume('p')) in.Integer();  // Its priority.
  return parser.Dictionary(
      {{"axes", &parser.List(std::move(axes))}, {"is_closed", &parser.Integer(is_closed, "i1")}});
}

}  // namespace

const Attribute& ParseMesh(AttributeParser& parser) {
  Scanner& in = parser.in();
  in.Expect('<');
  const auto axis = [&]() -> const Attribute& {
    const Attribute& name = parser.String(parser.ParseString());
    in.Expect('=');
    return parser.Dictionary({{"name", &name}, {"size", &parser.Integer(in.Integer())}});
  };
  NamedAttributes mesh = {{"axes", &parser.ParseList('[', ']', axis)}};
  if (in.Consume(',')) {
    const absl::string_view key = in.Key();
    mesh.push_back({key, &parser.Integers(in.Integers('[', ']'))});
  }
  in.Expect('>');
  return parser.Dictionary(std::move(mesh));
}

const Attribute& ParseSharding(AttributeParser& parser) {
  Scanner& in = parser.in();
  in.Expect('<');
  NamedAttributes sharding = {
      {"mesh", in.ConsumeWord("mesh") ? &ParseMesh(parser) : &parser.Word(parser.ParseSymbol())}};
  in.Expect(',');
  const auto dimension = [&]() -> const Attribute& { return ParseDimension(parser); };
  sharding.push_back({"dimensions", &parser.ParseList('[', ']', dimension)});
  while (in.Consume(',')) {
    const absl::string_view key = in.Key();
    const auto axis = [&]() -> const Attribute& { return ParseAxis(parser); };
    sharding.push_back({key, &parser.ParseList('{', '}', axis)});
  }
  in.Expect('>');
  return parser.Dictionary(std::move(sharding));
}

const Attribute& ParseShardings(AttributeParser& parser) {
  return parser.ParseList('[', ']', [&]() -> const Attribute& { return ParseSharding(parser); });
}

const Attribute& ParseAxisNames(AttributeParser& parser) {
  return parser.ParseList(
      '{', '}', [&]() -> const Attribute& { return parser.String(parser.ParseString()); });
}

const Attribute* ParseShardyAttribute(AttributeParser& parser, absl::string_view name) {
  if (name == "sdy.mesh") return &ParseMesh(parser);
  if (name == "sdy.sharding") return &ParseSharding(parser);
  if (name != "sdy.sharding_per_value" && name != "sdy") return nullptr;
  Scanner& in = parser.in();
  const size_t start = in.offset();
  in.Expect('<');
  if (name == "sdy" && !in.ConsumeWord("manual_axes")) {
    in.Rewind(start);
    return nullptr;
  }
  const Attribute& inside = name == "sdy" ? ParseAxisNames(parser) : ParseShardings(parser);
  in.Expect('>');
  return &inside;
}

}  // namespace tilewright::mlir
