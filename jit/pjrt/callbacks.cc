#include "jit/pjrt/callbacks.h"

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "xla/status.h"

namespace tilewright::pjrt {
namespace {

// The bytes of one `recv`, which may arrive on any thread.
struct Arrival {
  const size_t wanted;
  std::mutex mutex = {};
  std::condition_variable changed = {};
  std::string bytes = {};
  bool is_closed = false;
};

absl::Status NoCallback(int64_t channel) {
  return Error(absl::StatusCode::kInvalidArgument, absl::StrCat("channel ", channel),
               "the run was given no callback for it",
               "compile the function again in this process");
}

}  // namespace
}  // namespace tilewright::pjrt

struct PJRT_CopyToDeviceStream {
  std::shared_ptr<tilewright::pjrt::Arrival> arrival;
};

namespace tilewright::pjrt {
namespace {

void AddChunk(PJRT_CopyToDeviceStream_AddChunk_Args& call) {
  Arrival& arrival = *call.stream->arrival;
  const PJRT_Chunk& chunk = *call.chunk;
  {
    const std::lock_guard lock(arrival.mutex);
    arrival.bytes.append(static_cast<const char*>(chunk.data), chunk.size);
  }
  arrival.changed.notify_all();
  if (chunk.deleter != nullptr) chunk.deleter(chunk.data, chunk.deleter_arg);
  call.transfer_complete = new PJRT_Event;
}

void Close(PJRT_CopyToDeviceStream_Destroy_Args& call) {
  const std::unique_ptr<PJRT_CopyToDeviceStream> stream(call.stream);
  const std::lock_guard lock(stream->arrival->mutex);
  stream->arrival->is_closed = true;
  stream->arrival->changed.notify_all();
}

}  // namespace

Callbacks::Callbacks(const PJRT_ExecuteOptions& options) {
  if (options.num_send_ops > 0) senders_ = {options.send_callbacks[0], options.num_send_ops};
  if (options.num_recv_ops > 0) receivers_ = {options.recv_callbacks[0], options.num_recv_ops};
}

absl::Status Callbacks::Send(int64_t channel, const Literal& value) {
  const auto* sender = std::ranges::find(senders_, channel, &PJRT_SendCallbackInfo::channel_id);
  if (sender == senders_.end()) return NoCallback(channel);
  const size_t size = value.bytes().size();
  PJRT_Chunk chunk = {new std::byte[size], size,
                      [](void* data, void* /*unused*/) { delete[] static_cast<std::byte*>(data); },
                      nullptr};
  CopyToHost(value, chunk.data);
  PJRT_CallbackError make_error = [](PJRT_Error_Code code, const char* message, size_t length) {
    return new PJRT_Error{{static_cast<absl::StatusCode>(code), {message, length}}};
  };
  const std::unique_ptr<PJRT_Error> error(
      sender->send_callback(&chunk, &make_error, size, /*done=*/true, sender->user_arg));
  return error == nullptr ? absl::OkStatus() : error->status;
}

absl::StatusOr<Literal> Callbacks::Receive(int64_t channel, const Shape& shape) {
  const auto* receiver = std::ranges::find(receivers_, channel, &PJRT_RecvCallbackInfo::channel_id);
  if (receiver == receivers_.end() || !shape.is_array()) return NoCallback(channel);
  const std::shared_ptr<Arrival> arrival(new Arrival{static_cast<size_t>(shape.byte_size())});
  receiver->recv_callback(new PJRT_CopyToDeviceStream{arrival}, receiver->user_arg);
  std::unique_lock lock(arrival->mutex);
  arrival->changed.wait(
      lock, [&] { return arrival->is_closed || arrival->bytes.size() >= arrival->wanted; });
  return ArrayFromBytes(Name(shape.type()), shape.dims(), arrival->bytes);
}

void FillStreamSlots(PJRT_Api& api) {
  TILEWRIGHT_SLOT(CopyToDeviceStream_AddChunk, AddChunk);
  TILEWRIGHT_SLOT(CopyToDeviceStream_Destroy, Close);
  TILEWRIGHT_SLOT(CopyToDeviceStream_GranuleSize,
                  [](auto& call) { call.granule_size_in_bytes = 1; });
  TILEWRIGHT_SLOT(CopyToDeviceStream_TotalBytes,
                  [](auto& call) { call.total_bytes = call.stream->arrival->wanted; });
  TILEWRIGHT_SLOT(CopyToDeviceStream_CurrentBytes, [](auto& call) {
    const std::lock_guard lock(call.stream->arrival->mutex);
    call.current_bytes = call.stream->arrival->bytes.size();
  });
}

}  // namespace tilewright::pjrt
