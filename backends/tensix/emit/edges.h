#ifndef TILEWRIGHT_BACKENDS_TENSIX_EMIT_EDGES_H_
#define TILEWRIGHT_BACKENDS_TENSIX_EMIT_EDGES_H_

#include "backends/tensix/emit/scratch.h"

namespace tilewright::tensix {

// Emits the zeroing of what lies past the ends of an input's cleared loops, once it has arrived.
void ClearEdges(LoopEmitter& emitter, Scratch& scratch, const Buffer& buffer, Int local);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_EMIT_EDGES_H_
