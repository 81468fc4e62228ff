#include "backends/tensix/device/description_reader.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "backends/tensix/device/description.pb.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"
#include "xla/decoding.h"
#include "xla/status.h"

namespace tilewright::tensix {
namespace {

namespace pb = google::protobuf;

constexpr int kFormatVersion = 2;
// Version 1 lacks these. Without a base, it takes Wormhole's.
constexpr absl::string_view kAddedInVersion2[] = {"architecture",
                                                  "dram.request_cycles",
                                                  "compute.default_phases",
                                                  "launch.dispatch_cycles",
                                                  "launch.group_cycles",
                                                  "launch.core_cycles",
                                                  "launch.argument_cycles",
                                                  "host.latency_seconds",
                                                  "host.read_bytes_per_second",
                                                  "host.write_bytes_per_second"};
// And it has these, which no longer mean anything.
constexpr absl::string_view kDroppedInVersion2[] = {"compute.vector_instructions",
                                                    "compute.function_cycles"};
constexpr char kBlackholeOfVersion1[] = "format_version: 2 base: 'blackhole' cores { grid_x: 13 }";

constexpr char kWormhole[] =
#include "backends/tensix/device/wormhole.inc"
    ;
constexpr char kBlackhole[] =
#include "backends/tensix/device/blackhole.inc"
    ;

// A chip without PCIe gets its commands over one of its links, which collectives then lack.
constexpr std::pair<absl::string_view, absl::string_view> kDescriptions[] = {
    {"wormhole", kWormhole},
    {"blackhole", kBlackhole},
    {"n300",
     "format_version: 2 base: 'wormhole' name: 'n300' mesh { rows: 1 columns: 2 links: 1 "
     "host_chips: 1 }"},
    {"t3k",
     "format_version: 2 base: 'wormhole' name: 't3k' mesh { rows: 2 columns: 4 links: 1 "
     "host_chips: 4 }"},
    {"galaxy",
     "format_version: 2 base: 'wormhole' name: 'galaxy' mesh { rows: 8 columns: 4 links: 4 wraps: "
     "true host_chips: 4 }"},
    {"p300",
     "format_version: 2 base: 'blackhole' name: 'p300' mesh { rows: 1 columns: 2 links: 2 "
     "host_chips: 2 }"},
    {"quietbox-bh",
     "format_version: 2 base: 'blackhole' name: 'quietbox-bh' mesh { rows: 2 columns: 2 links: 4 "
     "host_chips: 4 }"},
};

struct FirstError : pb::io::ErrorCollector {
  void AddError(int at_line, int /*column*/, const std::string& text) override {
    if (!message.empty()) return;
    line = at_line + 1;
    message = text;
  }

  int line = 0;
  std::string message;
};

}  // namespace

std::optional<absl::string_view> BuiltInDescription(absl::string_view name) {
  for (const auto& [known, text] : kDescriptions) {
    if (name == known) return text;
  }
  return std::nullopt;
}

struct DescriptionReader::Field {
  const pb::Message* message;
  const pb::FieldDescriptor* descriptor;
  std::string place;

  const pb::Reflection& reflection() const { return *message->GetReflection(); }
  int size() const {
    return descriptor->is_repeated()
               ? reflection().FieldSize(*message, descriptor)
               : static_cast<int>(reflection().HasField(*message, descriptor));
  }
};

struct DescriptionReader::Layer {
  std::optional<Field> Find(absl::string_view path) const {
    if (has_only_additions && std::ranges::count(kAddedInVersion2, path) == 0) return std::nullopt;
    Field field{&description, nullptr, place};
    const pb::TextFormat::ParseInfoTree* tree = &locations;
    for (const absl::string_view part : absl::StrSplit(path, '.')) {
      if (field.descriptor != nullptr) {
        tree = tree->GetTreeForNested(field.descriptor, -1);
        field.message = &field.reflection().GetMessage(*field.message, field.descriptor);
      }
      field.descriptor = field.message->GetDescriptor()->FindFieldByName(std::string(part));
      if (field.size() == 0) return std::nullopt;
    }
    const int index = field.descriptor->is_repeated() ? 0 : -1;
    absl::StrAppend(&field.place, ":", tree->GetLocation(field.descriptor, index).line + 1);
    return field;
  }

  std::string place;
  Description description;
  pb::TextFormat::ParseInfoTree locations;
  bool has_only_additions = false;
};

DescriptionReader::DescriptionReader(absl::string_view text, absl::string_view place) {
  AddLayer(text, place);
  if (status_.ok() && layers_[0]->description.format_version() == 1) {
    MigrateFromVersion1();
  } else {
    for (const absl::string_view path : kDroppedInVersion2) {
      if (Depth(path) == 0) Refuse({path}, "only version 1 has this field", "remove it");
    }
  }
  while (status_.ok() && layers_.back()->description.has_base()) {
    const std::string& base = layers_.back()->description.base();
    if (const std::optional<absl::string_view> built_in = BuiltInDescription(base)) {
      AddLayer(*built_in, base);
    } else {
      Refuse({"base"}, absl::StrCat("'", base, "' is not a built-in device"),
             "use wormhole or blackhole");
    }
  }
}

DescriptionReader::~DescriptionReader() = default;

void DescriptionReader::AddLayer(absl::string_view text, absl::string_view place) {
  Layer& layer = *layers_.emplace_back(std::make_unique<Layer>());
  layer.place = std::string(place);
  const std::string body = DecodeText(text);
  FirstError error;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.WriteLocationsTo(&layer.locations);
  const bool parsed = parser.ParseFromString(body, &layer.description);
  const int version = layer.description.format_version();
  // A newer file may well have fields that we do not know, so its version is the better reason.
  if (layer.description.has_format_version() && (version < 1 || version > kFormatVersion)) {
    Fail(layer.Find("format_version")->place,
         absl::StrFormat("format_version is %d, and this release reads 1 to %d", version,
                         kFormatVersion),
         "use the release that the file was written for");
  } else if (!parsed) {
    Fail(absl::StrCat(place, ":", error.line), error.message, "docs/extending.md gives the format");
  } else if (!layer.description.has_format_version()) {
    Fail(place, "format_version is missing", "start the file with 'format_version: 2'");
  }
}

void DescriptionReader::MigrateFromVersion1() {
  for (const absl::string_view path : kDroppedInVersion2) {
    if (const std::optional<Field> field = layers_[0]->Find(path)) {
      warnings_.push_back(absl::StrCat(field->place, ": ignoring ", path,
                                       ", since a routine costs what its instructions do"));
    }
  }
  if (layers_[0]->description.base() == "blackhole") AddLayer(kBlackholeOfVersion1, "blackhole");
  if (layers_[0]->description.has_base()) return;
  AddLayer(kWormhole, "wormhole");
  layers_.back()->has_only_additions = true;
}

size_t DescriptionReader::Depth(absl::string_view path) const {
  size_t depth = 0;
  while (status_.ok() && depth < layers_.size() && !layers_[depth]->Find(path)) ++depth;
  return status_.ok() ? depth : layers_.size();
}

std::optional<DescriptionReader::Field> DescriptionReader::Require(absl::string_view path) {
  if (const size_t depth = Depth(path); depth < layers_.size()) return layers_[depth]->Find(path);
  Fail(layers_[0]->place, absl::StrCat(path, " is missing"),
       "set it, or take it from a built-in device with 'base: \"wormhole\"'");
  return std::nullopt;
}

std::string DescriptionReader::Text(absl::string_view path) {
  const std::optional<Field> field = Require(path);
  return field ? field->reflection().GetString(*field->message, field->descriptor) : "";
}

double DescriptionReader::Number(absl::string_view path, double least, double most) {
  const std::optional<Field> field = Require(path);
  if (!field) return least;
  const auto& [message, descriptor, place] = *field;
  const pb::Reflection& reflection = field->reflection();
  switch (descriptor->cpp_type()) {
    case pb::FieldDescriptor::CPPTYPE_INT32:
      return InRange(reflection.GetInt32(*message, descriptor), least, most, place, path);
    case pb::FieldDescriptor::CPPTYPE_BOOL:
      return reflection.GetBool(*message, descriptor) ? 1 : 0;
    case pb::FieldDescriptor::CPPTYPE_ENUM:
      return reflection.GetEnumValue(*message, descriptor);
    case pb::FieldDescriptor::CPPTYPE_INT64:
      return InRange(reflection.GetInt64(*message, descriptor), least, most, place, path);
    default:
      return InRange(reflection.GetDouble(*message, descriptor), least, most, place, path);
  }
}

std::vector<int32_t> DescriptionReader::List(absl::string_view path, int32_t least, int32_t most) {
  std::vector<int32_t> values;
  const std::optional<Field> field = Require(path);
  for (int i = 0; field && i < field->size(); ++i) {
    const int32_t value =
        field->reflection().GetRepeatedInt32(*field->message, field->descriptor, i);
    values.push_back(InRange(value, least, most, field->place, absl::StrCat(path, "[", i, "]")));
  }
  return values;
}

void DescriptionReader::Refuse(absl::Span<const absl::string_view> paths, absl::string_view cause,
                               absl::string_view remedy) {
  const absl::string_view path =
      *std::ranges::min_element(paths, {}, [&](absl::string_view p) { return Depth(p); });
  if (const std::optional<Field> field = Require(path)) {
    Fail(field->place, absl::StrCat(path, ": ", cause), remedy);
  }
}

double DescriptionReader::InRange(double value, double least, double most, absl::string_view place,
                                  absl::string_view name) {
  if (value >= least && value <= most) return value;
  Fail(place, absl::StrFormat("%s is %.12g", name, value),
       absl::StrFormat("give a value from %.12g to %.12g", least, most));
  return least;
}

void DescriptionReader::Fail(absl::string_view place, absl::string_view cause,
                             absl::string_view remedy) {
  status_.Update(Error(absl::StatusCode::kInvalidArgument, place, cause, remedy));
}

}  // namespace tilewright::tensix
