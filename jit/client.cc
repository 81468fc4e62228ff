#include "jit/client.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/backend.h"
#include "jit/client_state.h"
#include "jit/guarded.h"
#include "xla/status.h"

namespace tilewright {

absl::StatusOr<Contents> ResidentArray::State::Get(absl::string_view place) {
  const std::lock_guard lock(mutex);
  if (contents) return *contents;
  return Error(absl::StatusCode::kInvalidArgument, place, "the array has been deleted or donated",
               "use the result that took its place");
}

void ResidentArray::State::Update(std::optional<Contents> newer) {
  const std::lock_guard lock(mutex);
  if (contents) contents = std::move(newer);
}

const Shape& ResidentArray::shape() const { return state_->shape; }
int64_t ResidentArray::chip() const { return state_->chip; }

int64_t ResidentArray::device_bytes() const {
  const std::lock_guard lock(state_->mutex);
  return state_->contents ? state_->contents->claim->bytes() : 0;
}

bool ResidentArray::is_deleted() const {
  const std::lock_guard lock(state_->mutex);
  return !state_->contents;
}

void ResidentArray::Delete() const { state_->Update(std::nullopt); }

std::vector<Recording> Client::State::Recordings() {
  const std::lock_guard lock(mutex);
  return recordings;
}

void Client::State::NotePeak() {
  for (const Recording& recording : Recordings()) {
    for (const auto& ledger : ledgers) recording.NotePeak(ledger->statistics().bytes_in_use);
  }
}

void Client::State::NoteTransfer(absl::string_view part, int64_t bytes) {
  if (bytes == 0) return;
  Report::TimePart transfer;
  transfer.set_name(std::string(part));
  transfer.set_seconds(part == kWrites ? backend.WriteSeconds(bytes) : backend.ReadSeconds(bytes));
  transfer.set_transfers(1);
  transfer.set_bytes(static_cast<double>(bytes));
  transfer.set_is_floor(true);
  for (const Recording& recording : Recordings()) recording.Add(transfer);
  NotePeak();
}

absl::Status Client::State::CheckChip(int64_t chip) const {
  if (chip >= 0 && chip < std::ssize(ledgers)) return absl::OkStatus();
  return Error(absl::StatusCode::kInvalidArgument, backend.device_name(),
               absl::StrCat("there is no chip ", chip, ", since it has ", ledgers.size()),
               "use one of its chips, or give --xla_tensix_device a larger system");
}

absl::Status Client::State::CheckRoomFor(const Shape& shape, int64_t chip) const {
  RETURN_IF_ERROR(CheckChip(chip));
  return ledgers[chip]->CheckRoom(shape.ToString(), shape.byte_size(), backend.memory_bytes());
}

ResidentArray Client::State::NewArray(const Shape& shape, int64_t chip, absl::string_view origin,
                                      Contents contents) const {
  std::string holder = absl::StrCat(shape.ToString(), " from ", origin);
  contents.claim =
      ledgers[chip]->Take(holder, contents.form ? contents.form->bytes : shape.byte_size());
  return ResidentArray(std::shared_ptr<ResidentArray::State>(
      new ResidentArray::State{shape, chip, std::move(holder), std::move(contents)}));
}

Client::Client(Compiler compiler, Warn warn) {
  const Backend& backend = *compiler.backend_;
  std::vector<std::shared_ptr<Ledger>> ledgers(backend.chips());
  std::ranges::generate(ledgers, [] { return std::make_shared<Ledger>(); });
  state_.reset(new State{std::move(compiler), backend, std::move(warn), std::move(ledgers)});
}

const Compiler& Client::compiler() const { return state_->compiler; }
std::string Client::device_name() const { return state_->backend.device_name(); }

int64_t Client::chips() const { return std::ssize(state_->ledgers); }

absl::StatusOr<MemoryStatistics> Client::memory(int64_t chip) const {
  RETURN_IF_ERROR(state_->CheckChip(chip));
  MemoryStatistics statistics = state_->ledgers[chip]->statistics();
  statistics.capacity = state_->backend.memory_bytes();
  return statistics;
}

void Client::Tell(const std::string& warning) const {
  std::unique_lock lock(state_->mutex);
  const bool is_new = state_->told.insert(warning).second;
  lock.unlock();
  if (is_new && state_->warn) state_->warn(warning);
}

bool Client::SetTimingOnly(bool timing_only) const {
  return state_->timing_only.exchange(timing_only);
}

void Client::Start(const Recording& recording) const {
  const std::lock_guard lock(state_->mutex);
  state_->recordings.push_back(recording);
}

void Client::Stop(const Recording& recording) const {
  const std::lock_guard lock(state_->mutex);
  std::erase(state_->recordings, recording);
}

absl::StatusOr<ResidentArray> Client::Put(const Literal& value, int64_t chip) const {
  const Shape& shape = value.shape();
  RETURN_IF_ERROR(state_->CheckRoomFor(shape, chip));
  ResidentArray array = state_->NewArray(shape, chip, "the host", {.exact = Buffer::OnHost(value)});
  state_->NoteTransfer(kWrites, shape.byte_size());
  return array;
}

absl::StatusOr<ResidentArray> Client::Copy(const ResidentArray& array, int64_t chip) const {
  const Shape& shape = array.shape();
  ASSIGN_OR_RETURN(const Contents contents, array.state_->Get(shape.ToString()));
  RETURN_IF_ERROR(state_->CheckRoomFor(shape, chip));
  Contents copied;
  if (contents.has_values()) {
    ASSIGN_OR_RETURN(const Literal values, contents.Values());
    copied.exact = Buffer::OnHost(values);
  }
  state_->NoteTransfer(kReads, contents.claim->bytes());
  state_->NoteTransfer(kWrites, shape.byte_size());
  return state_->NewArray(shape, chip, "a copy", std::move(copied));
}

absl::StatusOr<Literal> Client::Read(const ResidentArray& array) const {
  ASSIGN_OR_RETURN(const Contents contents, array.state_->Get(array.shape().ToString()));
  state_->NoteTransfer(kReads, contents.claim->bytes());
  if (contents.has_values()) return contents.Values();
  Tell("the arrays that a run of time alone gives have no values, and read as zeros");
  return Guarded([&]() -> absl::StatusOr<Literal> { return Literal(array.shape()); });
}

}  // namespace tilewright
