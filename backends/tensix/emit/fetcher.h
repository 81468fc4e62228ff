#ifndef TILEWRIGHT_BACKENDS_TENSIX_EMIT_FETCHER_H_
#define TILEWRIGHT_BACKENDS_TENSIX_EMIT_FETCHER_H_

#include <map>
#include <optional>
#include <vector>

#include "backends/tensix/emit/loop_emitter.h"
#include "backends/tensix/emit/scratch.h"

namespace tilewright::tensix {

// What the reader and the writer have in common: each brings its share of the inputs into L1, and
// sends on those that are multicast.
class Fetcher : public LoopEmitter {
 public:
  using LoopEmitter::LoopEmitter;

 protected:
  // Emits the set-up, at the start of the program.
  void StartFetching(bool is_writer);
  void FetchPromoted(Level level) { Fetch(PromotedAt(level)); }
  void FetchStreamed(int stage);
  // The writer's halves of a level's promoted inputs.
  void FetchHalves(Level level);

  Scratch& scratch() { return *scratch_; }
  bool multicasts() const { return !channels_.empty(); }

 private:
  // The cores that share what one of them reads, or of which each reads a slice.
  struct Channel {
    Multicast kind = Multicast::kNone;
    int ready_semaphore = 0;
    int arrival_semaphore = 0;
    int others = 0;
    Int x0, y0, x1, y1;
    bool all_send = false;
    // With one sender.
    Int is_sender, sender_x, sender_y;
    // Where all send: this core's slice, and the signals of each kind that are due so far.
    Int number;
    ProgramBuilder::Variable signals;
  };

  // A block on its way into a buffer.
  struct Arrival {
    const Buffer& buffer;
    Int local;
    const Channel* channel;  // Null if the core reads it for itself.
  };

  void OpenChannel(Multicast kind);
  // Brings the current block of each buffer that is this program's, all behind one barrier.
  void Fetch(VarList indices);
  void Read(const std::vector<Arrival>& arrivals);
  // The addresses of one slice of a block.
  Span SliceOf(const Buffer& block, Int local, Int number) const;
  Span OwnSlice(const Arrival& arrival) const;
  Int CountHalvedFetch();
  void TellOthers(const Channel& channel, int semaphore);
  void SayReady(const Channel& channel);
  void SendBlocks(const Channel& channel, const std::vector<Arrival>& arrivals);
  void SendSlices(const Channel& channel, const std::vector<Arrival>& arrivals);
  void AwaitArrival(const Channel& channel);

  bool is_writer_ = false;
  std::optional<Scratch> scratch_;
  std::vector<Channel> channels_;
  ProgramBuilder::Variable halved_fetches_;
  // Of the halved buffers, by index. The writer's own pointers do not follow the reader's pushes.
  std::map<int, Int> starts_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_EMIT_FETCHER_H_
