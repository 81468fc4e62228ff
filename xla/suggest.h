#ifndef TILEWRIGHT_XLA_SUGGEST_H_
#define TILEWRIGHT_XLA_SUGGEST_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"

namespace tilewright {

// The first of the candidates nearest to `name`, unless even that needs more than `max_distance`
// edits: insertions, deletions, replacements and swaps of neighbours. Case does not count, nor does
// the difference between '-' and '_'. By default a third of the name may differ.
std::optional<std::string> NearestName(absl::string_view name,
                                       absl::Span<const std::string> candidates,
                                       std::optional<int> max_distance = std::nullopt);

// A remedy: "did you mean NEAREST?", or `otherwise` if no candidate is near.
std::string DidYouMean(absl::string_view name, absl::Span<const std::string> candidates,
                       absl::string_view otherwise);

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_SUGGEST_H_
