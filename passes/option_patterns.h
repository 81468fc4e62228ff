#ifndef TILEWRIGHT_PASSES_OPTION_PATTERNS_H_
#define TILEWRIGHT_PASSES_OPTION_PATTERNS_H_

#include <string>
#include <vector>

#include "flags/options.h"
#include "hlo/module.h"

namespace tilewright {

// Passes rename instructions but keep their metadata, so that is where patterns find the names.
void RecordWrittenNames(Module& module);

// A warning for each pattern of the precision options that matches none of the instructions to
// which its option could apply.
std::vector<std::string> UnmatchedPatterns(const Module& module, const Options& options);

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_OPTION_PATTERNS_H_
