#include "tools/child_process.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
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

}  // namespace

std::optional<Failure> InChildProcess(int seconds,
                                      absl::FunctionRef<std::optional<Failure>()> trial) {
  std::array<int, 2> ends = {};
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) return Failure{"no process", std::generic_category().message(errno)};
  if (child == 0) Answer(ends[1], seconds, trial);
  close(ends[1]);
  std::string text;
  std::array<char, 4096> buffer = {};
  for (ssize_t count = 0; (count = read(ends[0], buffer.data(), buffer.size())) > 0;)
    text.append(buffer.data(), count);
  close(ends[0]);
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) {
    if (WTERMSIG(status) == SIGALRM)
      return Failure{"timeout", absl::StrCat("no answer within ", seconds, " s")};
    return Failure{"crash", absl::StrCat("ended by signal ", WTERMSIG(status))};
  }
  if (text.empty()) return std::nullopt;
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, absl::MaxSplits('\n', 1));
  return Failure{parts.first, parts.second};
}

}  // namespace tilewright
