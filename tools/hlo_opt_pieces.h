#ifndef TILEWRIGHT_TOOLS_HLO_OPT_PIECES_H_
#define TILEWRIGHT_TOOLS_HLO_OPT_PIECES_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace tilewright {

inline constexpr char kPieceMarker[] = "// -----";

// Cuts `text` at each marker line if `split`; otherwise such a line is refused. Each piece starts
// with empty lines, so that errors give its place in the whole file.
absl::StatusOr<std::vector<std::string>> SplitInput(std::string text, absl::string_view file_name,
                                                    bool split);

}  // namespace tilewright

#endif  // TILEWRIGHT_TOOLS_HLO_OPT_PIECES_H_
