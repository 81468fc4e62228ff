#include <atomic>
#include <filesystem>
#include <new>

#include "gmock/gmock.h"
#include "xla/decoding.h"
#include "xla/file.h"
#include "xla/npz.h"
#include "xla/parallel.h"
#include "xla/worker_pool.h"

namespace tilewright {
namespace {

using testing::HasSubstr;

TEST(Files, GzipIsUnpackedWithinABound) {
  const std::string text(200'000, 'x');
  const std::string packed = *Gzip(text);
  EXPECT_EQ(*Gunzip(packed + packed, "f"), text + text);
  EXPECT_EQ(Gunzip(packed, "f", {.unpacked_bytes = 1000}).status().code(),
            absl::StatusCode::kResourceExhausted);
  EXPECT_THAT(Gunzip(packed.substr(0, 50), "f").status().ToString(), HasSubstr("cut short"));
}

TEST(Files, ReplacingKeepsLinksAndPermissions) {
  namespace fs = std::filesystem;
  const std::string target = testing::TempDir() + "target";
  const std::string link = testing::TempDir() + "link";
  ASSERT_TRUE(WriteFileAtomically(target, "old").ok());
  fs::permissions(target, fs::perms::owner_all);
  fs::remove(link);
  fs::create_symlink("target", link);
  ASSERT_TRUE(WriteFileAtomically(link, "new").ok());
  EXPECT_EQ(*ReadFile(target), "new");
  EXPECT_EQ(fs::status(target).permissions(), fs::perms::owner_all);
}

TEST(Npz, RoundTripsTuplesAndNarrowTypes) {
  const std::vector<Literal> values = {
      Literal::Tuple({Literal::FromDouble(ElementType::kF8e5m2, 1.5), Literal(Shape::Token())}),
      Literal::FromInteger(ElementType::kS4, -8), Literal(Shape(ElementType::kC64, {2, 0}))};
  const Shape shapes = Literal::Tuple(values).shape();
  EXPECT_TRUE(*ParseNpz(*SerializeNpz(values, "arg"), "arg", shapes.elements(), "f") == values);
  EXPECT_TRUE(ParseNpz(*SerializeNpz({}, "arg"), "arg", {}, "f").ok());
}

TEST(Npz, NoDamagedByteGivesOtherValues) {
  const std::vector<Literal> values = {Literal::FromDouble(ElementType::kF32, 1.5)};
  const std::string bytes = *SerializeNpz(values, "arg");
  for (size_t i = 0; i < bytes.size(); ++i) {
    std::string damaged = bytes;
    damaged[i] ^= 0x44;
    const auto read = ParseNpz(damaged, "arg", {values[0].shape()}, "f");
    EXPECT_TRUE(!read.ok() || *read == values) << i;
    EXPECT_FALSE(ParseNpz(bytes.substr(0, i), "arg", {values[0].shape()}, "f").ok()) << i;
  }
}

TEST(DecodeText, GivesTheSameTextForEachEncoding) {
  using std::string_literals::operator""s;
  for (const std::string& bytes :
       {"ab\xc3\xa9\n"s, "\xef\xbb\xbf\x61\x62\xc3\xa9\r\n"s, "\xff\xfe\x61\0b\0\xe9\0\r\0\n\0"s,
        "\xfe\xff\0a\0b\0\xe9\0\r"s, "a\0b\0\xe9\0\n\0"s, "\0a\0b\0\xe9\0\n"s}) {
    EXPECT_EQ(DecodeText(bytes), "ab\xc3\xa9\n");
  }
  EXPECT_EQ(DecodeText("\xef\xbb\xbf"), "");
  EXPECT_EQ(DecodeText("caf\xe9 au lait"), "caf\xe9 au lait");  // Readers skip such comments.
}

TEST(WorkerPool, GoesOnAfterAnException) {
  WorkerPool pool(3);
  EXPECT_THROW(pool.ForEach(64, [](int64_t /*i*/) { throw std::bad_alloc(); }), std::bad_alloc);
  std::atomic<int64_t> sum = 0;
  pool.ForEach(64, [&](int64_t i) { sum += i; });
  EXPECT_EQ(sum.load(), 64 * 63 / 2);
}

TEST(ParallelFor, CoversTheRangeAndPassesOnExceptions) {
  std::atomic<int64_t> covered = 0;
  ParallelForRanges(1000, 7, 3, [&](int64_t begin, int64_t end) { covered += end - begin; });
  EXPECT_EQ(covered, 1000);
  EXPECT_THROW(ParallelFor(8, 3, [](int64_t) { throw std::bad_alloc(); }), std::bad_alloc);
}

}  // namespace
}  // namespace tilewright
