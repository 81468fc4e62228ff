#include "backends/tensix/emit/buffer_block.h"

#include <algorithm>

namespace tilewright::tensix {

BufferBlock::BufferBlock(LoopEmitter& emitter, const Buffer& buffer)
    : emitter_(emitter), buffer_(buffer) {
  const Nest& nest = emitter.schedule().nest();
  if (buffer.value < 0) {
    order_ = nest.stages[buffer.stage].order;
    return;
  }
  slides_ = nest.values[buffer.value].slides;
  order_ = nest.values[buffer.value].order;
  for (const Slide& slide : slides_) order_.erase(std::ranges::find(order_, slide.along));
}

int64_t BufferBlock::StrideBytes(int v) const {
  return emitter_.schedule().Stride(buffer_, v) * TileBytes(buffer_.format);
}

Span BufferBlock::StepsOf(int v) {
  const Span span = emitter_.BlockOf(v);
  const Slide* slide = std::ranges::find(slides_, v, &Slide::taps);
  if (slide == slides_.end()) return span;
  const Span along = emitter_.BlockOf(slide->along);
  return {
      along.begin * slide->stride + span.begin,
      emitter_.code().Select(along.count * span.count, slide->Extent(along.count, span.count), 0)};
}

void BufferBlock::ForSteps(int v, Int local, absl::FunctionRef<void(Int, Int)> body) {
  if (v < 0) return body(0, local);
  const Span span = StepsOf(v);
  const auto& [loop, addresses] = kept_;
  Int first = 0;
  Int end = span.count;
  if (v == loop) {
    // An inner loop may have moved `local` on, by less than a step.
    first = Max(DivideUp(addresses.begin - local, StrideBytes(v)), 0);
    end = Min(DivideUp(addresses.begin + addresses.count - local, StrideBytes(v)), end);
  }
  emitter_.code().For(first, end, 1,
                      [&](Int i) { body(span.begin + i, local + i * StrideBytes(v)); });
}

}  // namespace tilewright::tensix
