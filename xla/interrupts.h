#ifndef TILEWRIGHT_XLA_INTERRUPTS_H_
#define TILEWRIGHT_XLA_INTERRUPTS_H_

#include <csignal>
#include <initializer_list>

namespace tilewright {

// While one lives, Ctrl-C and other requests to end the process wait, as far as this thread is
// concerned. It spans the life of a temporary file.
class InterruptsHeld {
 public:
  static sigset_t Signals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&signals, signal);
    return signals;
  }

  InterruptsHeld() {
    const sigset_t signals = Signals();
    pthread_sigmask(SIG_BLOCK, &signals, &before_);
  }
  InterruptsHeld(const InterruptsHeld&) = delete;
  InterruptsHeld& operator=(const InterruptsHeld&) = delete;
  ~InterruptsHeld() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_ = {};
};

}  // namespace tilewright

#endif  // TILEWRIGHT_XLA_INTERRUPTS_H_
