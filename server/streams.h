#ifndef TILEWRIGHT_SERVER_STREAMS_H_
#define TILEWRIGHT_SERVER_STREAMS_H_

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "xla/status.h"

// Streams of messages, with no gRPC in sight.

namespace tilewright {

template <typename Message>
using Receiver = std::function<bool(Message&)>;  // False once the stream has ended.
template <typename Message>
using Sender = std::function<absl::Status(const Message&)>;

// The `data` of a request's messages, as one run of bytes.
class Upload {
 public:
  // Reads the first message, whose other fields are the request's, into `head`.
  template <typename Message>
  Upload(const Receiver<Message>& receive, Message& head, int64_t max_bytes)
      : max_bytes_(max_bytes), next_([receive](std::string& piece) {
          Message message;
          if (!receive(message)) return false;
          piece = std::move(*message.mutable_data());
          return true;
        }) {
    receive(head);
    piece_ = std::move(*head.mutable_data());
  }

  // Exactly so many bytes. Errors name `place`.
  absl::StatusOr<std::string> Take(int64_t size, absl::string_view place);
  absl::StatusOr<std::string> TakeRest(absl::string_view place);
  absl::Status ExpectEnd(absl::string_view place);

 private:
  bool HasMore();
  std::string TakeUpTo(int64_t size);

  const int64_t max_bytes_;
  std::function<bool(std::string&)> next_;
  std::string piece_;
  size_t used_ = 0;  // Of the piece.
  int64_t taken_ = 0;
};

// Refuses what is larger than one request may be.
absl::Status CheckRequestBytes(int64_t bytes, int64_t max_bytes, absl::string_view place);

// Sends `bytes` in as many messages as it takes, in the field that `field` gives.
template <typename Message>
absl::Status SendInPieces(absl::string_view bytes, std::string* (Message::*field)(),
                          const Sender<Message>& send) {
  constexpr size_t kPieceBytes = 1 << 20;
  Message message;
  for (size_t at = 0; at < bytes.size(); at += kPieceBytes) {
    const absl::string_view piece = bytes.substr(at, kPieceBytes);
    (message.*field)()->assign(piece.data(), piece.size());
    RETURN_IF_ERROR(send(message));
  }
  return absl::OkStatus();
}

}  // namespace tilewright

#endif  // TILEWRIGHT_SERVER_STREAMS_H_
