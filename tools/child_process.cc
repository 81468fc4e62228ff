#include "tools/child_process.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <exception>
#include <string>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace tilewright {
namespace {

[[noreturn]] void Answer(int pipe, int seconds, absl::FunctionRef<std::optional<Failure>()> trial) {
  alarm(seconds);
  std::optional<Failure> failure;
  try {
    failure = trial();
  } catch (const std::exception& exception) {
    failure = FailureOf(absl::InternalError(exception.what()));
  }
  const std::string text = failure ? absl::StrCat(failure->kind, "\n", failure->detail) : "";
  _exit(write(pipe, text.data(), text.size()) == std::ssize(text) ? 0 : 1);
}

Failure NoProcess() { return {"no process", std::generic_category().message(errno)}; }

std::string ReadToEnd(int pipe) {
  std::string text;
  std::array<char, 4096> buffer = {};
  for (ssize_t count = 0; (count = read(pipe, buffer.data(), buffer.size())) > 0;)
    text.append(buffer.data(), count);
  return text;
}

// Nothing if the child lived to give its whole answer.
std::optional<Failure> AwaitEnd(pid_t child, int seconds) {
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) {
    if (WTERMSIG(status) == SIGALRM)
      return Failure{"timeout", absl::StrCat("no answer within ", seconds, " s")};
    return Failure{"crash", absl::StrCat("ended by signal ", WTERMSIG(status))};
  }
  if (WEXITSTATUS(status) == 0) return std::nullopt;
  // A sanitizer ends a process in this way.
  return Failure{"crash", absl::StrCat("ended with exit status ", WEXITSTATUS(status))};
}

}  // namespace

std::optional<Failure> InChildProcess(int seconds,
                                      absl::FunctionRef<std::optional<Failure>()> trial) {
  std::array<int, 2> ends = {};
  if (pipe(ends.data()) != 0) return NoProcess();
  const pid_t child = fork();
  if (child < 0) {
    Failure failure = NoProcess();
    for (const int end : ends) close(end);
    return failure;
  }
  if (child == 0) Answer(ends[1], seconds, trial);
  close(ends[1]);
  const std::string text = ReadToEnd(ends[0]);
  close(ends[0]);
  if (std::optional<Failure> early_end = AwaitEnd(child, seconds)) return early_end;
  if (text.empty()) return std::nullopt;
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, absl::MaxSplits('\n', 1));
  return Failure{parts.first, parts.second};
}

}  // namespace tilewright
