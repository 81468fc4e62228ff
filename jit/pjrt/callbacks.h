#ifndef TILEWRIGHT_JIT_PJRT_CALLBACKS_H_
#define TILEWRIGHT_JIT_PJRT_CALLBACKS_H_

#include "hlo/evaluator/evaluator.h"
#include "jit/pjrt/handles.h"

namespace tilewright::pjrt {

// Serves the host transfers of one run with its callbacks, through which JAX calls Python.
class Callbacks final : public HostChannels {
 public:
  explicit Callbacks(const PJRT_ExecuteOptions& options);

  absl::Status Send(int64_t channel, const Literal& value) override;
  absl::StatusOr<Literal> Receive(int64_t channel, const Shape& shape) override;

 private:
  absl::Span<const PJRT_SendCallbackInfo> senders_;
  absl::Span<const PJRT_RecvCallbackInfo> receivers_;
};

}  // namespace tilewright::pjrt

#endif  // TILEWRIGHT_JIT_PJRT_CALLBACKS_H_
