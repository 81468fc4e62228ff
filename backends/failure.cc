#include "backends/failure.h"

#include "absl/strings/cord.h"
#include "absl/strings/str_join.h"
#include "backends/report.h"
#include "xla/status.h"

namespace tilewright {
namespace {

constexpr absl::string_view kPayload = "tilewright/shortage";

}  // namespace

absl::Status ShortageError(absl::string_view place, absl::string_view cause,
                           const Shortage& shortage) {
  Report::Failure failure;
  failure.set_memory(shortage.memory);
  failure.set_needed_bytes(static_cast<double>(shortage.needed_bytes));
  failure.set_available_bytes(static_cast<double>(shortage.available_bytes));
  failure.mutable_remedies()->Add(shortage.remedies.begin(), shortage.remedies.end());
  absl::Status error = Error(absl::StatusCode::kResourceExhausted, place, cause,
                             absl::StrJoin(shortage.remedies, ", or "));
  error.SetPayload(kPayload, absl::Cord(failure.SerializeAsString()));
  return error;
}

void ReportFailure(absl::string_view stage, const absl::Status& error, Report& report) {
  constexpr absl::string_view kRemedy = "\n  remedy: ";
  report.set_format_version(kReportFormatVersion);
  Report::Failure& failure = *report.mutable_failure() = {};
  const absl::string_view message = error.message();
  if (const auto payload = error.GetPayload(kPayload)) {
    failure.ParseFromString(std::string(*payload));
  } else if (const size_t remedy = message.rfind(kRemedy); remedy != absl::string_view::npos) {
    failure.add_remedies(std::string(message.substr(remedy + kRemedy.size())));
  }
  failure.set_stage(std::string(stage));
  failure.set_message(std::string(message));
  failure.set_out_of_room(absl::IsResourceExhausted(error));
}

}  // namespace tilewright
