#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "jit/client_state.h"
#include "jit/guarded.h"
#include "xla/literal_ops.h"
#include "xla/status.h"

namespace tilewright {
namespace {

constexpr absl::StatusCode kInvalid = absl::StatusCode::kInvalidArgument;

}  // namespace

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
    for (const int64_t chip : options_.chips) {
      RETURN_IF_ERROR(
          state_.ledgers[chip]->CheckRoom(program_.name(), BytesNeededOn(chip), use_.capacity));
    }
    for (size_t i = 0; i < arguments_.size(); ++i) RETURN_IF_ERROR(LayOut(i));
    std::vector<std::unique_ptr<Ledger::Claim>> temporaries;
    temporaries.reserve(options_.chips.size());
    for (const int64_t chip : options_.chips) {
      temporaries.push_back(
          state_.ledgers[chip]->Take("temporaries of " + program_.name(), use_.temporary_bytes));
    }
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
      results.push_back(state_.NewArray(shape, ChipOf(i, contents.size()), program_.name(),
                                        std::move(contents[i])));
    }
    Publish(recordings);
    return results;
  }

 private:
  bool IsDonated(size_t i) const {
    return program_.donations()[i] && std::ranges::count(options_.not_donated, i) == 0;
  }
  std::string Place(size_t i) const { return absl::StrCat(program_.name(), ": argument ", i); }

  // Of one of so many arguments or results.
  int64_t ChipOf(size_t i, size_t count) const {
    return options_.chips[i * options_.chips.size() / count];
  }

  absl::Status AcceptChips() const {
    const std::vector<int64_t>& chips = options_.chips;
    for (const int64_t chip : chips) RETURN_IF_ERROR(state_.CheckChip(chip));
    if (std::cmp_equal(std::set(chips.begin(), chips.end()).size(), program_.argument_lists()) &&
        std::ssize(chips) == program_.argument_lists())
      return absl::OkStatus();
    return Error(
        kInvalid, program_.name(),
        absl::StrCat("it takes the arrays of ", program_.argument_lists(), " different chips"),
        "name that many");
  }

  absl::Status Accept() {
    RETURN_IF_ERROR(AcceptChips());
    const std::vector<Shape>& shapes = program_.argument_shapes();
    if (arguments_.size() != shapes.size()) {
      return Error(kInvalid, program_.name(),
                   absl::StrCat("takes ", shapes.size(), " arguments, not ", arguments_.size()),
                   "pass one array for each parameter");
    }
    std::map<const void*, size_t> first_uses;
    for (size_t i = 0; i < shapes.size(); ++i) {
      ASSIGN_OR_RETURN(Contents contents, arguments_[i].state_->Get(Place(i)));
      if (const int64_t chip = ChipOf(i, shapes.size()); arguments_[i].chip() != chip) {
        return Error(kInvalid, Place(i),
                     absl::StrCat("it is on chip ", arguments_[i].chip(), ", not ", chip),
                     "copy it there first");
      }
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
      timing_only_ |= !contents.has_values();
      contents_.push_back(std::move(contents));
    }
    return absl::OkStatus();
  }

  int64_t BytesNeededOn(int64_t chip) const {
    int64_t bytes = use_.temporary_bytes;
    for (size_t i = 0; i < use_.results.size(); ++i)
      bytes += ChipOf(i, use_.results.size()) == chip ? use_.results[i].bytes : 0;
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (arguments_[i].chip() != chip) continue;
      bytes += (IsDonated(i) ? 0 : use_.arguments[i].bytes) - contents_[i].claim->bytes();
    }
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
      ASSIGN_OR_RETURN(const Literal values, contents.Values());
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
    Ledger& ledger = *state_.ledgers[arguments_[i].chip()];
    contents.claim = ledger.Take(holder, 0);
    arguments_[i].state_->Update(contents);
    contents.claim = ledger.Take(holder, wanted.bytes);
    arguments_[i].state_->Update(contents);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<Contents>> Execute(const RunOptions& options) {
    std::vector<Buffer> buffers;
    for (size_t i = 0; i < contents_.size(); ++i) {
      buffers.push_back(*contents_[i].laid_out);
      if (!program_.donations()[i] || IsDonated(i)) continue;
      ASSIGN_OR_RETURN(const Literal values, contents_[i].Values());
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
    for (const Recording& recording : recordings) recording.Add(program_, report_);
    state_.NotePeak();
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

absl::StatusOr<std::vector<ResidentArray>> Client::Launch(const Program& program,
                                                          absl::Span<const ResidentArray> arguments,
                                                          const LaunchOptions& options) const {
  return Guarded([&] { return Run(*this, program, arguments, options).Take(); });
}

}  // namespace tilewright
