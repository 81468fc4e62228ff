// The only file of ours that includes gRPC, whose headers are slow to compile.

#include "server/server.h"

#include <chrono>
#include <exception>
#include <new>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "grpcpp/ext/proto_server_reflection_plugin.h"
#include "grpcpp/health_check_service_interface.h"
#include "grpcpp/security/server_credentials.h"
#include "grpcpp/server.h"
#include "grpcpp/server_builder.h"
#include "server/access.h"
#include "server/address.h"
#include "server/service.h"
#include "server/tilewright.grpc.pb.h"
#include "server/time_limit.h"
#include "xla/status.h"

namespace tilewright {
namespace {

using Context = grpc::ServerContext;

// Clients drop a status of over 8 KiB, and a byte may take three on the wire. The ends of a long
// message hold its place and its remedy.
grpc::Status ToGrpc(const absl::Status& status) {
  constexpr size_t kEnd = 1000;
  std::string message(status.message());
  if (message.size() > 2 * kEnd) message.replace(kEnd, message.size() - 2 * kEnd, " [...] ");
  return {static_cast<grpc::StatusCode>(status.code()), message};
}

absl::Status WithoutExceptions(absl::FunctionRef<absl::Status()> body) {
  try {
    return body();
  } catch (const std::bad_alloc&) {
    return Error(absl::StatusCode::kResourceExhausted, "hlo-serve", "the host is out of memory",
                 "use a smaller module, or try again later");
  } catch (const std::exception& exception) {
    return absl::InternalError(absl::StrCat("hlo-serve: ", exception.what()));
  }
}

template <typename Message>
Receiver<Message> From(grpc::internal::ReaderInterface<Message>* stream) {
  return [stream](Message& message) { return stream->Read(&message); };
}

template <typename Message>
Sender<Message> To(grpc::internal::WriterInterface<Message>* stream) {
  return [stream](const Message& message) {
    return stream->Write(message) ? absl::OkStatus() : absl::CancelledError("the client has gone");
  };
}

template <typename Request, typename Response>
using TwoWay = grpc::ServerReaderWriter<Response, Request>;

// Hands each call to the service, once it has passed the token, the queue and the time limit.
class Routes final : public v1::Jit::Service {
 public:
  Routes(std::vector<Compiler> compilers, Cache cache, const ServerOptions& options)
      : token_(options.token),
        time_limit_(options.limits.request_seconds),
        service_(std::move(compilers), std::move(cache), options.limits) {}

  grpc::Status Compile(Context* context, grpc::ServerReader<v1::CompileRequest>* stream,
                       v1::Program* response) override {
    return Queued(*context, &Jit::Compile, From(stream), *response);
  }
  grpc::Status Execute(Context* context,
                       TwoWay<v1::ExecuteRequest, v1::RunResponse>* stream) override {
    return Queued(*context, &Jit::Execute, From(stream), To(stream));
  }
  grpc::Status Estimate(Context* context, const v1::EstimateRequest* request,
                        grpc::ServerWriter<v1::RunResponse>* stream) override {
    return Queued(*context, &Jit::Estimate, *request, To(stream));
  }
  grpc::Status Inspect(Context* context, const v1::InspectRequest* request,
                       grpc::ServerWriter<v1::Chunk>* stream) override {
    return Queued(*context, &Jit::Inspect, *request, To(stream));
  }
  grpc::Status RenderPage(Context* context,
                          TwoWay<v1::RenderPageRequest, v1::Chunk>* stream) override {
    return Queued(*context, &Jit::RenderPage, From(stream), To(stream));
  }
  grpc::Status Put(Context* context, grpc::ServerReader<v1::PutRequest>* stream,
                   v1::Array* response) override {
    return Queued(*context, &Jit::Put, From(stream), *response);
  }
  grpc::Status Read(Context* context, const v1::ReadRequest* request,
                    grpc::ServerWriter<v1::Chunk>* stream) override {
    return Queued(*context, &Jit::Read, *request, To(stream));
  }
  grpc::Status Release(Context* context, const v1::ReleaseRequest* request,
                       v1::ReleaseResponse* /*response*/) override {
    return Authorized(*context, [&] { return service_.Release(*request); });
  }
  grpc::Status GetCounters(Context* context, const v1::GetCountersRequest* /*request*/,
                           v1::Counters* response) override {
    return Authorized(*context, [&] {
      *response = service_.Counters();
      return absl::OkStatus();
    });
  }

 private:
  using Jit = tilewright::Service;

  grpc::Status Authorized(const Context& context, absl::FunctionRef<absl::Status()> call) const {
    absl::string_view header;
    const auto& headers = context.client_metadata();
    if (const auto found = headers.find("authorization"); found != headers.end()) {
      header = {found->second.data(), found->second.size()};
    }
    const absl::Status allowed = CheckToken(header, token_);
    return ToGrpc(allowed.ok() ? WithoutExceptions(call) : allowed);
  }

  template <typename Method, typename... Arguments>
  grpc::Status Queued(Context& context, Method method, Arguments&&... arguments) {
    const Connection connection = {.is_closed = [&] { return context.IsCancelled(); },
                                   .close = [&] { context.TryCancel(); }};
    const auto call = [&](const Watch& watch) {
      return WithoutExceptions([&] { return (service_.*method)(watch, arguments...); });
    };
    return Authorized(
        context, [&] { return service_.Admit([&] { return time_limit_.Run(connection, call); }); });
  }

  const std::string token_;
  TimeLimit time_limit_;
  Jit service_;
};

std::shared_ptr<grpc::ServerCredentials> Credentials(const ServerOptions& options) {
  if (options.tls_certificate.empty()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions tls;
  tls.pem_key_cert_pairs.push_back({options.tls_key, options.tls_certificate});
  return grpc::SslServerCredentials(tls);
}

class GrpcServer final : public Server {
 public:
  GrpcServer(std::vector<Compiler> compilers, Cache cache, const ServerOptions& options)
      : routes_(std::move(compilers), std::move(cache), options) {}

  absl::Status Listen(Address address, const ServerOptions& options) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::reflection::InitProtoReflectionServerBuilderPlugin();
    grpc::ServerBuilder builder;
    // Else a second server would share the port unnoticed, and know none of the first's handles.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.AddListeningPort(address.ToString(), Credentials(options), &address.port);
    builder.RegisterService(&routes_);
    if (!address.IsLiveSocket()) server_ = builder.BuildAndStart();
    if (server_ == nullptr) {
      return Error(absl::StatusCode::kUnavailable, absl::StrCat("--listen=", options.listen),
                   "cannot listen there",
                   absl::StrCat("give a free address of this machine",
                                options.tls_key.empty()
                                    ? ""
                                    : ", and a certificate and a key in PEM that belong together"));
    }
    server_->GetHealthCheckService()->SetServingStatus(v1::Jit::service_full_name(), true);
    address_ = std::move(address);
    return absl::OkStatus();
  }

  std::string address() const override { return address_.ToString(); }

  void Stop(double seconds) override {
    server_->GetHealthCheckService()->Shutdown();
    server_->Shutdown(std::chrono::system_clock::now() +
                      std::chrono::milliseconds(static_cast<int64_t>(seconds * 1000)));
    server_->Wait();
  }

 private:
  Routes routes_;
  Address address_;
  std::unique_ptr<grpc::Server> server_;
};

// The compiler's own limits, lowered to what one request may take.
Options WithinLimits(Options options, int64_t request_bytes) {
  Limits& limits = options.limits;
  limits.file_bytes = std::min(limits.file_bytes, request_bytes);
  limits.unpacked_bytes = std::min(limits.unpacked_bytes, request_bytes);
  if (limits.host_bytes == 0 || limits.host_bytes > request_bytes)
    limits.host_bytes = request_bytes;
  return options;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  ASSIGN_OR_RETURN(const Address address, Address::Parse(options.listen));
  RETURN_IF_ERROR(CheckProtection(address, options));
  ASSIGN_OR_RETURN(const Cache cache, Cache::Open(options.cache));
  std::vector<Compiler> compilers;
  for (const std::string& platform : Compiler::Platforms()) {
    ASSIGN_OR_RETURN(
        const Compiler compiler,
        Compiler::Create(platform, WithinLimits(options.compiler, options.limits.request_bytes)));
    compilers.push_back(compiler.WithCache(cache));
  }
  auto server = std::make_unique<GrpcServer>(std::move(compilers), cache, options);
  RETURN_IF_ERROR(server->Listen(address, options));
  return server;
}

}  // namespace tilewright
