#ifndef TILEWRIGHT_HLO_TEXT_ANNOTATION_PRINTER_H_
#define TILEWRIGHT_HLO_TEXT_ANNOTATION_PRINTER_H_

#include <string>

#include "absl/strings/string_view.h"
#include "absl/types/span.h"
#include "hlo/annotations.h"
#include "hlo/module.h"
#include "hlo/text/printer.h"

namespace tilewright {

// In quotes, with escapes.
std::string Quoted(absl::string_view text);
std::string ToString(const Sharding& sharding);
// `[2,4]<=[4,2]T(1,0)`.
std::string ToString(DimSpan tiles, const DeviceIota& iota);
std::string ToString(absl::Span<const Alias> aliases, bool with_kinds);

// Each attribute that these append comes after a comma.
void AppendAnnotations(const Annotations& annotations, const PrintOptions& options,
                       std::string& out);
// What follows the module's name, up to the first computation.
void AppendModuleHeader(const Module& module, const PrintOptions& options, std::string& out);

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_TEXT_ANNOTATION_PRINTER_H_
