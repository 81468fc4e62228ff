#include "tools/progress_line.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <iostream>

#include "absl/strings/str_cat.h"
#include "xla/interrupts.h"

namespace tilewright {
namespace {

constexpr std::chrono::seconds kQuietTime(2);
constexpr std::chrono::milliseconds kRedrawTime(200);
constexpr char kEraseLine[] = "\r\x1b[K";

bool HasTerminal() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (kind == nullptr || absl::string_view(kind) != "dumb");
}

bool IsInBackground() {
  const pid_t foreground = tcgetpgrp(STDERR_FILENO);
  return foreground > 0 && foreground != getpgrp();
}

// A line that wraps could not be erased.
std::string CutToTerminal(const std::string& line) {
  winsize size = {};
  const bool has_width = ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
  return has_width ? line.substr(0, size.ws_col - 1) : line;
}

}  // namespace

ProgressLine::ProgressLine() {
  if (!HasTerminal()) return;
  // The thread inherits this. Otherwise it would take the Ctrl-C that the working thread holds
  // back, and end the process while a temporary file exists.
  const InterruptsHeld held;
  drawer_ = std::thread(&ProgressLine::DrawUntilDone, this);
}

ProgressLine::~ProgressLine() {
  if (!drawer_.joinable()) return;
  Hide();
  {
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
  }
  wake_.notify_one();
  drawer_.join();
}

Watch ProgressLine::watch() {
  if (!drawer_.joinable()) return {};
  return [this](const Progress& progress) {
    Note(progress);
    return absl::OkStatus();
  };
}

void ProgressLine::Hide() {
  const std::lock_guard lock(mutex_);
  doing_.clear();
  if (is_drawn_) std::cerr << kEraseLine;
  is_drawn_ = false;
}

void ProgressLine::Note(const Progress& progress) {
  done_.store(progress.done, std::memory_order_relaxed);
  total_.store(progress.total, std::memory_order_relaxed);
  if (progress.doing == doing_) return;
  const std::lock_guard lock(mutex_);
  doing_ = std::string(progress.doing);
}

void ProgressLine::DrawUntilDone() {
  const auto start = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  while (!wake_.wait_for(lock, kRedrawTime, [&] { return has_ended_; })) {
    const auto elapsed =
        std::chrono::duration_cast<std::chrono::seconds>(std::chrono::steady_clock::now() - start);
    if (elapsed < kQuietTime || doing_.empty() || IsInBackground()) continue;
    std::string line = absl::StrCat("[", elapsed.count(), " s] ", doing_);
    const int64_t done = done_;
    const int64_t total = total_;
    if (total > 0) {
      absl::StrAppend(&line, ": step ", done + 1, " of ", total);
    } else if (done > 0) {
      absl::StrAppend(&line, ": step ", done);
    }
    std::cerr << kEraseLine + CutToTerminal(line);
    is_drawn_ = true;
  }
}

}  // namespace tilewright
