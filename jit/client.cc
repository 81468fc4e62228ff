#include "jit/client.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "backends/backend.h"
#include "jit/guarded.h"
#include "jit/ledger.h"
#include "xla/literal_ops.h"
#include "xla/status.h"

namespace tilewright {
namespace {

constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;
// The parts of a report's time that transfers go into.
constexpr char kWrites[] = "arguments";
constexpr char kReads[] = "results";

// What an array is at one moment. Without values it has neither buffer.
struct Contents {
  bool has_values() const { return exact || laid_out; }

  std::optional<StoredForm> form = {};  // None until a program has used it.
  std::optional<Buffer> laid_out = {};  // In that form.
  std::optional<Buffer> exact = {};     // On the host, unless `laid_out` has the same values.
  std::shared_ptr<Ledger::Claim> claim = {};
};

absl::StatusOr<Literal> ValuesOf(const Contents& contents) {
  return (contents.exact ? contents.exact : contents.laid_out)->Read();
}

absl::Status Deleted(absl::string_view place) {
  return Error(kInvalid, place, "the array has been deleted or donated",
               "use the result that took its place");
}

}  // namespace

struct ResidentArray::State {
  std::optional<Contents> Get() {
    const std::lock_guard lock(mutex);
    return contents;
  }
  // It stays deleted if it is.
  void Update(std::optional<Contents> newer) {
    const std::lock_guard lock(mutex);
    if (contents) contents = std::move(newer);
  }

  const Shape shape;
  const std::string holder;  // For the ledger.
  std::optional<Contents> contents;
  std::mutex mutex = {};
};

const Shape& ResidentArray::shape() const { return state_->shape; }

int64_t ResidentArray::device_bytes() const {
  const std::optional<Contents> contents = state_->Get();
  return contents ? contents->claim->bytes() : 0;
}

bool ResidentArray::is_deleted() const {
  const std::lock_guard lock(state_->mutex);
  return !state_->contents;
}

void ResidentArray::Delete() const { state_->Update(std::nullopt); }

struct Client::State {
  std::vector<Recording> Recordings() {
    const std::lock_guard lock(mutex);
    return recordings;
  }

  void NoteTransfer(absl::string_view part, int64_t bytes) {
    for (const Recording& recording : bytes > 0 ? Recordings() : std::vector<Recording>()) {
      Report::TimePart transfer;
      transfer.set_name(std::string(part));
      transfer.set_seconds(part == kWrites ? backend.WriteSeconds(bytes)
                                           : backend.ReadSeconds(bytes));
      transfer.set_transfers(1);
      transfer.set_bytes(static_cast<double>(bytes));
      transfer.set_is_floor(true);
      recording.Add(transfer);
      recording.NotePeak(ledger->statistics().bytes_in_use);
    }
  }

  ResidentArray NewArray(const Shape& shape, absl::string_view origin, Contents contents) const {
    std::string holder = absl::StrCat(shape.ToString(), " from ", origin);
    contents.claim = ledger->Take(holder, contents.form ? contents.form->bytes : shape.byte_size());
    return ResidentArray(std::shared_ptr<ResidentArray::State>(
        new ResidentArray::State{shape, std::move(holder), std::move(contents)}));
  }

  const Compiler compiler;
  const Backend& backend;
  const Warn warn;
  const std::shared_ptr<Ledger> ledger = std::make_shared<Ledger>();
  std::atomic<bool> timing_only = false;
  std::mutex mutex = {};
  std::vector<Recording> recordings = {};
  std::set<std::string> told = {};
};

// One launch.
class Client::Run {
 public:
  Run(const Client& client, const Program& program, absl::Span<const ResidentArray> arguments,
      const LaunchOptions& options)
      : client_(client),
        state_(*client.state_),
        program_(program),
        use_(program.memory_use()),
        arguments_(arguments),
        options_(options),
        timing_only_(state_.timing_only) {}

  absl::StatusOr<std::vector<ResidentArray>> Take() {
    RETURN_IF_ERROR(Accept());
    RETURN_IF_ERROR(state_.ledger->CheckRoom(program_.name(), BytesNeeded(), use_.capacity));
    for (size_t i = 0; i < arguments_.size(); ++i) RETURN_IF_ERROR(LayOut(i));
    const auto temporaries =
        state_.ledger->Take("temporaries of " + program_.name(), use_.temporary_bytes);
    const std::vector<Recording> recordings = state_.Recordings();
    const RunOptions run = {
        .watch = options_.watch, .details = !recordings.empty(), .host = options_.host};
    ASSIGN_OR_RETURN(std::vector<Contents> contents, timing_only_ ? Estimate(run) : Execute(run));
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (IsDonated(i)) arguments_[i].Delete();
    }
    contents_.clear();
    std::vector<ResidentArray> results;
    for (size_t i = 0; i < contents.size(); ++i) {
      const Shape shape = contents[i].laid_out ? contents[i].laid_out->shape()
                                               : program_.result_shapes()[i].AsStatic();
      contents[i].form = use_.results[i];
      results.push_back(state_.NewArray(shape, program_.name(), std::move(contents[i])));
    }
    Publish(recordings);
    return results;
  }

 private:
  bool IsDonated(size_t i) const {
    return program_.donations()[i] && std::ranges::count(options_.not_donated, i) == 0;
  }
  std::string Place(size_t i) const { return absl::StrCat(program_.name(), ": argument ", i); }

  absl::Status Accept() {
    const std::vector<Shape>& shapes = program_.argument_shapes();
    if (arguments_.size() != shapes.size()) {
      return Error(kInvalid, program_.name(),
                   absl::StrCat("takes ", shapes.size(), " arguments, not ", arguments_.size()),
                   "pass one array for each parameter");
    }
    std::map<const void*, size_t> first_uses;
    for (size_t i = 0; i < shapes.size(); ++i) {
      std::optional<Contents> contents = arguments_[i].state_->Get();
      if (!contents) return Deleted(Place(i));
      if (!IsInstanceOf(arguments_[i].shape(), shapes[i])) {
        return Error(kInvalid, Place(i),
                     absl::StrCat("it is ", arguments_[i].shape().ToString(), ", not ",
                                  shapes[i].ToString()),
                     "pass an array of the declared shape");
      }
      const size_t first = first_uses.try_emplace(arguments_[i].state_.get(), i).first->second;
      if (first != i && (IsDonated(i) || IsDonated(first))) {
        return Error(kInvalid, Place(i), "the array is donated, and passed twice",
                     "pass a copy for one of the two");
      }
      timing_only_ |= !contents->has_values();
      contents_.push_back(*std::move(contents));
    }
    return absl::OkStatus();
  }

  int64_t BytesNeeded() const {
    int64_t bytes = use_.temporary_bytes;
    for (const StoredForm& result : use_.results) bytes += result.bytes;
    for (size_t i = 0; i < arguments_.size(); ++i)
      bytes += (IsDonated(i) ? 0 : use_.arguments[i].bytes) - contents_[i].claim->bytes();
    return bytes;
  }

  // An array that another program laid out otherwise goes by way of the host, and then stays so.
  absl::Status LayOut(size_t i) {
    Contents& contents = contents_[i];
    const StoredForm& wanted = use_.arguments[i];
    const bool is_in_form = contents.form && contents.form->Serves(wanted);
    if (is_in_form && (timing_only_ || contents.laid_out)) return absl::OkStatus();
    if (contents.form && !is_in_form) {
      if (contents.form->is_exact) state_.NoteTransfer(kReads, contents.form->bytes);
      state_.NoteTransfer(kWrites, wanted.bytes);
    }
    if (contents.has_values()) {
      ASSIGN_OR_RETURN(const Literal values, ValuesOf(contents));
      contents.exact = Buffer::OnHost(values);
      contents.laid_out.reset();
      if (!timing_only_) {
        ASSIGN_OR_RETURN(contents.laid_out, program_.Put(static_cast<int64_t>(i), values));
        if (wanted.is_exact) contents.exact.reset();
      }
    }
    contents.form = wanted;
    contents.form->has_clean_padding = true;
    // The old room is given up before the new is taken.
    const std::string& holder = arguments_[i].state_->holder;
    contents.claim = state_.ledger->Take(holder, 0);
    arguments_[i].state_->Update(contents);
    contents.claim = state_.ledger->Take(holder, wanted.bytes);
    arguments_[i].state_->Update(contents);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Contents>> Execute(const RunOptions& options) {
    std::vector<Buffer> buffers;
    for (size_t i = 0; i < contents_.size(); ++i) {
      buffers.push_back(*contents_[i].laid_out);
      if (!program_.donations()[i] || IsDonated(i)) continue;
      ASSIGN_OR_RETURN(const Literal values, ValuesOf(contents_[i]));
      buffers.back() = Buffer::OnHost(values);
    }
    absl::StatusOr<std::vector<Buffer>> results = program_.Execute(buffers, options, report_);
    // A run that failed may have used them up all the same.
    for (size_t i = 0; i < contents_.size(); ++i) {
      if (contents_[i].laid_out->is_donated()) arguments_[i].Delete();
    }
    RETURN_IF_ERROR(results.status());
    std::vector<Contents> contents;
    for (const Buffer& result : *results) contents.push_back({.laid_out = result});
    return contents;
  }

  absl::StatusOr<std::vector<Contents>> Estimate(const RunOptions& options) {
    std::map<int64_t, Buffer> given;
    for (int64_t i = 0; const Contents& argument : contents_) {
      if (argument.has_values())
        given.emplace(i, argument.exact ? *argument.exact : *argument.laid_out);
      ++i;
    }
    std::map<int64_t, Literal> followed;
    RETURN_IF_ERROR(program_.Estimate(given, options, report_, &followed));
    std::vector<Contents> contents(use_.results.size());
    for (const auto& [number, value] : followed) contents[number].exact = Buffer::OnHost(value);
    return contents;
  }

  void Publish(const std::vector<Recording>& recordings) {
    for (const Report::Hazard& hazard : report_.hazards())
      client_.Tell(
          absl::StrCat(program_.name(), ": in ", hazard.kernel(), ", ", hazard.explanation()));
    // Its arguments and results stay where they are.
    for (Report::TimePart& part : *report_.mutable_time_parts()) {
      if (part.name() != kWrites && part.name() != kReads) continue;
      part.clear_seconds();
      part.clear_transfers();
      part.clear_bytes();
    }
    for (const Recording& recording : recordings) {
      recording.Add(program_, report_);
      recording.NotePeak(state_.ledger->statistics().bytes_in_use);
    }
  }

  const Client& client_;
  State& state_;
  const Program& program_;
  const MemoryUse& use_;
  absl::Span<const ResidentArray> arguments_;
  const LaunchOptions& options_;
  bool timing_only_;
  std::vector<Contents> contents_;  // Of the arguments.
  Report report_;
};

Client::Client(Compiler compiler, Warn warn) {
  const Backend& backend = *compiler.backend_;
  state_.reset(new State{std::move(compiler), backend, std::move(warn)});
}

const Compiler& Client::compiler() const { return state_->compiler; }
std::string Client::device_name() const { return state_->backend.device_name(); }

MemoryStatistics Client::memory() const {
  MemoryStatistics statistics = state_->ledger->statistics();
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

absl::StatusOr<ResidentArray> Client::Put(const Literal& value) const {
  const Shape& shape = value.shape();
  RETURN_IF_ERROR(state_->ledger->CheckRoom(shape.ToString(), shape.byte_size(),
                                            state_->backend.memory_bytes()));
  ResidentArray array = state_->NewArray(shape, "the host", {.exact = Buffer::OnHost(value)});
  state_->NoteTransfer(kWrites, shape.byte_size());
  return array;
}

absl::StatusOr<ResidentArray> Client::Copy(const ResidentArray& array) const {
  const std::optional<Contents> contents = array.state_->Get();
  const Shape& shape = array.shape();
  if (!contents) return Deleted(shape.ToString());
  RETURN_IF_ERROR(state_->ledger->CheckRoom(shape.ToString(), shape.byte_size(),
                                            state_->backend.memory_bytes()));
  Contents copied;
  if (contents->has_values()) {
    ASSIGN_OR_RETURN(const Literal values, ValuesOf(*contents));
    copied.exact = Buffer::OnHost(values);
  }
  state_->NoteTransfer(kReads, contents->claim->bytes());
  state_->NoteTransfer(kWrites, shape.byte_size());
  return state_->NewArray(shape, "a copy", std::move(copied));
}

absl::StatusOr<Literal> Client::Read(const ResidentArray& array) const {
  const std::optional<Contents> contents = array.state_->Get();
  if (!contents) return Deleted(array.shape().ToString());
  state_->NoteTransfer(kReads, contents->claim->bytes());
  if (contents->has_values()) return ValuesOf(*contents);
  Tell("the arrays that a run of time alone gives have no values, and read as zeros");
  return Guarded([&]() -> absl::StatusOr<Literal> { return Literal(array.shape()); });
}

absl::StatusOr<std::vector<ResidentArray>> Client::Launch(const Program& program,
                                                          absl::Span<const ResidentArray> arguments,
                                                          const LaunchOptions& options) const {
  return Guarded([&] { return Run(*this, program, arguments, options).Take(); });
}

}  // namespace tilewright
