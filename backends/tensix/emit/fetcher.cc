#include "backends/tensix/emit/fetcher.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "backends/tensix/emit/edges.h"
#include "backends/tensix/emit/mover.h"

namespace tilewright::tensix {

void Fetcher::StartFetching(bool is_writer) {
  is_writer_ = is_writer;
  scratch_.emplace(*this, is_writer);
  for (const Multicast kind : {Multicast::kInGroup, Multicast::kAcrossGroups}) {
    if (schedule().Uses(kind) && schedule().IsForWriter(kind) == is_writer) OpenChannel(kind);
  }
  if (!schedule().writer_helps()) return;
  halved_fetches_ = code().Declare(0);
  for (int i = 0; is_writer && i < std::ssize(schedule().buffers()); ++i) {
    if (buffer(i).is_halved) starts_[i] = code().EmitWithResult(Op::kWritePointer, {i});
  }
}

Int Fetcher::CountHalvedFetch() {
  const Int count = code().Read(halved_fetches_) + 1;
  code().Assign(halved_fetches_, count);
  return count;
}

void Fetcher::FetchHalves(Level level) {
  VarList halved;
  std::ranges::copy_if(PromotedAt(level), std::back_inserter(halved),
                       [&](int index) { return buffer(index).is_halved; });
  if (halved.empty()) return;
  const Int count = CountHalvedFetch();
  code().Emit(Op::kSemaphoreWaitMin, {schedule().semaphores().halves, count});
  for (const int index : halved) {
    const Buffer& block = buffer(index);
    const Int turn = level == Level::kUnit ? units_done() % block.depth : Int(0);
    const Int local = starts_[index] + turn * (block.tiles * TileBytes(block.format));
    MoveSlice(*this, scratch(), block, local, SliceOf(block, local, 1));
  }
  code().Emit(Op::kReadBarrier);
  code().Emit(Op::kSemaphoreSet, {schedule().semaphores().halves + 1, count});
}

void Fetcher::FetchStreamed(int stage) {
  ForBlocks(stage, [&](size_t depth, Deeper deeper) {
    Fetch(InputsAt(stage, depth));
    deeper();
  });
}

void Fetcher::OpenChannel(Multicast kind) {
  const bool in_group = kind == Multicast::kInGroup;
  const int count = schedule().Sharers(kind);
  const auto peer = [&](Seat seat, int i) {
    return schedule().CoreAt(in_group ? Seat{seat.group, i} : Seat{i, seat.member});
  };
  const auto argument = [&](absl::string_view name, absl::FunctionRef<int(Seat)> value) {
    return Argument(absl::StrCat(in_group ? "group_" : "across_", name),
                    [&](Seat seat) { return value(seat); });
  };
  Channel& channel = channels_.emplace_back();
  channel.kind = kind;
  channel.ready_semaphore =
      in_group ? schedule().semaphores().in_group : schedule().semaphores().across_groups;
  channel.arrival_semaphore = channel.ready_semaphore + 1;
  channel.others = count - 1;
  channel.all_send = schedule().AllSend(kind);
  if (channel.all_send) {
    channel.number = argument("number", [&](Seat s) { return in_group ? s.member : s.group; });
    channel.signals = code().Declare(0);
  } else {
    // Senders lie on two diagonals, so that they share neither a core nor a path from DRAM.
    const auto sender = [&](Seat seat) {
      return peer(seat, (in_group ? seat.group : seat.member + 1) % count);
    };
    channel.is_sender =
        argument("is_sender", [&](Seat s) { return sender(s) == schedule().CoreAt(s) ? 1 : 0; });
    channel.sender_x = argument("sender_x", [&](Seat s) { return sender(s).x; });
    channel.sender_y = argument("sender_y", [&](Seat s) { return sender(s).y; });
    code().Emit(Op::kSemaphoreSet, {channel.arrival_semaphore, 1});
  }
  channel.x0 = argument("x0", [&](Seat s) { return peer(s, 0).x; });
  channel.y0 = argument("y0", [&](Seat s) { return peer(s, 0).y; });
  channel.x1 = argument("x1", [&](Seat s) { return peer(s, count - 1).x; });
  channel.y1 = argument("y1", [&](Seat s) { return peer(s, count - 1).y; });
}

void Fetcher::Fetch(VarList indices) {
  const auto is_for_the_other = [&](int index) {
    return schedule().IsForWriter(buffer(index).multicast) != is_writer_;
  };
  indices.erase(std::ranges::remove_if(indices, is_for_the_other).begin(), indices.end());
  if (indices.empty()) return;
  // Pages are quick to ask for and slow to come, so they travel while the rest is asked for.
  std::ranges::stable_sort(
      indices, {}, [&](int index) { return schedule().placed().AccessOf(buffer(index)).mode; });
  std::vector<Arrival> arrivals;
  for (const int index : indices) {
    BlockCall(Op::kReserveBack, index);
    const auto channel = std::ranges::find(channels_, buffer(index).multicast, &Channel::kind);
    arrivals.push_back({buffer(index), code().EmitWithResult(Op::kWritePointer, {index}),
                        channel == channels_.end() ? nullptr : &*channel});
  }
  std::vector<const Channel*> channels;
  for (const Channel& channel : channels_) {
    if (std::ranges::count(arrivals, &channel, &Arrival::channel) > 0) channels.push_back(&channel);
  }
  for (const Channel* channel : channels) SayReady(*channel);
  const bool is_helped = std::ranges::any_of(indices, [&](int i) { return buffer(i).is_halved; });
  const Int halved_fetches = is_helped ? CountHalvedFetch() : Int(0);
  if (is_helped) code().Emit(Op::kSemaphoreSet, {schedule().semaphores().halves, halved_fetches});
  Read(arrivals);
  for (const Channel* channel : channels)
    channel->all_send ? SendSlices(*channel, arrivals) : SendBlocks(*channel, arrivals);
  for (const Channel* channel : channels) AwaitArrival(*channel);
  if (is_helped)
    code().Emit(Op::kSemaphoreWaitMin, {schedule().semaphores().halves + 1, halved_fetches});
  for (const int index : indices) BlockCall(Op::kPushBack, index);
  // The next block must not land on one that is still leaving.
  if (!channels.empty() &&
      std::ranges::any_of(indices, [&](int index) { return buffer(index).depth == 1; })) {
    code().Emit(Op::kWritesFlushed);
  }
}

void Fetcher::Read(const std::vector<Arrival>& arrivals) {
  const auto reads_whole = [](const Arrival& arrival) {
    return arrival.channel == nullptr ? Int(1) : arrival.channel->is_sender;
  };
  bool has_edges = false;
  for (const Arrival& arrival : arrivals) {
    has_edges |= schedule().placed().cleared[arrival.buffer.value] != 0;
    if (arrival.buffer.is_halved || schedule().AllSend(arrival.buffer.multicast)) {
      MoveSlice(*this, scratch(), arrival.buffer, arrival.local, OwnSlice(arrival));
    } else {
      code().If(reads_whole(arrival),
                [&] { MoveBlock(*this, scratch(), arrival.buffer, arrival.local); });
    }
  }
  code().Emit(Op::kReadBarrier);
  if (!has_edges) return;
  for (const Arrival& arrival : arrivals) {
    code().If(reads_whole(arrival),
              [&] { ClearEdges(*this, scratch(), arrival.buffer, arrival.local); });
  }
  code().Emit(Op::kReadBarrier);
}

Span Fetcher::SliceOf(const Buffer& block, Int local, Int number) const {
  const int64_t tile_bytes = TileBytes(block.format);
  const int64_t each = schedule().SliceOf(block).tiles * tile_bytes;
  const Int offset = number * each;
  return {local + offset, Max(Min(Int(block.tiles * tile_bytes) - offset, each), 0)};
}

Span Fetcher::OwnSlice(const Arrival& arrival) const {
  return SliceOf(arrival.buffer, arrival.local,
                 arrival.buffer.is_halved ? Int(0) : arrival.channel->number);
}

void Fetcher::TellOthers(const Channel& channel, int semaphore) {
  const Int width = channel.x1 - channel.x0 + 1;
  code().For(channel.y0, channel.y1 + 1, 1, [&](Int y) {
    code().For(channel.x0, channel.x1 + 1, 1, [&](Int x) {
      code().If(Not(Equal((y - channel.y0) * width + x - channel.x0, channel.number)),
                [&] { code().Emit(Op::kSemaphoreIncrement, {semaphore, x, y, 1}); });
    });
  });
}

void Fetcher::SayReady(const Channel& channel) {
  if (channel.all_send) {
    // No core can be a whole signal ahead, so the counts need never be reset.
    code().Assign(channel.signals, code().Read(channel.signals) + channel.others);
    return TellOthers(channel, channel.ready_semaphore);
  }
  code().If(Not(channel.is_sender), [&] {
    code().Emit(Op::kSemaphoreSet, {channel.arrival_semaphore, 0});
    code().Emit(Op::kSemaphoreIncrement,
                {channel.ready_semaphore, channel.sender_x, channel.sender_y, 1});
  });
}

void Fetcher::SendBlocks(const Channel& channel, const std::vector<Arrival>& arrivals) {
  code().If(channel.is_sender, [&] {
    code().Emit(Op::kWritesFlushed);
    code().Emit(Op::kSemaphoreWait, {channel.ready_semaphore, channel.others});
    code().Emit(Op::kSemaphoreSet, {channel.ready_semaphore, 0});
    for (const auto& [sent, local, its_channel] : arrivals) {
      if (its_channel != &channel) continue;
      code().Emit(Op::kWriteMulticast, {channel.x0, channel.y0, channel.x1, channel.y1, local,
                                        local, sent.tiles * TileBytes(sent.format), 1});
    }
    code().Emit(Op::kSemaphoreMulticast,
                {channel.arrival_semaphore, channel.x0, channel.y0, channel.x1, channel.y1});
  });
}

// They are not linked, since a sender that kept its path would hold up the others.
void Fetcher::SendSlices(const Channel& channel, const std::vector<Arrival>& arrivals) {
  code().Emit(Op::kSemaphoreWaitMin, {channel.ready_semaphore, code().Read(channel.signals)});
  for (const Arrival& arrival : arrivals) {
    if (arrival.channel != &channel) continue;
    const Span slice = OwnSlice(arrival);
    code().If(slice.count, [&] {
      code().Emit(Op::kWriteMulticast, {channel.x0, channel.y0, channel.x1, channel.y1, slice.begin,
                                        slice.begin, slice.count, 0});
    });
  }
  code().Emit(Op::kWriteBarrier);
  TellOthers(channel, channel.arrival_semaphore);
}

void Fetcher::AwaitArrival(const Channel& channel) {
  if (channel.all_send) {
    code().Emit(Op::kSemaphoreWaitMin, {channel.arrival_semaphore, code().Read(channel.signals)});
  } else {
    code().Emit(Op::kSemaphoreWait, {channel.arrival_semaphore, 1});
  }
}

}  // namespace tilewright::tensix
