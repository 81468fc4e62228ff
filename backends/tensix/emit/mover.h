#ifndef TILEWRIGHT_BACKENDS_TENSIX_EMIT_MOVER_H_
#define TILEWRIGHT_BACKENDS_TENSIX_EMIT_MOVER_H_

#include "backends/tensix/emit/scratch.h"

namespace tilewright::tensix {

// Emits the transfers between the current block of an access and its place in a buffer, which
// starts at `local`. They are still in flight when the code ends.
void MoveBlock(LoopEmitter& emitter, Scratch& scratch, const Buffer& buffer, Int local);

// Only those of the slice at these addresses, which are whole steps of the slice's loop.
void MoveSlice(LoopEmitter& emitter, Scratch& scratch, const Buffer& buffer, Int local,
               Span addresses);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_EMIT_MOVER_H_
