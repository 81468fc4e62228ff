#ifndef TILEWRIGHT_BACKENDS_TENSIX_EMIT_ADDRESSING_H_
#define TILEWRIGHT_BACKENDS_TENSIX_EMIT_ADDRESSING_H_

#include <map>
#include <vector>

#include "absl/functional/function_ref.h"
#include "backends/tensix/device/costs.h"
#include "backends/tensix/emit/loop_emitter.h"

namespace tilewright::tensix {

inline constexpr int64_t kFacesPerTile = kTileElements / kFaceElements;

// A block-float page starts with an exponent for each row of a face.
inline constexpr int64_t kExponentBytes = kTileElements / kFaceSide;

// The bytes of a page that its elements take, and where they start.
inline int64_t FirstElementByte(DataFormat format) {
  return IsBlockFloat(format) ? kExponentBytes : 0;
}
inline int64_t ElementBytesOfPage(DataFormat format) {
  return TileBytes(format) - FirstElementByte(format);
}

// Where an element lies in its tile.
Int ByteInTile(Int row, Int column, int64_t element_bytes);

// Turns index expressions into scalar code, given the values of their variables.
class IndexCode {
 public:
  // Variables that are bound later vary faster, and are added last so that more code leaves loops.
  void Bind(int variable, Int value) { bindings_[variable] = {value, ++clock_}; }
  void Unbind(int variable) { bindings_.erase(variable); }
  bool IsBound(int variable) const { return bindings_.contains(variable); }

  Int Value(const IndexExpr& expr) const;
  Int Holds(absl::Span<const Constraint> constraints) const;

  // How many steps of `variable`, at most `limit`, the expressions stay linear and the constraints
  // keep their truth.
  Int RunLength(int variable, absl::Span<const IndexExpr> exprs,
                absl::Span<const Constraint> constraints, Int limit, ProgramBuilder& code) const;

 private:
  struct Binding {
    Int value;
    int time = 0;
  };

  std::map<int, Binding> bindings_;
  int clock_ = 0;
};

// Reaches the pages of a kernel's tensors from a reader or a writer.
class TensorPort {
 public:
  explicit TensorPort(LoopEmitter& emitter) : emitter_(emitter) {}

  using Home = Distribution::Home<Int>;

  const Distribution& DistributionOf(int tensor) const {
    return emitter_.schedule().placed().resources.tensors[tensor].distribution;
  }
  // Starts a transfer between L1 and `offset` bytes into a page.
  void Transfer(Direction direction, int tensor, Home page, Int offset, Int local, Int bytes);
  // Starts a copy within this core's L1.
  void CopyLocally(Int from, Int to, Int bytes);

 private:
  LoopEmitter& emitter_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_EMIT_ADDRESSING_H_
