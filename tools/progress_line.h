#ifndef TILEWRIGHT_TOOLS_PROGRESS_LINE_H_
#define TILEWRIGHT_TOOLS_PROGRESS_LINE_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>

#include "xla/watch.h"

namespace tilewright {

// Once work has lasted two seconds, shows how far it is on standard error, if that is a terminal.
// A thread of its own draws the line, so the watch is cheap and the clock runs during a long step.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();

  // It must not outlive this object. It is empty where there is no terminal.
  Watch watch();

  // Makes way for other output, until there is progress again.
  void Hide();

 private:
  void Note(const Progress& progress);
  void DrawUntilDone();

  std::mutex mutex_;
  std::condition_variable wake_;
  std::string doing_;  // Only the working thread changes it, so that reads it without the lock.
  std::atomic<int64_t> done_ = 0;
  std::atomic<int64_t> total_ = 0;
  bool is_drawn_ = false;
  bool has_ended_ = false;
  std::thread drawer_;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_TOOLS_PROGRESS_LINE_H_
