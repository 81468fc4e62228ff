#ifndef TILEWRIGHT_JIT_CLIENT_STATE_H_
#define TILEWRIGHT_JIT_CLIENT_STATE_H_

#include <atomic>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "jit/client.h"
#include "jit/ledger.h"

// What a client and its arrays are handles to.

namespace tilewright {

// The parts of a report's time that transfers go into.
inline constexpr char kWrites[] = "arguments";
inline constexpr char kReads[] = "results";

// What an array is at one moment. Without values it has neither buffer.
struct Contents {
  bool has_values() const { return exact || laid_out; }
  absl::StatusOr<Literal> Values() const { return (exact ? exact : laid_out)->Read(); }

  std::optional<StoredForm> form = {};  // None until a program has used it.
  std::optional<Buffer> laid_out = {};  // In that form.
  std::optional<Buffer> exact = {};     // On the host, unless `laid_out` has the same values.
  std::shared_ptr<Ledger::Claim> claim = {};
};

struct ResidentArray::State {
  // Fails once it is deleted.
  absl::StatusOr<Contents> Get(absl::string_view place);
  // It stays deleted if it is.
  void Update(std::optional<Contents> newer);

  const Shape shape;
  const int64_t chip;
  const std::string holder;  // For the ledger.
  std::optional<Contents> contents;
  std::mutex mutex = {};
};

struct Client::State {
  std::vector<Recording> Recordings();
  // Tells the recordings how full the fullest chip is.
  void NotePeak();
  void NoteTransfer(absl::string_view part, int64_t bytes);
  absl::Status CheckChip(int64_t chip) const;
  absl::Status CheckRoomFor(const Shape& shape, int64_t chip) const;
  ResidentArray NewArray(const Shape& shape, int64_t chip, absl::string_view origin,
                         Contents contents) const;

  const Compiler compiler;
  const Backend& backend;
  const Warn warn;
  const std::vector<std::shared_ptr<Ledger>> ledgers;  // By chip.
  std::atomic<bool> timing_only = false;
  std::mutex mutex = {};
  std::vector<Recording> recordings = {};
  std::set<std::string> told = {};
};

}  // namespace tilewright

#endif  // TILEWRIGHT_JIT_CLIENT_STATE_H_
