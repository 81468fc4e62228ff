#ifndef TILEWRIGHT_BACKENDS_TENSIX_EMIT_BUFFER_BLOCK_H_
#define TILEWRIGHT_BACKENDS_TENSIX_EMIT_BUFFER_BLOCK_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "backends/tensix/emit/loop_emitter.h"

namespace tilewright::tensix {

// The tiles of the current block of an input or a store, as they lie in its buffer.
class BufferBlock {
 public:
  BufferBlock(LoopEmitter& emitter, const Buffer& buffer);

  // From now on, leaves out the steps of `loop` whose tiles start outside these addresses.
  void KeepOnly(int loop, Span addresses) { kept_ = {loop, addresses}; }

  // The loops, the slowest first. A slide is one of them, named by its taps.
  const VarList& order() const { return order_; }
  int64_t StrideBytes(int v) const;

  // Emits the loop over `v`, whose first tile is at `local`. The body gets the step, and the
  // address of its tile.
  void ForSteps(int v, Int local, absl::FunctionRef<void(Int, Int)> body);

 private:
  Span StepsOf(int v);

  LoopEmitter& emitter_;
  const Buffer& buffer_;
  Slides slides_;
  VarList order_;
  std::pair<int, Span> kept_ = {kNoVariable, {}};
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_EMIT_BUFFER_BLOCK_H_
