#ifndef TILEWRIGHT_PASSES_LAYOUT_LAYOUT_ASSIGNMENT_H_
#define TILEWRIGHT_PASSES_LAYOUT_LAYOUT_ASSIGNMENT_H_

#include <memory>

#include "absl/strings/string_view.h"
#include "passes/pass.h"
#include "passes/target.h"

namespace tilewright {

// The frontend attribute by which a copy names the transpose that made it necessary.
inline constexpr absl::string_view kCausedByTranspose = "caused_by_transpose";

// Gives every array a dimension order and a tiling, and puts a copy where two of them meet.
std::unique_ptr<Pass> MakeLayoutAssignment(const Target* target);

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_LAYOUT_LAYOUT_ASSIGNMENT_H_
