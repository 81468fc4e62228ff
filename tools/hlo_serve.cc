#include <csignal>
#include <iostream>
#include <memory>
#include <optional>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "flags/command_line.h"
#include "gflags/gflags.h"
#include "server/server.h"
#include "tools/arguments.h"
#include "xla/file.h"
#include "xla/limit_table.h"
#include "xla/status.h"

namespace {

const tilewright::ServerOptions kDefaults;
// Sizes are written as this limit's are.
constexpr tilewright::LimitField kInBytes = &tilewright::Limits::file_bytes;

std::string PrintBytes(int64_t bytes) {
  return tilewright::PrintLimit({.file_bytes = bytes}, kInBytes);
}

}  // namespace

DEFINE_string(listen, kDefaults.listen,
              "HOST:PORT or unix:PATH. Port 0 is any that is free. An address that is not loopback "
              "needs TLS and a token, or --insecure.");
DEFINE_string(tls_certificate, "", "A PEM file with the server's chain of certificates.");
DEFINE_string(tls_key, "", "A PEM file with the certificate's private key.");
DEFINE_string(token_file, "", "A file with the token that every call must carry.");
DEFINE_bool(insecure, false, "Listens on any address, even without TLS and a token.");

DEFINE_string(cache_folder, "", "Keeps compiled modules there too. Servers may share one.");
DEFINE_string(cache_memory_bytes, PrintBytes(kDefaults.cache.memory_bytes),
              "The cache's bound in memory.");
DEFINE_string(cache_disk_bytes, PrintBytes(kDefaults.cache.disk_bytes),
              "The cache's bound in its folder.");

DEFINE_int32(workers, kDefaults.limits.workers,
             "The requests that compute at once. 0 is one for each core.");
DEFINE_int32(queue, kDefaults.limits.queue,
             "The requests that may wait besides. Any more are refused.");
DEFINE_double(max_request_seconds, kDefaults.limits.request_seconds,
              "The longest that one request may take, with its wait.");
DEFINE_string(max_request_bytes, PrintBytes(kDefaults.limits.request_bytes),
              "The most that one request may send, get back, or hold in a run.");
DEFINE_string(max_kept_bytes, PrintBytes(kDefaults.limits.kept_bytes),
              "The most that all clients' programs and buffers may take together.");
DEFINE_double(idle_seconds, kDefaults.limits.idle_seconds,
              "A program or buffer that is unused for so long is dropped when room is needed.");
DEFINE_double(
    shutdown_seconds, 10,
    "After SIGTERM or SIGINT, requests have so long to finish before they are cancelled.");

namespace tilewright {
namespace {

constexpr Tool kTool = {"hlo-serve", "",
                        "Compiles and runs modules for gRPC clients. Its --xla_* options are the "
                        "defaults of every request."};

absl::Status CheckRange(const char* flag, double value, double least, double most) {
  if (value >= least && value <= most) return absl::OkStatus();
  return Refuse(flag, absl::StrCat("bad value '", value, "'"),
                absl::StrCat("give a number from ", least, " to ", most));
}

absl::StatusOr<int64_t> ParseBytes(const char* flag, const std::string& text) {
  if (const std::optional<int64_t> bytes = ParseLimit(text, kInBytes)) return *bytes;
  return Refuse(flag, absl::StrCat("bad value '", text, "'"),
                "give a positive number of bytes, such as 1000000, 512M or 4G");
}

absl::StatusOr<ServerLimits> LimitsFromFlags() {
  constexpr double kMostRequests = 1e4;
  constexpr double kMostSeconds = 1e9;
  RETURN_IF_ERROR(CheckRange("--workers", FLAGS_workers, 0, kMostRequests));
  RETURN_IF_ERROR(CheckRange("--queue", FLAGS_queue, 0, kMostRequests));
  RETURN_IF_ERROR(
      CheckRange("--max_request_seconds", FLAGS_max_request_seconds, 1e-3, kMostSeconds));
  RETURN_IF_ERROR(CheckRange("--idle_seconds", FLAGS_idle_seconds, 0, kMostSeconds));
  RETURN_IF_ERROR(CheckRange("--shutdown_seconds", FLAGS_shutdown_seconds, 0, kMostSeconds));
  ServerLimits limits = {.workers = FLAGS_workers,
                         .queue = FLAGS_queue,
                         .request_seconds = FLAGS_max_request_seconds,
                         .idle_seconds = FLAGS_idle_seconds};
  ASSIGN_OR_RETURN(limits.request_bytes,
                   ParseBytes("--max_request_bytes", FLAGS_max_request_bytes));
  ASSIGN_OR_RETURN(limits.kept_bytes, ParseBytes("--max_kept_bytes", FLAGS_max_kept_bytes));
  return limits;
}

// Empty only if the flag is not given, so that an empty file never turns a protection off.
absl::StatusOr<std::string> ReadSecret(const char* flag, const std::string& path) {
  constexpr int64_t kMaxBytes = 1 << 20;
  if (!FlagWasGiven(flag)) return "";
  const std::string place = absl::StrCat("--", flag);
  const absl::StatusOr<std::string> contents = ReadFile(path, kMaxBytes);
  if (!contents.ok()) return WithPlace(contents.status(), place);
  const absl::string_view secret = absl::StripAsciiWhitespace(*contents);
  if (!secret.empty()) return std::string(secret);
  return Refuse(place, absl::StrCat(path, " is empty"),
                "name the right file, or leave the flag out");
}

absl::StatusOr<ServerOptions> OptionsFromFlags(const CommandLine& command_line) {
  if (!command_line.arguments.empty()) {
    return Refuse(command_line.arguments.front(), "hlo-serve takes only flags",
                  "give an address as --listen=HOST:PORT");
  }
  ServerOptions options;
  options.listen = FLAGS_listen;
  ASSIGN_OR_RETURN(options.tls_certificate, ReadSecret("tls_certificate", FLAGS_tls_certificate));
  ASSIGN_OR_RETURN(options.tls_key, ReadSecret("tls_key", FLAGS_tls_key));
  ASSIGN_OR_RETURN(options.token, ReadSecret("token_file", FLAGS_token_file));
  options.insecure = FLAGS_insecure;
  options.compiler = command_line.options;
  options.cache.folder = FLAGS_cache_folder;
  ASSIGN_OR_RETURN(options.cache.memory_bytes,
                   ParseBytes("--cache_memory_bytes", FLAGS_cache_memory_bytes));
  ASSIGN_OR_RETURN(options.cache.disk_bytes,
                   ParseBytes("--cache_disk_bytes", FLAGS_cache_disk_bytes));
  ASSIGN_OR_RETURN(options.limits, LimitsFromFlags());
  return options;
}

absl::StatusOr<ExitStatus> Main(const CommandLine& command_line) {
  ASSIGN_OR_RETURN(const ServerOptions options, OptionsFromFlags(command_line));
  // Blocked before any thread starts, so that only sigwait() sees them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  ASSIGN_OR_RETURN(const std::unique_ptr<Server> server, Server::Start(options));
  std::cout << "listening on " << server->address() << '\n' << std::flush;
  int received = 0;
  sigwait(&stop_signals, &received);
  server->Stop(FLAGS_shutdown_seconds);
  return ExitStatus::kDone;
}

}  // namespace
}  // namespace tilewright

int main(int argc, char** argv) {
  return tilewright::RunTool(tilewright::kTool, argc, argv, tilewright::Main);
}
