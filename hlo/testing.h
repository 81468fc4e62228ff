#ifndef TILEWRIGHT_HLO_TESTING_H_
#define TILEWRIGHT_HLO_TESTING_H_

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "hlo/module.h"

namespace tilewright {

// The verified module. A text that is refused ends the test with an exception.
std::unique_ptr<Module> ModuleFrom(absl::string_view bytes);
// A module whose entry has the instructions `body`. It may call %sum, which adds two f32 scalars.
std::string WithEntry(absl::string_view body);
// The message with which a file "m.hlo" is refused, or "accepted".
std::string Refusal(absl::string_view bytes);
// A module with every opcode and attribute.
std::string WholeLanguage();

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_TESTING_H_
