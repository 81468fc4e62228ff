#ifndef TILEWRIGHT_HLO_LOADED_MODULE_H_
#define TILEWRIGHT_HLO_LOADED_MODULE_H_

#include <memory>
#include <vector>

#include "hlo/module.h"
#include "xla/literal.h"

namespace tilewright {

struct LoadedModule {
  std::unique_ptr<Module> module;
  std::vector<Literal> arguments;  // Those of a snapshot, one for each parameter; else none.
};

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_LOADED_MODULE_H_
