#include "backends/tensix/emit/fetcher.h"
#include "backends/tensix/emit/programs.h"

namespace tilewright::tensix {
namespace {

class Reader final : public Fetcher {
 public:
  using Fetcher::Fetcher;

 private:
  void Begin() override {
    for (int i = 0; i < std::ssize(schedule().buffers()); ++i) {
      if (buffer(i).role != Buffer::Role::kShard) continue;
      AddressOf(schedule().placed().TensorOf(buffer(i)));  // The host needs it for the buffer.
      if (buffer(i).value < 0) continue;
      // An input's shard is there already.
      BlockCall(Op::kReserveBack, i);
      BlockCall(Op::kPushBack, i);
    }
    StartFetching(/*is_writer=*/false);
  }

  void End() override {
    if (multicasts()) code().Emit(Op::kWriteBarrier);
  }

  void EnterLevel(Level level) override {
    if (level == Level::kUnit && schedule().placed().is_serial) {
      code().Emit(Op::kSemaphoreWaitMin, {schedule().semaphores().units_written, units_done()});
    }
    FetchPromoted(level);
  }

  void RunStage(int stage) override { FetchStreamed(stage); }
};

}  // namespace

Program WriteReader(const Schedule& schedule, Membership membership, EmittedKernel& emitted) {
  return Reader(schedule, membership, emitted).Write();
}

}  // namespace tilewright::tensix
