#include "tuning/advice/resize.h"

#include <string>

#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "hlo/module_reader.h"
#include "hlo/text/printer.h"

namespace tilewright {
namespace {

using ::testing::HasSubstr;

// `text` with N, and with twice and six times that, written as numbers.
std::unique_ptr<Module> Lowered(absl::string_view text, int n) {
  const std::string hlo = absl::StrReplaceAll(
      text,
      {{"$N", std::to_string(n)}, {"$2N", std::to_string(2 * n)}, {"$6N", std::to_string(6 * n)}});
  absl::StatusOr<LoadedModule> loaded = ReadModule(hlo, "m.hlo", ModuleFormat::kAuto, {});
  EXPECT_TRUE(loaded.ok()) << loaded.status();
  return std::move(loaded->module);
}

std::string Canonical(const Module& module) {
  return Print(module.entry(), {.long_form = false, .canonical = true});
}

// Resizing must give what lowering with the other size would.
void ExpectAsIfLowered(absl::string_view text, int from, Resizing resizing) {
  const absl::StatusOr<std::unique_ptr<Module>> resized = Resized(*Lowered(text, from), resizing);
  ASSERT_TRUE(resized.ok()) << resized.status();
  EXPECT_EQ(Canonical(**resized), Canonical(*Lowered(text, static_cast<int>(resizing.size))));
}

std::string Refusal(absl::string_view text, int from, Resizing resizing) {
  return std::string(Resized(*Lowered(text, from), resizing).status().message());
}

constexpr absl::string_view kHeads = R"(
  ENTRY e {
    x = f32[$N,6,8] parameter(0)
    w = f32[8,6] parameter(1)
    rows = f32[$6N,8] reshape(x)
    y = f32[$6N,6] dot(rows, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    heads = f32[$N,6,2,3] reshape(y)
    half = f32[$N,3,2,3] slice(heads), slice={[0:$N],[0:3],[0:2],[0:3]}
    turned = f32[2,$N,3,3] transpose(half), dimensions={2,0,1,3}
    ROOT flat = f32[$2N,9] reshape(turned)
  })";

TEST(ResizeTest, FollowsABatchThroughReshapes) {
  ExpectAsIfLowered(kHeads, 4, {0, 0, 12});
  ExpectAsIfLowered(kHeads, 4, {0, 0, 2});
}

TEST(ResizeTest, TellsTheBatchFromAnotherDimensionOfItsSize) {
  ExpectAsIfLowered(kHeads, 6, {0, 0, 12});
  ExpectAsIfLowered(kHeads, 8, {0, 0, 16});
}

TEST(ResizeTest, FollowsADimensionThroughLoopsAndGathers) {
  ExpectAsIfLowered(R"(
    more {
      s = (pred[], f32[5,$N]) parameter(0)
      ROOT go = pred[] get-tuple-element(s), index=0
    }
    step {
      t = (pred[], f32[5,$N]) parameter(0)
      m = f32[5,$N] get-tuple-element(t), index=1
      n = f32[5,$N] negate(m)
      no = pred[] constant(false)
      ROOT u = tuple(no, n)
    }
    ENTRY e {
      table = f32[100,$N] parameter(0)
      ids = s32[5,1] parameter(1)
      rows = f32[5,$N] gather(table, ids), offset_dims={1}, collapsed_slice_dims={0},
        start_index_map={0}, index_vector_dim=1, slice_sizes={1,$N}
      yes = pred[] constant(true)
      start = tuple(yes, rows)
      ROOT w = while(start), condition=more, body=step
    })",
                    20, {0, 1, 32});
}

TEST(ResizeTest, PadsTheChannelsOfAnImageAndOfItsFilter) {
  ExpectAsIfLowered(R"(
    ENTRY e {
      x = f32[2,8,8,$N] parameter(0)
      k = f32[3,3,$N,3] parameter(1)
      ROOT y = f32[2,6,6,3] convolution(x, k), window={size=3x3}, dim_labels=b01f_01io->b01f
    })",
                    3, {0, 3, 32});
}

TEST(ResizeTest, ABatchOfOneLeavesTheWeightsAlone) {
  const std::unique_ptr<Module> module = Lowered(R"(
    ENTRY e {
      x = f32[1,5,8] parameter(0)
      bias = f32[8] parameter(1)
      row = f32[1,8] reshape(bias)
      rows = f32[1,5,8] broadcast(row), dimensions={0,2}
      ROOT y = add(x, rows)
    })",
                                                 1);
  const absl::StatusOr<std::unique_ptr<Module>> resized = Resized(*module, {0, 0, 4});
  ASSERT_TRUE(resized.ok()) << resized.status();
  EXPECT_EQ((*resized)->entry_layout().result.ToString(), "f32[4,5,8]");
  EXPECT_EQ((*resized)->entry_layout().parameters[1].ToString(), "f32[8]");
}

TEST(ResizeTest, RefusesWhereTheSizeMattersToMoreThanShapes) {
  EXPECT_THAT(Refusal(kHeads, 4, {0, 1, 12}), HasSubstr("%half: takes a part of that dimension"));
  EXPECT_THAT(Refusal(R"(
    ENTRY e {
      x = f32[3] parameter(0)
      c = f32[3] constant({1, 2, 3})
      ROOT y = add(x, c)
    })",
                      1, {0, 0, 6}),
              HasSubstr("%c: has no values for the new elements"));
}

TEST(ResizeTest, RefusesToGuessAtACustomCall) {
  EXPECT_THAT(Refusal(R"(
    ENTRY e {
      x = f32[4] parameter(0)
      ROOT y = f32[4] custom-call(x), custom_call_target="mine"
    })",
                      1, {0, 0, 8}),
              HasSubstr("%x: meets a custom call"));
}

TEST(ResizeTest, RefusesWhatNamesNoDimension) {
  EXPECT_THAT(Refusal(kHeads, 4, {2, 0, 8}), HasSubstr("has 2 arguments"));
  EXPECT_THAT(Refusal(kHeads, 4, {1, 2, 8}), HasSubstr("no such dimension"));
  for (const char* text : {"8", "arg0:0=0", "arg0:0=99999999999999999999", "arg-1:0=4"})
    EXPECT_THAT(std::string(ParseResizings(text).status().message()), HasSubstr("remedy")) << text;
}

}  // namespace
}  // namespace tilewright
