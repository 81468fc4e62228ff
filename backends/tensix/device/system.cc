#include "backends/tensix/device/system.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backends/tensix/device/description_reader.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

constexpr double kLongestSide = 32;

struct Family {
  absl::string_view chip;
  std::vector<absl::string_view> systems;  // Smallest first.
};

Family FamilyOf(DescriptionReader& reader) {
  if (reader.Number("architecture", 0, 1) == 0) return {"wormhole", {"n300", "t3k", "galaxy"}};
  return {"blackhole", {"p300", "quietbox-bh"}};
}

void ReadMesh(DescriptionReader& reader, System& system) {
  system.name = reader.Text("name");
  system.rows = static_cast<int64_t>(reader.Number("mesh.rows", 1, kLongestSide));
  system.columns = static_cast<int64_t>(reader.Number("mesh.columns", 1, kLongestSide));
  system.links = static_cast<int64_t>(reader.Number("mesh.links", 1, 16));
  system.wraps = reader.Has("mesh.wraps") && reader.Number("mesh.wraps", 0, 1) != 0;
  system.host_chips =
      static_cast<int64_t>(reader.Number("mesh.host_chips", 1, kLongestSide * kLongestSide));
}

// What the description leaves out is as on the built-in chip.
EthernetConstants ReadEthernet(DescriptionReader& reader, DescriptionReader& usual) {
  const auto number = [&](absl::string_view field, double least, double most) {
    const std::string path = absl::StrCat("ethernet.", field);
    return (reader.Has(path) ? reader : usual).Number(path, least, most);
  };
  const auto seconds = [&](absl::string_view field) { return number(field, 0, 1e-3); };
  const auto share = [&](absl::string_view field) { return number(field, 0.01, 1); };
  return {.link_bytes_per_second = number("link_bytes_per_second", 1e6, 1e15),
          .packet_bytes = static_cast<int64_t>(number("packet_bytes", 16, 1 << 20)),
          .hop_seconds = seconds("hop_seconds"),
          .endpoint_seconds = seconds("endpoint_seconds"),
          .copy_bytes_per_second = number("copy_bytes_per_second", 1e6, 1e15),
          .line_packet_seconds = seconds("line_packet_seconds"),
          .ring_packet_seconds = seconds("ring_packet_seconds"),
          .setup_seconds = seconds("setup_seconds"),
          .add_seconds = seconds("add_seconds"),
          .moving = {share("moving.pair"), share("moving.line"), share("moving.ring")},
          .adding = {share("adding.pair"), share("adding.line"), share("adding.ring")},
          .routed_share = share("routed_share")};
}

}  // namespace

absl::StatusOr<System> SystemFor(int64_t chips, absl::string_view description,
                                 absl::string_view place) {
  DescriptionReader reader(description, place);
  const Family family = FamilyOf(reader);
  DescriptionReader usual(BuiltInDescription(family.chip).value_or(""), family.chip);
  System system;
  system.ethernet = ReadEthernet(reader, usual);
  if (reader.Has("mesh")) ReadMesh(reader, system);
  if (reader.Has("mesh") && reader.Depth("name") != 0) system.name = std::string(place);
  for (const absl::string_view name : family.systems) {
    if (reader.Has("mesh") || system.chips() >= chips) break;
    DescriptionReader built_in(BuiltInDescription(name).value_or(""), name);
    ReadMesh(built_in, system);
  }
  RETURN_IF_ERROR(reader.status());
  if (system.chips() >= chips) return system;
  return Error(absl::StatusCode::kResourceExhausted, place,
               absl::StrCat("the module needs ", chips, " chips, and ", system.name, " has ",
                            system.chips()),
               "shard it over fewer devices, or give --xla_tensix_device a system or a description "
               "with a larger mesh");
}

absl::StatusOr<System> SystemFor(int64_t chips, absl::string_view name) {
  return SystemFor(chips, BuiltInDescription(name).value_or(""), name);
}

}  // namespace tilewright::tensix
