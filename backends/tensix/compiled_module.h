#ifndef TILEWRIGHT_BACKENDS_TENSIX_COMPILED_MODULE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_COMPILED_MODULE_H_

#include <memory>
#include <optional>

#include "backends/backend.h"
#include "backends/tensix/runtime/image.h"
#include "backends/tensix/runtime/mesh.h"

namespace tilewright::tensix {

// An image that was restored has no program, and one for a single chip has no mesh.
std::unique_ptr<CompiledModule> MakeCompiledModule(std::shared_ptr<const TensixTarget> target,
                                                   Image image,
                                                   std::optional<DeviceProgram> program,
                                                   std::optional<Mesh> mesh);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_COMPILED_MODULE_H_
