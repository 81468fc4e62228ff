#include "xla/suggest.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"

namespace tilewright {
namespace {

bool Alike(char a, char b) {
  const auto fold = [](char c) { return c == '-' ? '_' : absl::ascii_tolower(c); };
  return fold(a) == fold(b);
}

int EditDistance(absl::string_view a, absl::string_view b) {
  // The last three rows of the table of distances between prefixes.
  std::vector<int> older(b.size() + 1);
  std::vector<int> previous(b.size() + 1);
  std::vector<int> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    older.swap(previous);
    previous.swap(row);
    row[0] = static_cast<int>(i);
    for (size_t j = 1; j <= b.size(); ++j) {
      const int replace = previous[j - 1] + (Alike(a[i - 1], b[j - 1]) ? 0 : 1);
      row[j] = std::min({previous[j] + 1, row[j - 1] + 1, replace});
      if (i > 1 && j > 1 && Alike(a[i - 1], b[j - 2]) && Alike(a[i - 2], b[j - 1])) {
        row[j] = std::min(row[j], older[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> NearestName(absl::string_view name,
                                       absl::Span<const std::string> candidates,
                                       std::optional<int> max_distance) {
  int64_t limit = max_distance.value_or(std::max<int>(1, name.size() / 3));
  std::optional<std::string> nearest;
  for (const std::string& candidate : candidates) {
    if (std::abs(std::ssize(candidate) - std::ssize(name)) > limit) continue;
    if (const int distance = EditDistance(name, candidate); distance <= limit) {
      nearest = candidate;
      limit = distance - 1;
    }
  }
  return nearest;
}

std::string DidYouMean(absl::string_view name, absl::Span<const std::string> candidates,
                       absl::string_view otherwise) {
  const std::optional<std::string> nearest = NearestName(name, candidates);
  return nearest ? absl::StrCat("did you mean ", *nearest, "?") : std::string(otherwise);
}

}  // namespace tilewright
