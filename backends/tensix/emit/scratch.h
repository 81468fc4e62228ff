#ifndef TILEWRIGHT_BACKENDS_TENSIX_EMIT_SCRATCH_H_
#define TILEWRIGHT_BACKENDS_TENSIX_EMIT_SCRATCH_H_

#include <map>
#include <utility>
#include <vector>

#include "backends/tensix/emit/addressing.h"

namespace tilewright::tensix {

// Whether the format holds that constant exactly.
bool CanFillWith(uint32_t bits, DataFormat format);

// A data-movement program's own corner of L1: the indices that it has looked up, the constants that
// it fills with, and room for transfers that cannot go straight to their place.
class Scratch {
 public:
  // Emits the set-up, so it is made at the start of the program.
  Scratch(LoopEmitter& emitter, bool is_writer);

  // Binds each lookup of `access` whose own variables are bound, and returns those that it bound.
  VarList ResolveLookups(const Access& access, IndexCode& index);

  // Starts filling up to a face with a constant.
  void Fill(uint32_t bits, DataFormat format, Int to, Int bytes);
  // The same for up to a page's exponents, in a block-float format.
  void FillExponents(uint32_t bits, DataFormat format, Int to, Int bytes);

  Int bounce() const { return bounce_; }

 private:
  Int LookUp(int lookup, const IndexCode& index);
  void CopyConstant(Int from, Int to, Int bytes);

  LoopEmitter& emitter_;
  Int base_;
  Int bounce_;
  std::vector<ProgramBuilder::Variable> cached_lines_;  // By lookup.
  std::map<std::pair<uint32_t, DataFormat>, Int> fills_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_EMIT_SCRATCH_H_
