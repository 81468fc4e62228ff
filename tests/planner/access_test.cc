#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "backends/tensix/access/footprint.h"
#include "backends/tensix/listings/launch_config.h"
#include "backends/tensix/listings/listings.h"
#include "backends/tensix/listings/wording.h"
#include "backends/tensix/nest/storage.h"
#include "backends/tensix/runtime/tensor_io.h"
#include "tests/planner/harness.h"

namespace tilewright::tensix {
namespace {

using modules::Entry;
using testing::HasSubstr;

constexpr absl::string_view kGather = R"(
  table = f32[70,40] parameter(0)
  ids = s32[9,1] parameter(1)
  rows = f32[9,24] gather(table, ids), offset_dims={1}, collapsed_slice_dims={0},
      start_index_map={0}, index_vector_dim=1, slice_sizes={1,24})";

// Index maps that skip much of their tensors, then random kernels.
std::vector<std::string> Subjects(int random_count) {
  std::vector<std::string> texts = {
      Entry(
          "x = f32[130,100] parameter(0)\n y = f32[3,20] slice(x), slice={[1:130:64], [33:93:3]}"),
      Entry("x = bf16[200,130] parameter(0)\n y = bf16[32,32] slice(x), slice={[64:96], [32:64]}"),
      Entry(R"(x = f32[70,70] parameter(0)
               z = f32[] constant(1)
               y = f32[72,80] pad(x, z), padding=-35_37x1_-60_1)"),
      Entry(R"(x = f32[6,35,10] parameter(0)
               t = f32[10,6,35] transpose(x), dimensions={2,0,1}
               y = f32[42,50] reshape(t))"),
      Entry(R"(x = s32[40,50] parameter(0)
               w = s32[40,70] parameter(1)
               r = s32[40,50] reverse(x), dimensions={0,1}
               y = s32[40,120] concatenate(r, w), dimensions={1})"),
      Entry(R"(x = f32[100,70] parameter(0)
               z = f32[] constant(-inf)
               y = f32[2,35] reduce-window(x, z), window={size=2x3 stride=70x2 pad=0_0x1_0}, to_apply=max)"),
      Entry(kGather),
  };
  for (int seed = 0; seed < random_count; ++seed) texts.push_back(Random(seed).Kernel(6));
  return texts;
}

std::string BoxOf(const Footprint& footprint, absl::Span<const BlockLoop> outer) {
  std::vector<std::string> domain, range, conditions = {"true"};
  for (const BlockLoop& loop : outer) domain.push_back(loop.name);
  for (const Footprint::Side& side : footprint.sides) {
    range.push_back(absl::StrCat("e", range.size()));
    conditions.push_back(absl::StrCat("(exists k : 0 <= k < ", side.size, " and ", range.back(),
                                      " = ", side.offset, " + ", side.stride, "*k)"));
  }
  return absl::StrCat("{ [", absl::StrJoin(domain, ", "), "] -> [", absl::StrJoin(range, ", "),
                      "] : ", absl::StrJoin(conditions, " and "), " }");
}

// Returns whether the box was also held against isl's own.
bool ExpectSoundBox(const Graph& graph, const Access& access, absl::Span<const BlockLoop> outer,
                    Isl& isl) {
  const VarSet loops = graph.VariablesOf(access);
  const std::string iterations = IterationsOf(graph, loops, outer);
  const std::string relation = RelationOf(graph, access, loops);
  const Footprint closed = FootprintOf(graph, access, loops, outer);
  for (const Footprint& footprint : {closed, FootprintOf(graph, access, loops, outer, isl)}) {
    const std::string box = BoxOf(footprint, outer);
    EXPECT_EQ(isl.StaysWithin(iterations, relation, box), true) << iterations << relation << box;
  }
  const auto tightest = isl.FixedBox(iterations, relation);
  if (!closed.is_linear || !access.constraints.empty() || !tightest) return false;
  for (size_t d = 0; d < closed.sides.size(); ++d)
    EXPECT_LE(closed.sides[d].size, (*tightest)[d].size) << iterations << relation;
  return true;
}

TEST(AccessTest, ClosedFormsHoldWhatIslFindsAndAreAsTight) {
  Isl isl;
  int compared = 0;
  for (int seed = 0; const std::string& text : Subjects(SeedCount(12))) {
    SCOPED_TRACE(text);
    const DeviceProgram program = Must(Compile(text, Random(seed++).Machine()));
    for (const NamedKernel& kernel : KernelsOf(program)) {
      const PlacedNest placed(kernel.step->kernel->nest(), kernel.step->kernel->resources);
      const Schedule schedule(placed, kernel.step->kernel->plan());
      for (const StageAccess& use : AccessesOf(placed.nest)) {
        if (!LookupsOf(schedule.graph(), *use.access).empty()) continue;
        const std::vector<BlockLoop> loops = LoopsAround(schedule, use).loops;
        for (size_t depth = 0; depth <= loops.size(); ++depth)
          compared +=
              ExpectSoundBox(schedule.graph(), *use.access, absl::MakeSpan(loops).first(depth), isl)
                  ? 1
                  : 0;
      }
    }
  }
  EXPECT_GT(compared, 20);
}

TEST(AccessTest, ClosedFormsHoldAnyNestOfDivisions) {
  Isl isl;
  for (int seed = 0; seed < SeedCount(100); ++seed) {
    Random random(seed);
    Graph graph;
    std::vector<BlockLoop> outer;
    for (const int v : {0, 1}) {
      const int64_t size = random.Between(2, 40);
      const int64_t step = random.Between(1, size);
      graph.AddVariable({.size = size});
      if (step < size) outer.push_back({absl::StrCat("p", v), v, CeilDivide(size, step), step});
    }
    IndexExpr index = graph.Expr(0) * random.Between(1, 4);
    for (int i = 0; i < 2; ++i) {
      index = index + graph.Expr(1 - i) * random.Between(-3, 6);
      index = index + random.Between(0, 5);
      const int64_t divisor = random.Between(1, 12);
      index = random.OneIn(3) ? index.Mod(divisor + 1) : index.FloorDiv(divisor);
    }
    graph.tensors = {Shape(ElementType::kF32, {index.max() - index.min() + 1})};
    ExpectSoundBox(graph, {0, {index - index.min()}}, outer, isl);
  }
}

TEST(AccessTest, AStridedWindowHasACompactBoxThatMovesWithItsLoop) {
  Graph graph;
  graph.tensors = {Shape(ElementType::kF32, {200})};
  graph.variables = {{.size = 48}, {.size = 3}, {.size = 5}};
  const Access access{0, {graph.Expr(0) * 4 + graph.Expr(1) * 2 - 1}};
  const Footprint footprint = FootprintOf(graph, access, 0b111, {{"p", 0, 6, 8}});
  EXPECT_EQ(footprint.sides[0].offset, "32*p - 1");
  EXPECT_EQ(footprint.sides[0].size, 17);
  EXPECT_EQ(footprint.sides[0].stride, 2);
  EXPECT_DOUBLE_EQ(footprint.reuse, 8.0 * 3 * 5 / 17);
}

TEST(AccessTest, AnIndexFromDataIsBoundedAndMarked) {
  const std::string listing = Must(ListAccesses(Must(Compile(Entry(kGather)))));
  EXPECT_THAT(listing, HasSubstr("read %table f32[70,40] as in0, data-dependent"));
  EXPECT_THAT(listing,
              HasSubstr("lookup0 is read from %ids s32[9,1], clamped to 70 values from 0"));
  EXPECT_THAT(listing, HasSubstr("box [70, 24] at [0, 0]"));
}

// Elements as they lie in a tensor's pages, padding included.
using Places = std::set<int64_t>;
using Traffic = std::map<std::pair<int, bool>, Places>;  // By tensor, and whether it is written.

std::vector<int> TensorsOf(const Step& step) {
  std::vector<int> tensors = step.inputs;
  tensors.insert(tensors.end(), step.outputs.begin(), step.outputs.end());
  return tensors;
}

Traffic Predicted(const Step& step, Isl& isl) {
  const Graph& graph = step.kernel->nest().graph;
  Traffic traffic;
  auto add = [&](const Access& access, bool is_write) {
    const Storage storage(graph.tensors[access.tensor]);
    Places& places = traffic[{TensorsOf(step)[access.tensor], is_write}];
    EXPECT_TRUE(
        isl.ForEachImage(RelationOf(graph, access, graph.VariablesOf(access)), [&](DimSpan at) {
          const Storage::Position position =
              storage.Locate(Index(at.begin(), at.end()), access.word);
          const Storage::Position page = storage.PageOf(position);
          const Distribution& distribution =
              step.kernel->resources.tensors[access.tensor].distribution;
          const auto [bank, slot] =
              distribution.Locate(page.row.constant(), page.column.constant());
          places.insert((slot * step.kernel->resources.device->dram_banks + bank) * kTileElements +
                        storage.OffsetInPage(position).constant());
        }));
  };
  for (const StageAccess& use : AccessesOf(step.kernel->nest())) {
    add(*use.access, use.value < 0);
    for (const int lookup : LookupsOf(graph, *use.access)) add(graph.lookups[lookup].access, false);
  }
  return traffic;
}

// For each kernel of a straight program with all its tensors in DRAM.
std::vector<Traffic> Observed(const DeviceProgram& program, const std::vector<Literal>& arguments) {
  const Resources& resources = program.target->resources();
  const std::vector<NamedKernel> kernels = KernelsOf(program);
  std::vector<Traffic> traffic;
  auto observe = [&](bool is_write, int32_t bank, int64_t address, int64_t bytes) {
    for (const int number : TensorsOf(*kernels[traffic.size() - 1].step)) {
      const Tensor& tensor = program.tensors[number];
      const int64_t offset = address - tensor.address;
      if (offset < 0 || offset >= tensor.placement.bytes_in_each_place()) continue;
      const int64_t width = TileBytes(tensor.placement.format) / kTileElements;
      for (int64_t i = offset / width; i < (offset + bytes) / width; ++i) {
        const int64_t page = i / kTileElements * resources.device->dram_banks + bank;
        traffic.back()[{number, is_write}].insert(page * kTileElements + i % kTileElements);
      }
      return;
    }
    ADD_FAILURE() << "address " << address << " is in none of the kernel's tensors";
  };
  Simulator chip(*resources.device, {.dram_observer = observe});
  for (size_t i = 0; i < arguments.size(); ++i)
    EXPECT_TRUE(WriteTensor(chip, program.tensors[program.arguments[i]], arguments[i], 1).ok());
  for (const LaunchConfig::Launch& launch : Must(GetLaunchConfig(program)).kernels) {
    std::vector<std::vector<int64_t>> values;
    for (const std::vector<LaunchConfig::Number>& numbers : launch.arguments) {
      values.emplace_back();
      for (const LaunchConfig::Number& number : numbers)
        values.back().push_back(std::get<int64_t>(number));
    }
    const Kernel& kernel = kernels[traffic.size()].step->kernel->emitted.kernel;
    traffic.emplace_back();
    Must(chip.Run(launch.name, kernel, values));
  }
  return traffic;
}

Places PagesOf(const Places& places) {
  Places pages;
  for (const int64_t place : places) pages.insert(place / kTileElements);
  return pages;
}

std::string AllInDram(const DeviceProgram& program) {
  std::string pins;
  for (const NamedKernel& kernel : KernelsOf(program)) {
    absl::StrAppend(&pins, "kernel { name: '", kernel.name, "'");
    for (size_t i = 0; i < kernel.step->outputs.size(); ++i)
      absl::StrAppend(&pins, " result { number: ", i, " memory: DRAM }");
    pins += " }\n";
  }
  return pins;
}

// Transfers may carry the rest of a page along, so that much is the margin.
TEST(AccessTest, TheSimulatorTouchesEachElementOfARelationAndNoOtherPage) {
  Isl isl;
  for (int seed = 0; const std::string& text : Subjects(SeedCount(12))) {
    const Options options = Random(seed++).Machine();
    SCOPED_TRACE(Flags(options) + "\n" + text);
    const DeviceProgram program =
        Must(Compile(text, options, AllInDram(Must(Compile(text, options)))));
    std::vector<Traffic> observed = Observed(program, InputsFor(text));
    for (size_t k = 0; const NamedKernel& kernel : KernelsOf(program)) {
      Traffic predicted = Predicted(*kernel.step, isl);
      Traffic& touched = observed[k++];
      for (const auto& [key, places] : touched)
        EXPECT_TRUE(std::ranges::includes(PagesOf(predicted[key]), PagesOf(places)))
            << kernel.name << " t" << key.first;
      for (const auto& [key, places] : predicted) {
        const bool is_bound = !key.second && !kernel.step->kernel->nest().graph.lookups.empty();
        EXPECT_TRUE(is_bound || std::ranges::includes(touched[key], places))
            << kernel.name << " t" << key.first;
      }
    }
  }
}

}  // namespace
}  // namespace tilewright::tensix
