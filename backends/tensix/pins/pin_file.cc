#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "backends/tensix/pins/pins.h"
#include "backends/tensix/pins/pins.pb.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/text_format.h"
#include "xla/decoding.h"
#include "xla/status.h"
#include "xla/suggest.h"

namespace tilewright::tensix {
namespace {

namespace pb = google::protobuf;
using enum Choice::Kind;
using Locations = pb::TextFormat::ParseInfoTree;

// Far beyond any chip, and small enough to multiply.
constexpr int64_t kLargestCount = 1 << 15;
constexpr absl::string_view kSeeThePlan = "use the form that hlo-opt --stage=plan prints";

absl::Status Refusal(absl::string_view place, absl::string_view cause, absl::string_view remedy) {
  return Error(absl::StatusCode::kInvalidArgument, place, cause, remedy);
}

class SyntaxError final : public pb::io::ErrorCollector {
 public:
  void AddError(int line, int /*column*/, const std::string& message) override {
    if (message_.empty()) std::tie(line_, message_) = std::pair(line, message);
  }

  absl::Status ToStatus(absl::string_view file_name) const {
    std::vector<std::string> fields;
    for (const pb::Descriptor* type :
         {PinFile::descriptor(), PinFile::Kernel::descriptor(), PinFile::Block::descriptor(),
          PinFile::Input::descriptor(), PinFile::Tensor::descriptor(),
          PinFile::Shards::descriptor(), PinFile::Interleaving::descriptor(),
          PinFile::Cores::descriptor()}) {
      if (message_.find(type->full_name() + "\" has no field") == std::string::npos) continue;
      for (int i = 0; i < type->field_count(); ++i) fields.push_back(type->field(i)->name());
    }
    const absl::string_view open = absl::StripSuffix(message_, "\".");
    return Refusal(absl::StrCat(file_name, line_ < 0 ? "" : absl::StrCat(":", line_ + 1)), message_,
                   DidYouMean(open.substr(open.rfind('"') + 1), fields, kSeeThePlan));
  }

 private:
  int line_ = 0;
  std::string message_;
};

// Reads one kernel's pin, and keeps the first error.
class KernelReader {
 public:
  KernelReader(const PinFile::Kernel& message, const Locations& locations,
               absl::string_view file_name)
      : message_(message), locations_(locations), file_name_(file_name) {}

  absl::StatusOr<KernelPin> Read() && {
    pin_.name = std::string(absl::StripPrefix(message_.name(), "%"));
    pin_.place = PlaceOf("name");
    if (message_.has_grid_x()) pin_.grid_x = Count("grid_x", message_.grid_x(), kLargestCount);
    if (message_.has_grid_y()) pin_.grid_y = Count("grid_y", message_.grid_y(), kLargestCount);
    if (message_.has_holding()) pin_.holding = static_cast<Holding>(message_.holding());
    ReadSharding();
    ReadBuffers();
    ReadMemories("operand", message_.operand());
    ReadMemories("result", message_.result());
    PinFile::Kernel choices = message_;
    choices.clear_name();
    choices.clear_operand();
    choices.clear_result();
    pin_.fingerprint = choices.SerializePartialAsString();
    RETURN_IF_ERROR(status_);
    return std::move(pin_);
  }

 private:
  void ReadSharding() {
    if (message_.has_split()) Add(kSplit, 0, message_.split());
    if (message_.has_members_x()) AddCount(kMembersX, message_.members_x());
    if (message_.has_members_y()) AddCount(kMembersY, message_.members_y());
    if (message_.has_groups()) AddCount(kGroups, message_.groups());
    if (message_.has_multicast_in_group())
      Add(kMulticastInGroup, message_.multicast_in_group() ? 1 : 0);
    if (message_.has_multicast_across_groups())
      Add(kMulticastAcrossGroups, message_.multicast_across_groups() ? 1 : 0);
    if (message_.has_all_send_in_group())
      Add(kAllSendInGroup, message_.all_send_in_group() ? 1 : 0);
    if (message_.has_all_send_across_groups())
      Add(kAllSendAcrossGroups, message_.all_send_across_groups() ? 1 : 0);
    if (message_.has_writer_multicast()) Add(kWriterMulticast, message_.writer_multicast());
  }

  void ReadBuffers() {
    if (message_.has_writer_helps()) Add(kWriterHelps, message_.writer_helps() ? 1 : 0);
    if (message_.has_epilogue_in_dst()) Add(kEpilogueInDst, message_.epilogue_in_dst() ? 1 : 0);
    for (int i = 0; const PinFile::Block& block : message_.block()) {
      Add(kBlock, Count("block", block.steps(), INT32_MAX, i), block.loop(), i);
      ++i;
    }
    for (int i = 0; const PinFile::Input& input : message_.input())
      Add(kPromoted, input.promoted() ? 1 : 0, input.name(), i++);
    if (message_.has_stream_tiles()) AddCount(kStreamTiles, message_.stream_tiles());
    if (message_.has_buffer_depth())
      AddCount(kBufferDepth, message_.buffer_depth(), kDeepestBuffer);
    if (!message_.has_dst_bits()) return;
    const int bits = message_.dst_bits();
    if (bits != 16 && bits != 32)
      status_.Update(
          Refusal(PlaceOf("dst_bits"), absl::StrCat("dst_bits is ", bits), "give 16 or 32"));
    Add(kDstBits, bits);
  }

  void ReadMemories(absl::string_view field, const pb::RepeatedPtrField<PinFile::Tensor>& tensors) {
    for (int i = 0; const PinFile::Tensor& tensor : tensors) {
      pin_.memories.push_back({field == "result", tensor.number(),
                               ReadDistribution(tensor, field, i), PlaceOf(field, i)});
      ++i;
    }
  }

  DistributionPin ReadDistribution(const PinFile::Tensor& tensor, absl::string_view field,
                                   int index) {
    const auto read = [&](absl::string_view name, bool is_given, int64_t value,
                          int64_t most = kLargestCount) {
      if (is_given && (value < 1 || value > most)) {
        status_.Update(Refusal(PlaceOf(field, index), absl::StrCat(name, " is ", value),
                               absl::StrCat("give from 1 to ", most)));
      }
      return static_cast<int32_t>(value);
    };
    const PinFile::Shards& shards = tensor.shards();
    const PinFile::Interleaving& interleaved = tensor.interleaved();
    const PinFile::Cores& cores = tensor.cores();
    DistributionPin pin = {
        .memory = tensor.memory() == PinFile::L1 ? MemoryKind::kL1 : MemoryKind::kDram,
        .run = tensor.has_interleaved() ? read("run", true, interleaved.run(), INT32_MAX) : 0,
        .places = read("places", interleaved.has_places(), interleaved.places()),
        .cores = {read("width", true, cores.width()), read("height", true, cores.height()),
                  read("across", cores.has_across(), cores.across())}};
    if (tensor.has_shards()) {
      pin.shards = {read("rows", shards.has_rows(), shards.rows(), INT32_MAX),
                    read("columns", shards.has_columns(), shards.columns(), INT32_MAX),
                    read("row_step", shards.has_row_step(), shards.row_step()),
                    read("column_step", shards.has_column_step(), shards.column_step())};
    }
    if (tensor.has_cores() && (pin.memory != MemoryKind::kL1 || (!pin.shards && pin.run == 0))) {
      status_.Update(Refusal(PlaceOf(field, index),
                             "cores orders the places of a distribution in L1",
                             "remove it, or give memory: L1 with shards or interleaved"));
    }
    return pin;
  }

  std::string PlaceOf(absl::string_view field, int index = -1) const {
    const pb::FieldDescriptor* descriptor =
        PinFile::Kernel::descriptor()->FindFieldByName(std::string(field));
    // The elements of a list in brackets have no lines of their own.
    const int line = locations_.GetLocation(descriptor, index).line;
    return line < 0 ? pin_.place : absl::StrCat(file_name_, ":", line + 1);
  }

  int Count(absl::string_view field, int value, int64_t most, int index = -1) {
    if (value < 1 || value > most) {
      status_.Update(Refusal(PlaceOf(field, index), absl::StrCat(field, " is ", value),
                             value < 1 ? "give at least 1" : absl::StrCat("give at most ", most)));
    }
    return value;
  }

  void AddCount(Choice::Kind kind, int value, int64_t most = kLargestCount) {
    Add(kind, Count(FieldName(kind), value, most));
  }

  void Add(Choice::Kind kind, int64_t value, const std::string& name = "", int index = -1) {
    const std::string place = PlaceOf(FieldName(kind), index);
    if (!seen_.emplace(kind, name).second) {
      status_.Update(Refusal(place, absl::StrCat("a second ", FieldName(kind), " for ", name),
                             "keep one of them"));
    }
    pin_.settings.push_back({kind, name, value, place});
  }

  const PinFile::Kernel& message_;
  const Locations& locations_;
  absl::string_view file_name_;
  KernelPin pin_;
  std::set<std::pair<Choice::Kind, std::string>> seen_;
  absl::Status status_;
};

}  // namespace

absl::StatusOr<Pins> ParsePins(absl::string_view text, absl::string_view file_name) {
  PinFile file;
  Locations locations;
  SyntaxError error;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&error);
  parser.WriteLocationsTo(&locations);
  const bool parsed = parser.ParseFromString(DecodeText(text), &file);
  if (file.has_format_version() && file.format_version() != kPinFormatVersion) {
    return Refusal(file_name,
                   absl::StrCat("its format_version is ", file.format_version(),
                                ", and this release reads pins of version ", kPinFormatVersion),
                   "print the plan again with this release, and pin from that");
  }
  if (!parsed) return error.ToStatus(file_name);
  if (!file.has_format_version()) {
    return Refusal(file_name, "the pins have no format_version",
                   absl::StrCat("start with 'format_version: ", kPinFormatVersion, "'"));
  }

  Pins pins;
  std::set<std::string> names;
  const pb::FieldDescriptor* field = PinFile::descriptor()->FindFieldByName("kernel");
  for (int i = 0; i < file.kernel_size(); ++i) {
    ASSIGN_OR_RETURN(
        KernelPin pin,
        KernelReader(file.kernel(i), *locations.GetTreeForNested(field, i), file_name).Read());
    std::vector<std::string> pinned = {pin.name};
    pinned.insert(pinned.end(), file.kernel(i).also().begin(), file.kernel(i).also().end());
    for (const std::string& name : pinned) {
      if (!names.insert(name).second)
        return Refusal(pin.place, absl::StrCat(name, " is pinned twice"), "merge the two");
      pins.emplace_back(pin).name = name;
    }
  }
  return pins;
}

}  // namespace tilewright::tensix
