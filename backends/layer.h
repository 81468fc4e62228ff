#ifndef TILEWRIGHT_BACKENDS_LAYER_H_
#define TILEWRIGHT_BACKENDS_LAYER_H_

#include <string>

#include "absl/strings/string_view.h"

namespace tilewright {

// The scopes of the user's model in an op_name, without the framework's own:
//
//   jit(loss)/jvp(Model)/Dense_0/dot_general             Model/Dense_0
//   jit(loss)/transpose(jvp(Model))/jit(relu)/select_n   Model, backward/relu
std::string LayerOf(absl::string_view op_name);

}  // namespace tilewright

#endif  // TILEWRIGHT_BACKENDS_LAYER_H_
