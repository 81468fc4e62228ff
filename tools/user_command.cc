#include "tools/user_command.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>
#include <thread>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "xla/file.h"
#include "xla/interrupts.h"
#include "xla/shell.h"
#include "xla/status.h"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

// In a process group of its own, so that all of it can be ended.
pid_t Start(const std::string& command) {
  const std::string script = absl::StrCat("exec </dev/null >/dev/null 2>&1; ", command);
  const pid_t child = fork();
  if (child >= 0) setpgid(child, child);
  if (child != 0) return child;
  const sigset_t interrupts = InterruptsHeld::Signals();
  pthread_sigmask(SIG_UNBLOCK, &interrupts, nullptr);
  for (const int ignored : {SIGPIPE, SIGXFSZ}) std::signal(ignored, SIG_DFL);
  execl("/bin/sh", "sh", "-c", script.c_str(), nullptr);
  _exit(127);
}

// Whether a held signal will end this process as soon as it is let through.
bool IsInterrupted() {
  const sigset_t held = InterruptsHeld::Signals();
  sigset_t pending;
  sigpending(&pending);
  for (int signal = 1; signal < NSIG; ++signal) {
    if (sigismember(&held, signal) != 1 || sigismember(&pending, signal) != 1) continue;
    struct sigaction action = {};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_DFL) return true;
  }
  return false;
}

// Its wait status, or nothing if it had to be ended.
std::optional<int> Finish(pid_t child, int seconds) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(seconds);
  siginfo_t ended = {};
  while (waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT) == 0 && ended.si_pid == 0 &&
         !IsInterrupted() && (seconds <= 0 || std::chrono::steady_clock::now() < deadline)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  kill(-child, SIGKILL);
  int status = 0;
  waitpid(child, &status, 0);
  return ended.si_pid == 0 ? std::nullopt : std::optional(status);
}

absl::Status CannotMake(absl::string_view what) {
  return Error(absl::StatusCode::kResourceExhausted, "--command",
               absl::StrCat("cannot make ", what, ": ", std::generic_category().message(errno)),
               "check TMPDIR, and the limits of this user");
}

}  // namespace

absl::StatusOr<std::optional<Failure>> RunUserCommand(absl::string_view command,
                                                      absl::string_view module, int seconds) {
  const InterruptsHeld held;
  std::error_code ignored;
  std::string folder = fs::temp_directory_path(ignored) / "hlo-reduce-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return CannotMake("a temporary folder");
  const absl::Cleanup remover = [&] { fs::remove_all(folder, ignored); };
  const std::string path = folder + "/candidate.hlo";
  RETURN_IF_ERROR(WriteFileAtomically(path, module));
  const pid_t child = Start(absl::StrReplaceAll(command, {{"%s", ShellWord(path)}}));
  if (child < 0) return CannotMake("a process");
  const std::optional<int> status = Finish(child, seconds);
  if (!status) return Failure{"timeout", absl::StrCat("no answer within ", seconds, " s")};
  if (*status == 0) return std::nullopt;
  const std::string how = WIFEXITED(*status) ? absl::StrCat("exit status ", WEXITSTATUS(*status))
                                             : absl::StrCat("signal ", WTERMSIG(*status));
  return Failure{how, absl::StrCat("The command ends with ", how, ".")};
}

}  // namespace tilewright
