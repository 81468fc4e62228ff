#include "xla/decoding.h"

#include <rapidjson/encodedstream.h>
#include <rapidjson/memorystream.h>

#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace tilewright {

namespace {

// An output stream of RapidJSON's. Its own computes with a null pointer, which sanitizers stop at.
struct Utf8Output {
  using Ch = char;
  void Put(char c) { text += c; }

  std::string text;
};

}  // namespace

// RapidJSON's stream tells the encodings apart, with a byte-order mark or without.
absl::string_view DecodeText(absl::string_view bytes, std::string& storage) {
  rapidjson::MemoryStream memory(bytes.data(), bytes.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> input(memory);
  if (input.GetType() != rapidjson::kUTF8) {
    Utf8Output utf8;
    // It reads one character ahead, and gives zeros after the last.
    while (input.Peek() != 0 || memory.Tell() < bytes.size())
      rapidjson::Transcoder<rapidjson::AutoUTF<unsigned>, rapidjson::UTF8<>>::Transcode(input,
                                                                                        utf8);
    bytes = storage = std::move(utf8.text);
  }
  absl::ConsumePrefix(&bytes, "\ufeff");
  if (!absl::StrContains(bytes, '\r')) return bytes;
  return storage = absl::StrReplaceAll(bytes, {{"\r\n", "\n"}, {"\r", "\n"}});
}

}  // namespace tilewright
