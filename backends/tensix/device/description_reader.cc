#include "backends/tensix/device/description_reader.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "backends/tensix/device/description.pb.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"
#include "xla/status.h"
#include "xla/suggest.h"

namespace tilewright::tensix {
namespace {

namespace pb = google::protobuf;

constexpr int kFormatVersion = 1;

constexpr char kWormhole[] =
#include "backends/tensix/device/wormhole.inc"
    ;
constexpr char kBlackhole[] =
#include "backends/tensix/device/blackhole.inc"
    ;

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
  if (name == "wormhole") return kWormhole;
  if (name == "blackhole") return kBlackhole;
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
};

DescriptionReader::DescriptionReader(absl::string_view text, absl::string_view place) {
  AddLayer(text, place);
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
  const std::string body(absl::StripPrefix(text, "\xef\xbb\xbf"));
  FirstError error;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.WriteLocationsTo(&layer.locations);
  const bool parsed = parser.ParseFromString(body, &layer.description);
  const int version = layer.description.format_version();
  // A newer file may well have fields that we do not know, so its version is the better reason.
  if (layer.description.has_format_version() && version != kFormatVersion) {
    Fail(
        layer.Find("format_version")->place,
        absl::StrFormat("format_version is %d, and this release reads %d", version, kFormatVersion),
        "use the release that the file was written for");
  } else if (!parsed) {
    Fail(absl::StrCat(place, ":", error.line), error.message, "docs/extending.md gives the format");
  } else if (!layer.description.has_format_version()) {
    Fail(place, "format_version is missing", "start the file with 'format_version: 1'");
  }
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

std::vector<double> DescriptionReader::Map(absl::string_view path,
                                           absl::Span<const std::string> keys, double least,
                                           double most) {
  std::vector<double> values(keys.size(), least);
  std::vector<bool> found(keys.size());
  for (auto layer = layers_.rbegin(); status_.ok() && layer != layers_.rend(); ++layer) {
    const std::optional<Field> field = (*layer)->Find(path);
    for (int i = 0; field && i < field->size(); ++i) {
      const pb::Message& entry =
          field->reflection().GetRepeatedMessage(*field->message, field->descriptor, i);
      const pb::Descriptor& type = *entry.GetDescriptor();
      const std::string key = entry.GetReflection()->GetString(entry, type.map_key());
      const size_t index = std::ranges::find(keys, key) - keys.begin();
      if (index == keys.size()) {
        Fail(field->place, absl::StrCat(path, " has the unknown key '", key, "'"),
             DidYouMean(key, keys, "remove it"));
        break;
      }
      found[index] = true;
      values[index] = InRange(entry.GetReflection()->GetDouble(entry, type.map_value()), least,
                              most, field->place, absl::StrCat(path, "[", key, "]"));
    }
  }
  if (const auto gap = std::find(found.begin(), found.end(), false); gap != found.end()) {
    Refuse({path}, absl::StrCat("the key '", keys[gap - found.begin()], "' is missing"), "add it");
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
