#include "backends/report.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "google/protobuf/util/json_util.h"
#include "xla/printable.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

void MakePrintable(Message& message) {
  const google::protobuf::Reflection& access = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  access.ListFields(message, &fields);
  for (const FieldDescriptor* field : fields) {
    const int count = field->is_repeated() ? access.FieldSize(message, field) : 0;
    if (field->type() == FieldDescriptor::TYPE_MESSAGE) {
      if (!field->is_repeated()) MakePrintable(*access.MutableMessage(&message, field));
      for (int i = 0; i < count; ++i)
        MakePrintable(*access.MutableRepeatedMessage(&message, field, i));
    } else if (field->type() == FieldDescriptor::TYPE_STRING) {
      const bool has_lines = field->name() == "texts" || field->name() == "message";
      const Newlines newlines = has_lines ? Newlines::kKept : Newlines::kEscaped;
      if (!field->is_repeated())
        access.SetString(&message, field, Printable(access.GetString(message, field), newlines));
      for (int i = 0; i < count; ++i) {
        access.SetRepeatedString(&message, field, i,
                                 Printable(access.GetRepeatedString(message, field, i), newlines));
      }
    }
  }
}

bool IsIndex(int index, int size) { return index >= 0 && index < size; }

bool AreIndices(const google::protobuf::RepeatedField<int32_t>& indices, int size) {
  return std::ranges::all_of(indices, [&](int index) { return IsIndex(index, size); });
}

bool LeadSomewhere(const Report::KernelDetails& details, const Report& report) {
  return IsIndex(details.loss(), report.losses_size()) &&
         IsIndex(details.load(), report.loads_size()) &&
         (!details.has_graph() || IsIndex(details.graph(), report.graphs_size())) &&
         AreIndices(details.inputs(), report.tensors_size()) &&
         AreIndices(details.outputs(), report.tensors_size());
}

// The field in which an index leads nowhere, or nothing.
absl::string_view FieldWithBadIndex(const Report& report) {
  for (const Report::Loss& loss : report.losses()) {
    if (loss.kernels().empty() || !AreIndices(loss.kernels(), report.kernels_size()))
      return "losses";
    if (loss.has_experiment() && !IsIndex(loss.experiment(), report.experiments_size()))
      return "losses";
  }
  for (const Report::Kernel& kernel : report.kernels()) {
    if (kernel.has_details() ? !LeadSomewhere(kernel.details(), report) : !report.loads().empty())
      return "kernels";
  }
  for (const Report::Graph& graph : report.graphs()) {
    if (graph.nodes().empty()) return "graphs";
    for (int i = 0; i < graph.nodes_size(); ++i) {
      if (!AreIndices(graph.nodes(i).operands(), i)) return "graphs";
    }
  }
  return "";
}

}  // namespace

absl::StatusOr<std::string> ReportToJson(const Report& report, JsonLayout layout) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = layout == JsonLayout::kIndented;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string json;
  const auto status =
      google::protobuf::util::MessageToJsonString(WithPrintableText(report), &json, options);
  if (!status.ok())
    return absl::InternalError(absl::StrCat("cannot print the report: ", status.ToString()));
  if (report.total() != kUnknown) return json;
  // The library spells a NaN as a string. Inside a string, these quotes would be escaped.
  for (const absl::string_view field :
       {"device_seconds", "total_seconds", "roofline_seconds", "cycles"}) {
    const std::string key = absl::StrCat("\"", field, options.add_whitespace ? "\": " : "\":");
    absl::StrReplaceAll({{key + "\"NaN\"", key + "null"}}, &json);
  }
  return json;
}

absl::StatusOr<Report> ReportFromJson(absl::string_view json, absl::string_view place) {
  const auto refuse = [&](absl::string_view cause) {
    return Error(absl::StatusCode::kInvalidArgument, place,
                 absl::StrCat("is not a report: ", cause), "write one with hlo-run --report=FILE");
  };
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;  // A later release may add fields to this format.
  Report report;
  const auto status =
      google::protobuf::util::JsonStringToMessage({json.data(), json.size()}, &report, options);
  if (report.format_version() > kReportFormatVersion) {
    return Error(absl::StatusCode::kUnimplemented, place,
                 absl::StrCat("has format version ", report.format_version(),
                              ", and this release reads up to ", kReportFormatVersion),
                 "open it with the release that wrote it");
  }
  if (!status.ok()) {
    constexpr size_t kMostQuoted = 200;
    const std::string message(status.message());
    return refuse(Printable(message.substr(0, std::min(message.find('\n'), kMostQuoted))));
  }
  if (report.format_version() < 1) return refuse("it has no format_version");
  if (const absl::string_view field = FieldWithBadIndex(report); !field.empty())
    return refuse(absl::StrCat("an index in its ", field, " leads nowhere"));
  if (report.total() == kUnknown) WithdrawTotal(report);
  return report;
}

void WithdrawTotal(Report& report) {
  constexpr double kNone = std::numeric_limits<double>::quiet_NaN();
  report.set_total(kUnknown);
  report.set_device_seconds(kNone);
  report.set_total_seconds(kNone);
  report.clear_time_parts();
  report.set_roofline_seconds(kNone);
  report.set_cycles(kNone);
}

double TimedCycles(const Report& report) {
  double cycles = 0;
  for (const Report::Kernel& kernel : report.kernels()) cycles += kernel.cycles();
  for (const Report::Collective& collective : report.collectives()) cycles += collective.cycles();
  return cycles;
}

Report WithPrintableText(Report report) {
  MakePrintable(report);
  return report;
}

double AllowanceForLiberties(const Report& report) {
  constexpr double kMargin = 2;
  constexpr double kMost = 0.4;  // Beyond this a match would mean little.
  double variance = 0;
  for (const Report::Liberty& liberty : report.liberties())
    variance += liberty.typical_error() * liberty.typical_error();
  return std::min(kMargin * std::sqrt(variance), kMost);
}

}  // namespace tilewright
