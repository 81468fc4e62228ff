#ifndef TILEWRIGHT_SERVER_SERVICE_H_
#define TILEWRIGHT_SERVER_SERVICE_H_

#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "jit/compiler.h"
#include "server/handles.h"
#include "server/server.h"
#include "server/streams.h"
#include "server/tilewright.pb.h"
#include "server/work_queue.h"

namespace tilewright {

// What each call of tilewright.proto does, apart from how it travels. Thread-safe.
class Service {
 public:
  // Takes a compiler for each platform, the default first.
  Service(std::vector<Compiler> compilers, Cache cache, const ServerLimits& limits);

  absl::Status Compile(const Watch& watch, const Receiver<v1::CompileRequest>& receive,
                       v1::Program& response);
  absl::Status Execute(const Watch& watch, const Receiver<v1::ExecuteRequest>& receive,
                       const Sender<v1::RunResponse>& send);
  absl::Status Estimate(const Watch& watch, const v1::EstimateRequest& request,
                        const Sender<v1::RunResponse>& send);
  absl::Status Inspect(const Watch& watch, const v1::InspectRequest& request,
                       const Sender<v1::Chunk>& send);
  absl::Status RenderPage(const Watch& watch, const Receiver<v1::RenderPageRequest>& receive,
                          const Sender<v1::Chunk>& send);
  absl::Status Put(const Watch& watch, const Receiver<v1::PutRequest>& receive,
                   v1::Array& response);
  absl::Status Read(const Watch& watch, const v1::ReadRequest& request,
                    const Sender<v1::Chunk>& send);

  // Calls `request`, which is one of those above, unless the queue is full.
  absl::Status Admit(absl::FunctionRef<absl::Status()> request);

  // These two are answered even then.
  absl::Status Release(const v1::ReleaseRequest& request);
  v1::Counters Counters() const;

 private:
  absl::StatusOr<Program> CompileOrLoad(const v1::CompileRequest& request, absl::string_view bytes,
                                        const Watch& watch, std::vector<std::string>& warnings);
  absl::Status CheckRoomForResults(const Program& program, const v1::ExecuteRequest& request,
                                   std::vector<bool> kept);
  absl::Status SendResults(const std::vector<Buffer>& results, const std::vector<bool>& kept,
                           const Report& report, bool omit_report,
                           const Sender<v1::RunResponse>& send);
  RunOptions OptionsOfRun(const Program& program, const Watch& watch) const;

  const std::vector<Compiler> compilers_;
  const Cache cache_;
  const ServerLimits limits_;
  WorkQueue queue_;
  Handles handles_;

  std::atomic<int64_t> requests_ = 0;
  std::atomic<int64_t> failed_ = 0;
  std::atomic<int64_t> cancelled_ = 0;
  std::atomic<int64_t> internal_errors_ = 0;
};

}  // namespace tilewright

#endif  // TILEWRIGHT_SERVER_SERVICE_H_
