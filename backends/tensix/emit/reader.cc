#include <algorithm>
#include <optional>
#include <vector>

#include "absl/strings/str_cat.h"
#include "backends/tensix/emit/edges.h"
#include "backends/tensix/emit/mover.h"
#include "backends/tensix/emit/programs.h"

namespace tilewright::tensix {
namespace {

class Reader final : public LoopEmitter {
 public:
  using LoopEmitter::LoopEmitter;

 private:
  // The cores that share what one of them reads.
  struct Channel {
    Multicast kind;
    int ready_semaphore;
    int flag_semaphore;
    int receivers;
    Int is_sender, sender_x, sender_y;
    Int x0, y0, x1, y1;
  };

  void Begin() override {
    for (int i = 0; i < std::ssize(schedule().buffers()); ++i) {
      if (buffer(i).role != Buffer::Role::kShard) continue;
      AddressOf(schedule().placed().TensorOf(buffer(i)));  // The host needs it for the buffer.
      if (buffer(i).value < 0) continue;
      // An input's shard is there already.
      BlockCall(Op::kReserveBack, i);
      BlockCall(Op::kPushBack, i);
    }
    scratch_.emplace(*this, /*is_writer=*/false);
    for (const Multicast kind : {Multicast::kInGroup, Multicast::kAcrossGroups}) {
      if (schedule().Uses(kind)) OpenChannel(kind);
    }
  }

  void End() override {
    if (!channels_.empty()) code().Emit(Op::kWriteBarrier);
  }

  void EnterLevel(Level level) override {
    if (level == Level::kUnit && schedule().placed().is_serial) {
      code().Emit(Op::kSemaphoreWaitMin, {schedule().semaphores().units_written, units_done()});
    }
    Fetch(PromotedAt(level));
  }

  void RunStage(int stage) override {
    ForBlocks(stage, [&](size_t depth, Deeper deeper) {
      Fetch(InputsAt(stage, depth));
      deeper();
    });
  }

  void OpenChannel(Multicast kind) {
    const bool in_group = kind == Multicast::kInGroup;
    const int count = in_group ? schedule().plan().members() : schedule().groups();
    auto peer = [&](Seat seat, int i) {
      return schedule().CoreAt(in_group ? Seat{seat.group, i} : Seat{i, seat.member});
    };
    // Senders lie on two diagonals, so that they share neither a core nor a path from DRAM.
    auto sender = [&](Seat seat) {
      return peer(seat, (in_group ? seat.group : seat.member + 1) % count);
    };
    auto argument = [&](absl::string_view name, absl::FunctionRef<int(Seat)> value) {
      return Argument(absl::StrCat(in_group ? "group_" : "across_", name),
                      [&](Seat seat) { return value(seat); });
    };
    const int semaphores =
        in_group ? schedule().semaphores().in_group : schedule().semaphores().across_groups;
    channels_.push_back(
        {kind, semaphores, semaphores + 1, count - 1,
         argument("is_sender", [&](Seat s) { return sender(s) == schedule().CoreAt(s) ? 1 : 0; }),
         argument("sender_x", [&](Seat s) { return sender(s).x; }),
         argument("sender_y", [&](Seat s) { return sender(s).y; }),
         argument("x0", [&](Seat s) { return peer(s, 0).x; }),
         argument("y0", [&](Seat s) { return peer(s, 0).y; }),
         argument("x1", [&](Seat s) { return peer(s, count - 1).x; }),
         argument("y1", [&](Seat s) { return peer(s, count - 1).y; })});
    code().Emit(Op::kSemaphoreSet, {semaphores + 1, 1});
  }

  // Brings the current block of each buffer, all behind one barrier.
  void Fetch(VarList indices) {
    if (indices.empty()) return;
    // Pages are quick to ask for and slow to come, so they travel while the rest is asked for.
    std::ranges::stable_sort(indices, {}, [&](int index) {
      return schedule().placed().accesses[buffer(index).value].mode;
    });
    std::vector<Int> locals;
    for (const int index : indices) {
      BlockCall(Op::kReserveBack, index);
      locals.push_back(code().EmitWithResult(Op::kWritePointer, {index}));
    }
    std::vector<Channel> channels = channels_;
    std::erase_if(channels, [&](const Channel& channel) {
      return std::ranges::none_of(
          indices, [&](int index) { return buffer(index).multicast == channel.kind; });
    });
    auto for_own = [&](auto&& emit) {
      for (size_t i = 0; i < indices.size(); ++i) {
        const Buffer& own = buffer(indices[i]);
        const auto channel = std::ranges::find(channels, own.multicast, &Channel::kind);
        code().If(channel == channels.end() ? Int(1) : channel->is_sender,
                  [&] { emit(*this, *scratch_, own, locals[i]); });
      }
    };

    for (const Channel& channel : channels) {
      code().If(Not(channel.is_sender), [&] {
        code().Emit(Op::kSemaphoreSet, {channel.flag_semaphore, 0});
        code().Emit(Op::kSemaphoreIncrement,
                    {channel.ready_semaphore, channel.sender_x, channel.sender_y, 1});
      });
    }
    for_own(MoveBlock);
    code().Emit(Op::kReadBarrier);
    if (std::ranges::any_of(indices, [&](int index) {
          return schedule().placed().cleared[buffer(index).value] != 0;
        })) {
      for_own(ClearEdges);
      code().Emit(Op::kReadBarrier);
    }
    for (const Channel& channel : channels)
      code().If(channel.is_sender, [&] { Send(channel, indices, locals); });
    for (const Channel& channel : channels)
      code().Emit(Op::kSemaphoreWait, {channel.flag_semaphore, 1});
    for (const int index : indices) BlockCall(Op::kPushBack, index);
    // The next block must not land on one that is still leaving.
    if (!channels.empty() &&
        std::ranges::any_of(indices, [&](int index) { return buffer(index).depth == 1; })) {
      code().Emit(Op::kWritesFlushed);
    }
  }

  void Send(const Channel& channel, const VarList& indices, const std::vector<Int>& locals) {
    code().Emit(Op::kWritesFlushed);
    code().Emit(Op::kSemaphoreWait, {channel.ready_semaphore, channel.receivers});
    code().Emit(Op::kSemaphoreSet, {channel.ready_semaphore, 0});
    for (size_t i = 0; i < indices.size(); ++i) {
      const Buffer& sent = buffer(indices[i]);
      if (sent.multicast != channel.kind) continue;
      code().Emit(Op::kWriteMulticast, {channel.x0, channel.y0, channel.x1, channel.y1, locals[i],
                                        locals[i], sent.tiles * TileBytes(sent.format), 1});
    }
    code().Emit(Op::kSemaphoreMulticast,
                {channel.flag_semaphore, channel.x0, channel.y0, channel.x1, channel.y1});
  }

  std::optional<Scratch> scratch_;
  std::vector<Channel> channels_;
};

}  // namespace

Program WriteReader(const Schedule& schedule, Membership membership, EmittedKernel& emitted) {
  return Reader(schedule, membership, emitted).Write();
}

}  // namespace tilewright::tensix
