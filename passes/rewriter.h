#ifndef TILEWRIGHT_PASSES_REWRITER_H_
#define TILEWRIGHT_PASSES_REWRITER_H_

#include <cstdint>

#include "absl/status/status.h"
#include "hlo/module.h"

namespace tilewright {

struct Options;

// Every edit of a pass goes through here: it is counted, origins carry over, and what it leaves
// unused is swept away.
class Rewriter {
 public:
  explicit Rewriter(const Options& options) : options_(options) {}

  const Options& options() const { return options_; }

  // Gives every use of `old` to `replacement`, which has a compatible shape, and removes `old` and
  // whatever only it used.
  absl::Status Replace(Instruction& old, Instruction& replacement);
  void SetOperand(Instruction& user, int64_t position, Instruction& value);
  // Removes `instruction`, and so on up its operands, as far as they are unused and free of
  // effects.
  void RemoveIfUnused(Instruction& instruction);
  // For an edit that is none of the above, such as a new layout.
  void NoteChange() { ++rewrites_; }

  int64_t rewrites() const { return rewrites_; }

 private:
  const Options& options_;
  int64_t rewrites_ = 0;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_PASSES_REWRITER_H_
