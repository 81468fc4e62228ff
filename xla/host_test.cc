#include <atomic>
#include <filesystem>
#include <new>

#include "gmock/gmock.h"
#include "xla/file.h"
#include "xla/npz.h"
#include "xla/parallel.h"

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

TEST(ParallelFor, CoversTheRangeAndPassesOnExceptions) {
  std::atomic<int64_t> covered = 0;
  ParallelForRanges(1000, 7, 3, [&](int64_t begin, int64_t end) { covered += end - begin; });
  EXPECT_EQ(covered, 1000);
  EXPECT_THROW(ParallelFor(8, 3, [](int64_t) { throw std::bad_alloc(); }), std::bad_alloc);
}

}  // namespace
}  // namespace tilewright
