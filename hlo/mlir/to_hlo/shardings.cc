#include "hlo/mlir/to_hlo/shardings.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "hlo/mesh.h"
#include "hlo/text/annotation_parser.h"

namespace tilewright::mlir {
namespace {

constexpr absl::string_view kShardy = "sdy.sharding";

struct NamedMesh {
  NamedMesh(const Attribute* attribute, AttributeReader& outer) : reader(outer) {
    AttributeReader entries = reader.Within(attribute);
    for (const Attribute* item : entries.Items("axes")) {
      AttributeReader axis = reader.Within(item);
      names.push_back(axis.Text("name"));
      mesh.sizes.push_back(axis.Integer("size"));
    }
    mesh.devices = entries.Integers("device_ids");
  }

  MeshAxis Whole(absl::string_view name) const {
    const int64_t number = std::ranges::find(names, name) - names.begin();
    if (number < std::ssize(names)) return {number, 1, mesh.sizes[number]};
    reader.Fail(kShardy, absl::StrCat("names the axis \"", name, "\", which its mesh lacks"));
    return {};
  }

  MeshAxes Axes(absl::Span<const Attribute* const> items,
                absl::Span<const absl::string_view> left_out) const {
    MeshAxes axes;
    for (const Attribute* item : items) {
      AttributeReader entries = reader.Within(item);
      if (std::ranges::count(left_out, entries.Text("name")) > 0) continue;
      MeshAxis& axis = axes.emplace_back(Whole(entries.Text("name")));
      if (entries.Find("part") == nullptr) continue;
      const Dims part = entries.Integers("part", 2, 1);
      axis = {axis.number, part[0], part[1]};
    }
    return axes;
  }

  AttributeReader& reader;
  Mesh mesh;
  std::vector<absl::string_view> names;
};

}  // namespace

void ShardingConverter::AddMesh(absl::string_view symbol, const Attribute& mesh,
                                AttributeReader& reader) {
  meshes_[symbol] = &mesh;
  const NamedMesh named(&mesh, reader);
  if (const absl::Status valid = ToSharding(named.mesh, {}).status(); !valid.ok())
    return reader.Fail("mesh", absl::StrCat("is wrong: ", valid.message()));
  device_count_ = std::max(device_count_, Product(named.mesh.sizes));
}

std::optional<Sharding> ShardingConverter::Convert(
    const Attribute& sharding, AttributeReader& reader,
    absl::Span<const absl::string_view> manual) const {
  AttributeReader entries = reader.Within(&sharding);
  const Attribute* mesh = entries.Find("mesh");
  if (mesh != nullptr && mesh->kind == Attribute::Kind::kWord) {
    const auto found = meshes_.find(mesh->text);
    mesh = found == meshes_.end() ? nullptr : found->second;
  }
  if (mesh == nullptr) reader.Fail(kShardy, "names a mesh that is not defined");
  const NamedMesh named(mesh, reader);
  const bool is_whole = std::ranges::count(named.mesh.sizes, 1) == std::ssize(named.mesh.sizes);
  if (is_whole && (device_count_ == 1 || named.mesh.devices.empty())) return std::nullopt;

  MeshSharding by_axes = {
      .dims = {}, .manual = {}, .unreduced = named.Axes(entries.Items("unreduced"), manual)};
  for (const Attribute* dimension : entries.Items("dimensions"))
    by_axes.dims.push_back(named.Axes(reader.Within(dimension).Items("axes"), manual));
  if (!is_whole) {
    for (const absl::string_view name : manual) by_axes.manual.push_back(named.Whole(name));
  }
  absl::StatusOr<Sharding> converted = ToSharding(named.mesh, by_axes);
  if (converted.ok()) return *std::move(converted);
  reader.Fail(kShardy, absl::StrCat("is wrong: ", converted.status().message()));
  return std::nullopt;
}

std::optional<Sharding> ShardingConverter::Find(AttributeReader& annotated,
                                                absl::Span<const absl::string_view> manual) const {
  if (const Attribute* shardy = annotated.Find(kShardy)) {
    if (shardy->kind != Attribute::Kind::kList) return Convert(*shardy, annotated, manual);
    Sharding tuple;
    tuple.kind = Sharding::Kind::kTuple;
    for (const Attribute* item : shardy->items) {
      std::optional<Sharding> leaf = Convert(*item, annotated, manual);
      if (!leaf || shardy->items.size() == 1) return leaf;
      tuple.leaves.push_back(*std::move(leaf));
    }
    return tuple.leaves.empty() ? std::nullopt : std::optional(tuple);
  }
  const absl::string_view text = annotated.Text("mhlo.sharding");
  if (text.empty()) return std::nullopt;
  Scanner in(text);
  Sharding sharding = ParseSharding(in);
  if (in.ok()) return sharding;
  annotated.Fail("mhlo.sharding", absl::StrCat("is wrong: ", in.error().cause));
  return std::nullopt;
}

Dims OpenDimensions(const Attribute& sharding, AttributeReader& reader) {
  Dims open;
  for (int64_t d = 0; const Attribute* dimension : reader.Within(&sharding).Items("dimensions")) {
    if (reader.Within(dimension).Integer("is_closed") == 0) open.push_back(d);
    ++d;
  }
  return open;
}

}  // namespace tilewright::mlir
