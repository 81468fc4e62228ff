#include "backends/views/precision.h"

#include <algorithm>
#include <map>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "backends/views/wording.h"
#include "google/protobuf/util/json_util.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using Trial = PrecisionSearch::Trial;

constexpr char kPage[] =
#include "backends/views/precision_page.inc"
    ;

std::string Row(absl::string_view label, absl::string_view value) {
  return absl::StrFormat("  %-14s%s\n", label, value);
}

std::string FiguresOf(const Trial& trial, const PrecisionSearch& search) {
  std::string text = absl::StrFormat("%s %.6g", search.measure(), trial.searched_figure());
  if (trial.has_held_out_figure())
    absl::StrAppendFormat(&text, ", and %.6g held out", trial.held_out_figure());
  return text;
}

std::string Rival(const Trial& rival, const Trial& best) {
  const double ratio =
      best.device_seconds() > 0 ? rival.device_seconds() / best.device_seconds() : 1;
  return absl::StrFormat("%s, %.2f times as long: %s", FormatSeconds(rival.device_seconds()), ratio,
                         rival.description());
}

std::string ListPrecisions(const PrecisionSearch& search) {
  std::map<std::string, int> counts;
  for (const PrecisionSearch::Layer& layer : search.layers()) ++counts[layer.precision()];
  std::vector<std::pair<std::string, int>> sorted(counts.begin(), counts.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
  std::string text = absl::StrCat("Layers, of ", search.layers_size(), ":\n");
  for (const auto& [precision, count] : sorted)
    absl::StrAppendFormat(&text, "  %4d  %s\n", count, precision);
  return text;
}

}  // namespace

std::string SummarizeLastTrial(const PrecisionSearch& search) {
  const Trial& trial = *search.trials().rbegin();
  return absl::StrCat(trial.description(), ": ", FormatSeconds(trial.device_seconds()), ", ",
                      FiguresOf(trial, search), ": ", trial.outcome(), "\n");
}

std::string Summarize(const PrecisionSearch& search) {
  std::string text = absl::StrCat(search.module(), " on ", search.device(), "\n");
  text += Row("budget", absl::StrCat(search.measure(), " ", search.budget()));
  text += Row("inputs", absl::StrCat("searched ", search.searched_inputs(), ", and held out ",
                                     search.held_out_inputs()));
  const Trial& highest = search.trials(0);
  if (!search.has_best()) {
    return text + Row("missed", absl::StrCat("even the highest precision has ",
                                             FiguresOf(highest, search), "; widen the budget"));
  }
  const Trial& best = search.trials(search.best());
  if (search.ended_early())
    text += Row("ended early", "this is the best that was found until then");
  text += Row("found", absl::StrCat(best.description(), ", with ", FiguresOf(best, search)));
  text += Row("device time", absl::StrCat(FormatSeconds(best.device_seconds()), " simulated"));
  text += Row("best uniform", Rival(search.trials(search.best_uniform()), best));
  text += Row("most precise", Rival(highest, best));
  return text + ListPrecisions(search);
}

absl::StatusOr<std::string> PrecisionSearchToJson(const PrecisionSearch& search) {
  google::protobuf::util::JsonPrintOptions options;
  options.add_whitespace = true;
  options.always_print_primitive_fields = true;
  options.preserve_proto_field_names = true;
  std::string json;
  const auto status = google::protobuf::util::MessageToJsonString(search, &json, options);
  if (status.ok()) return json;
  return absl::InternalError(absl::StrCat("cannot print the search: ", status.ToString()));
}

absl::StatusOr<std::string> PrecisionSearchToHtml(const PrecisionSearch& search) {
  ASSIGN_OR_RETURN(const std::string json, PrecisionSearchToJson(search));
  return absl::StrReplaceAll(kPage, {{"{{data}}", absl::StrReplaceAll(json, {{"<", "\\u003c"}})}});
}

}  // namespace tilewright
