#include "hlo/spmd/peer.h"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <map>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "xla/status.h"

namespace tilewright {

// Each device has a thread, for its stack. Only the one whose turn it is touches anything.
class Peer::Turns {
 public:
  explicit Turns(int64_t count) : seats_(count) {}

  const absl::Status& status() const { return status_; }

  void Play(Peer peer, absl::FunctionRef<absl::Status(Peer&)> run) {
    Await(peer.device());
    try {
      if (status_.ok()) status_.Update(run(peer));
    } catch (const std::exception& error) {
      Abandon(error);
    }
    seats_[peer.device()].is_done = true;
    HandOver(peer.device());
  }

  // Before the first turn, in place of the threads that could not be started.
  void Excuse(int64_t first, const std::exception& error) {
    Abandon(error);
    for (int64_t device = first; device < std::ssize(seats_); ++device)
      seats_[device].is_done = true;
  }
  void Begin() { HandOver(std::ssize(seats_) - 1); }

  absl::StatusOr<std::vector<Offer>> Meet(int64_t device, const Instruction& place, DimSpan members,
                                          Offer offer) {
    const auto key = std::pair(&place, members[0]);
    std::shared_ptr<Meeting>& open = open_[key];
    if (open == nullptr)
      open = std::make_shared<Meeting>(&place, std::vector<Offer>(members.size()), members.size());
    const std::shared_ptr<Meeting> meeting = open;
    meeting->offers[std::ranges::find(members, device) - members.begin()] = std::move(offer);
    if (--meeting->missing == 0) {
      open_.erase(key);
    } else {
      seats_[device].awaited = meeting.get();
      HandOver(device);
      Await(device);
      seats_[device].awaited = nullptr;
    }
    RETURN_IF_ERROR(status_);
    return meeting->offers;
  }

 private:
  struct Meeting {
    Meeting(const Instruction* at, std::vector<Offer> room, size_t count)
        : place(at), offers(std::move(room)), missing(count) {}

    const Instruction* place;
    std::vector<Offer> offers;
    size_t missing;
  };
  struct Seat {
    bool is_done = false;
    const Meeting* awaited = nullptr;
    std::condition_variable turn_has_come;
  };

  void Abandon(const std::exception& error) {
    status_.Update(Error(absl::StatusCode::kResourceExhausted, "running the devices", error.what(),
                         "use smaller shapes or fewer devices, or keep time alone"));
  }

  void Await(int64_t device) {
    std::unique_lock lock(mutex_);
    seats_[device].turn_has_come.wait(lock, [&] { return turn_ == device; });
  }

  // After an error every device may go on, in order to end.
  void HandOver(int64_t from) {
    const auto count = std::ssize(seats_);
    int64_t stuck = -1;
    for (int64_t i = 1; i <= count; ++i) {
      const int64_t next = (from + i) % count;
      const Seat& seat = seats_[next];
      if (seat.is_done) continue;
      if (!status_.ok() || seat.awaited == nullptr || seat.awaited->missing == 0)
        return GiveTurn(next);
      stuck = next;
    }
    if (stuck < 0) return;
    status_ = seats_[stuck].awaited->place->Error(
        absl::StatusCode::kInvalidArgument,
        absl::StrCat("device ", stuck, " waits here for another that never comes"),
        "steer the loops and branches around a collective by values that its group shares");
    GiveTurn(stuck);
  }

  void GiveTurn(int64_t device) {
    const std::lock_guard lock(mutex_);
    turn_ = device;
    seats_[device].turn_has_come.notify_one();
  }

  std::vector<Seat> seats_;
  // Those that some member has yet to come to, by place and first member.
  std::map<std::pair<const Instruction*, int64_t>, std::shared_ptr<Meeting>> open_;
  absl::Status status_;
  std::mutex mutex_;
  int64_t turn_ = -1;
};

absl::Status Peer::RunAll(DeviceGrid grid, absl::FunctionRef<absl::Status(Peer&)> run) {
  Turns turns(grid.count());
  std::vector<std::jthread> threads;
  try {
    for (int64_t device = 0; device < grid.count(); ++device)
      threads.emplace_back([&, device] { turns.Play(Peer(turns, grid, device), run); });
  } catch (const std::exception& error) {
    turns.Excuse(std::ssize(threads), error);
  }
  turns.Begin();
  threads.clear();
  return turns.status();
}

absl::StatusOr<std::vector<Peer::Offer>> Peer::Meet(const Instruction& place, DimSpan members,
                                                    Offer offer) {
  return turns_.Meet(device_, place, members, std::move(offer));
}

}  // namespace tilewright
