#include "backends/report.h"

#include <algorithm>
#include <cmath>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "google/protobuf/util/json_util.h"

namespace tilewright {

absl::StatusOr<std::string> ReportToJson(const Report& report) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(report, &json, options);
  if (status.ok()) return json;
  return absl::InternalError(absl::StrCat("cannot print the report: ", status.ToString()));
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
