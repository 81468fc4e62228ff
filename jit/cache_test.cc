#include "jit/cache.h"

#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "hlo/module_reader.h"
#include "hlo/proto/writer.h"
#include "jit/testing.h"
#include "xla/file.h"

namespace tilewright {
namespace {

namespace fs = std::filesystem;
using enum Program::Origin;

Compiler Cached(const CacheOptions& options = {}) {
  return Tensix().WithCache(Must(Cache::Open(options)));
}

Program::Origin OriginOf(const Compiler& compiler, absl::string_view text,
                         absl::string_view flags = "") {
  return Must(Must(compiler.WithFlags(flags)).Compile(text, "t")).origin();
}

std::string Adding(absl::string_view constant) {
  return absl::StrCat("HloModule m ENTRY e { x = f32[12] parameter(0) c = f32[12] constant({",
                      constant, ",0,0,0,0,0,0,0,0,0,0,0}) ROOT r = f32[12] add(x, c) }");
}

TEST(Cache, AHitReportsWhatTheCallersOwnCompilationWould) {
  for (const absl::string_view text : {kStep, kEveryStep}) {
    const std::string renamed = absl::StrReplaceAll(text, {{"HloModule ", "\n\nHloModule my_"},
                                                           {"wide", "broad"},
                                                           {"next", "later"},
                                                           {"f.py", "g.py"},
                                                           {"jit(f)", "jit(g)"}});
    const Compiler compiler = Cached();
    EXPECT_EQ(Outcome(Must(compiler.Compile(text, "a.hlo"))),
              Outcome(Must(Tensix().Compile(text, "a.hlo"))));
    for (const std::string& bytes :
         {renamed, renamed,
          Must(WriteHloProto(*Must(ReadModule(renamed, "")).module, ProtoEncoding::kBinary))}) {
      const Program hit = Must(compiler.Compile(bytes, "b.hlo"));
      EXPECT_EQ(hit.origin(), kMemoryCache);
      EXPECT_EQ(Outcome(hit), Outcome(Must(Tensix().Compile(bytes, "b.hlo"))));
    }
  }
}

TEST(Cache, AHitNamesTheLayersOfInlinedCalls) {
  constexpr absl::string_view kCalls = R"(HloModule calls
    inner { a = f32[4] parameter(0)  ROOT t = f32[4] tanh(a), metadata={op_name="tanh"} }
    outer { b = f32[4] parameter(0)  ROOT c = f32[4] call(b), to_apply=inner, metadata={op_name="act"} }
    ENTRY e { x = f32[4] parameter(0)  ROOT y = f32[4] call(x), to_apply=outer, metadata={op_name="net/first"} })";
  const Compiler compiler = Cached();
  OriginOf(compiler, kCalls);
  const std::string renamed = absl::StrReplaceAll(kCalls, {{"first", "second"}});
  const Program hit = Must(compiler.Compile(renamed, "t"));
  EXPECT_EQ(hit.origin(), kMemoryCache);
  EXPECT_THAT(Outcome(hit).first, testing::HasSubstr("net/second/act/tanh"));
  EXPECT_EQ(Outcome(hit), Outcome(Must(Tensix().Compile(renamed, "t"))));
}

TEST(Cache, ErrorsNameTheCallersInstructions) {
  const Compiler compiler = Cached();
  EXPECT_THAT(
      Must(compiler.WithFlags("--xla_tensix_host_fallback=false")).Compile(kEveryStep, "a.hlo"),
      Fails(absl::StatusCode::kUnimplemented, "a.hlo:26:3: %wide"));
  const std::string too_long = absl::StrReplaceAll(kEveryStep, {{"constant(3)", "constant(5)"}});
  Must(compiler.Compile(too_long, "a.hlo"));
  Report report;
  EXPECT_THAT(Must(compiler.Compile(absl::StrReplaceAll(too_long, {{"cut", "short"}}), "b.hlo"))
                  .Run({Filled(1, {4})}, {}, report),
              Fails(absl::StatusCode::kInvalidArgument, "b.hlo:27:3: %short"));
}

TEST(Cache, TheKeyCoversConstantsAliasesAndOptions) {
  const Compiler compiler = Cached();
  for (const char* constant : {"0", "-0", "1"})
    EXPECT_EQ(OriginOf(compiler, Adding(constant)), kCompiled);
  EXPECT_EQ(OriginOf(compiler, Adding("1.0")), kMemoryCache);
  EXPECT_EQ(OriginOf(compiler, Adding("1"), "--xla_tensix_grid=2x2"), kCompiled);
  EXPECT_EQ(OriginOf(compiler, Adding("1"), "--xla_max_steps=99"), kMemoryCache);
  EXPECT_EQ(OriginOf(compiler, kStep), kCompiled);
  EXPECT_EQ(OriginOf(compiler, absl::StrReplaceAll(kStep, {{"(0, {}", "(1, {}"}})), kCompiled);
}

TEST(Cache, TheKeyCoversNamesThatAPatternCanSee) {
  const auto named = [](absl::string_view name) {
    return absl::StrCat(
        "HloModule m ENTRY e { a = bf16[32,32] parameter(0) ROOT ", name,
        " = bf16[32,32] dot(a, a), lhs_contracting_dims={1}, rhs_contracting_dims={0} }");
  };
  const Compiler compiler = Must(Cached().WithFlags("--xla_tensix_math_fidelity=lofi:rough"));
  for (const auto& [name, liberties] : {std::pair("rough", 1), {"exact", 0}, {"rough", 1}}) {
    Report report;
    Must(Must(compiler.Compile(named(name), "t")).Run({}, {.timing_only = true}, report));
    EXPECT_EQ(report.liberties_size(), liberties) << name;
  }
  EXPECT_EQ(OriginOf(compiler, named("exact")), kMemoryCache);
}

TEST(Cache, TheKeyCoversWhatADeviceFileHolds) {
  const std::string path = NewFolder() + "/chip.txt";
  const Compiler compiler = Cached();
  for (const auto& [hertz, origin] :
       {std::pair("1e9", kCompiled), {"2e9", kCompiled}, {"1e9", kMemoryCache}}) {
    ASSERT_TRUE(WriteFileAtomically(
                    path, absl::StrCat("format_version: 1 base: 'wormhole' clock_hz: ", hertz))
                    .ok());
    EXPECT_EQ(OriginOf(compiler, kStep, "--xla_tensix_device=" + path), origin);
  }
}

TEST(Cache, ARequestForDumpsIsCompiled) {
  const std::string folder = NewFolder();
  const Compiler compiler = Cached();
  OriginOf(compiler, kStep);
  EXPECT_EQ(OriginOf(compiler, kStep, "--xla_dump_to=" + folder), kCompiled);
  EXPECT_FALSE(fs::is_empty(folder));
}

TEST(Cache, ADamagedEntryIsCompiledAgain) {
  const CacheOptions options = {.folder = NewFolder()};
  const auto expected = Outcome(Must(Cached(options).Compile(kEveryStep, "t")));
  const std::vector<void (*)(std::string&)> damages = {
      [](std::string& bytes) { bytes.clear(); },
      [](std::string& bytes) { bytes.resize(bytes.size() / 2); },
      [](std::string& bytes) { bytes[bytes.size() / 2] ^= 1; },
      [](std::string& bytes) { ++bytes[8]; },  // A newer version.
  };
  for (const auto damage : damages) {
    EXPECT_EQ(OriginOf(Cached(options), kEveryStep), kDiskCache);
    for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(options.folder), {})) {
      std::string bytes = Must(ReadFile(path.string()));
      damage(bytes);
      ASSERT_TRUE(WriteFileAtomically(path.string(), bytes).ok());
    }
    const Cache cache = Must(Cache::Open(options));
    const Program program = Must(Tensix().WithCache(cache).Compile(kEveryStep, "t"));
    EXPECT_EQ(program.origin(), kCompiled);
    EXPECT_EQ(Outcome(program), expected);
    EXPECT_GT(cache.counters().damaged_entries, 0);
  }
}

TEST(Cache, StaysWithinItsBoundsAndLeavesOtherFilesAlone) {
  constexpr int64_t kBound = 24 << 10;
  const CacheOptions options = {
      .memory_bytes = kBound, .folder = NewFolder(), .disk_bytes = kBound};
  const std::string others = options.folder + "/notes.twcache";
  const std::string draft = options.folder + "/.tilewright-1-0.tmp";
  for (const std::string& path : {others, draft}) {
    ASSERT_TRUE(WriteFileAtomically(path, "").ok());
    fs::last_write_time(path, fs::file_time_type::clock::now() - std::chrono::hours(1));
  }
  const Cache cache = Must(Cache::Open(options));
  const Compiler compiler = Tensix().WithCache(cache);
  OriginOf(compiler, Adding("0"));
  for (int i = 1; i < 20; ++i) {
    EXPECT_EQ(OriginOf(compiler, Adding(absl::StrCat(i))), kCompiled);
    EXPECT_EQ(OriginOf(compiler, Adding("0")), kMemoryCache);
    int64_t on_disk = 0;
    for (const fs::directory_entry& file : fs::directory_iterator(options.folder))
      on_disk += file.file_size();
    EXPECT_LE(on_disk, kBound);
    EXPECT_LE(cache.counters().memory_bytes, kBound);
  }
  EXPECT_EQ(OriginOf(compiler, Adding("1")), kCompiled);
  EXPECT_TRUE(fs::exists(others));
  EXPECT_FALSE(fs::exists(draft));
}

TEST(Cache, AFolderThatCannotBeWrittenFailsNoCall) {
  const std::string folder = NewFolder();
  const Cache cache = Must(Cache::Open({.folder = folder}));
  fs::remove(folder);
  ASSERT_TRUE(WriteFileAtomically(folder, "a file").ok());
  EXPECT_EQ(OriginOf(Tensix().WithCache(cache), kStep), kCompiled);
  EXPECT_GT(cache.counters().failed_writes, 0);
  EXPECT_THAT(Cache::Open({.folder = folder}), Fails(absl::StatusCode::kInvalidArgument, folder));
}

}  // namespace
}  // namespace tilewright
