#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "hlo/computation.h"
#include "hlo/evaluator/lane_functions.h"
#include "hlo/evaluator/operations.h"
#include "hlo/evaluator/scalar_function.h"
#include "hlo/evaluator/window.h"
#include "xla/literal_ops.h"
#include "xla/parallel.h"
#include "xla/status.h"
#include "xla/strided_copy.h"

// A reduce is a reduce-window whose window covers the reduced dimensions. Each output combines its
// elements in row-major order, and a run of outputs along one dimension does so side by side.

namespace tilewright::evaluator {
namespace {

constexpr int64_t kElementsForAThread = 1 << 17;
// Lanes that are far apart in memory each keep a cache line busy.
constexpr int64_t kScatteredLanes = 32;

// Positions `first`, `first + stride`, ... in an array.
struct Run {
  int64_t first;
  int64_t stride;
  int64_t count;
};

// The running values of up to kLanes outputs.
class Accumulator {
 public:
  virtual ~Accumulator() = default;
  virtual void Reset(int64_t count) = 0;
  // Combines elements of the inputs into the lanes from `first_lane` on.
  virtual void Add(int64_t first_lane, const Run& elements) = 0;
  virtual void Store(absl::Span<Literal> results, const Run& outputs) = 0;
};

// For a reducer that is one associative operation. Its running values stay in wide lanes, so a sum
// is rounded once however long it is.
template <typename Lane>
class WideAccumulator final : public Accumulator {
 public:
  WideAccumulator(const LaneOperation& operation, const Literal& input, const Literal& initial)
      : operation_(operation),
        function_(FindLaneFunction(operation, Lane{})),
        input_(input),
        initial_(ToLanes<Lane>(initial)[0]) {}

  void Reset(int64_t count) override { std::fill_n(totals_.data(), count, initial_); }

  void Add(int64_t first_lane, const Run& elements) override {
    const ElementType type = input_.shape().type();
    const std::byte* source = ElementAddress(input_, elements.first);
    if (elements.stride != 1 && elements.count > 1) {
      CopyElements(packed(), 1, source, elements.stride, elements.count, ByteWidth(type));
      source = packed();
    }
    LoadLanes(type, source, elements.count, lanes_.data());
    Lane* totals = totals_.data() + first_lane;
    function_(operation_, totals, lanes_.data(), totals, elements.count);
  }

  void Store(absl::Span<Literal> results, const Run& outputs) override {
    const ElementType type = results[0].shape().type();
    StoreLanes(type, totals_.data(), outputs.count, packed());
    CopyElements(MutableElementAddress(results[0], outputs.first), outputs.stride, packed(), 1,
                 outputs.count, ByteWidth(type));
  }

 private:
  std::byte* packed() { return reinterpret_cast<std::byte*>(packed_.data()); }

  LaneOperation operation_;
  LaneFunction<Lane> function_;
  const Literal& input_;
  Lane initial_;
  LaneBuffer<Lane> totals_;
  LaneBuffer<Lane> lanes_;
  LaneBuffer<Lane> packed_;
};

class GeneralAccumulator final : public Accumulator {
 public:
  GeneralAccumulator(ScalarFunction& reducer, absl::Span<const Literal> inputs,
                     absl::Span<const Literal> initials)
      : reducer_(reducer), inputs_(inputs), initials_(initials), totals_(inputs.size()) {}

  void Reset(int64_t count) override {
    for (size_t i = 0; i < totals_.size(); ++i) {
      totals_[i] = Broadcast(initials_[i], {count}, {}, 1).Unshared();
    }
  }

  void Add(int64_t first_lane, const Run& elements) override {
    for (size_t i = 0; i < totals_.size(); ++i) {
      reducer_.SetArgument(i, totals_[i], first_lane, 1, elements.count);
      reducer_.SetArgument(totals_.size() + i, inputs_[i], elements.first, elements.stride,
                           elements.count);
    }
    reducer_.Run(elements.count);
    for (size_t i = 0; i < totals_.size(); ++i) {
      reducer_.GetResult(i, totals_[i], first_lane, 1, elements.count);
    }
  }

  void Store(absl::Span<Literal> results, const Run& outputs) override {
    for (size_t i = 0; i < totals_.size(); ++i) {
      const Literal totals = Convert(totals_[i], results[i].shape().type(), 1);
      Overwrite(results[i], {outputs.stride}, outputs.first, totals, 1);
    }
  }

 private:
  ScalarFunction& reducer_;
  absl::Span<const Literal> inputs_;
  absl::Span<const Literal> initials_;
  std::vector<Literal> totals_;
};

std::optional<LaneOperation> AsAssociativeOperation(const Computation& reducer) {
  const Instruction& root = reducer.root();
  constexpr std::array kAssociative = {Opcode::kAdd,     Opcode::kMultiply, Opcode::kMaximum,
                                       Opcode::kMinimum, Opcode::kAnd,      Opcode::kOr,
                                       Opcode::kXor};
  if (std::ranges::count(kAssociative, root.opcode()) == 0 ||
      !std::ranges::is_permutation(root.operands(), reducer.parameters()) ||
      !ElementwiseKernel::For(root)) {
    return std::nullopt;
  }
  return LaneOperation{.opcode = root.opcode(), .type = root.type()};
}

// Cuts the outputs into runs, and combines the elements of one run.
class WindowReducer {
 public:
  // The window has at least one dimension, and there is at least one output.
  WindowReducer(Window window, DimSpan input_sizes)
      : others_(std::move(window)),
        input_sizes_(input_sizes),
        input_strides_(RowMajorStrides(input_sizes)),
        output_sizes_(WindowedSizes(others_, input_sizes)),
        output_strides_(RowMajorStrides(output_sizes_)),
        lane_dim_(ChooseLaneDimension()),
        lane_window_(std::exchange(others_.dims[lane_dim_], {})),
        run_counts_(output_sizes_) {
    run_length_ = input_strides_[lane_dim_] == 1 ? kLanes : kScatteredLanes;
    if (lane_window_.base_dilation > 1) run_length_ = 1;
    run_counts_[lane_dim_] = (output_sizes_[lane_dim_] - 1) / run_length_ + 1;
  }

  int64_t run_count() const { return Product(run_counts_); }

  void ReduceRun(const Invocation& call, int64_t run, Accumulator& accumulator,
                 absl::Span<Literal> results, uint8_t& additions) const {
    Dims output = IndexAt(run, run_counts_);
    const int64_t first = output[lane_dim_] *= run_length_;
    const int64_t count = std::min(run_length_, output_sizes_[lane_dim_] - first);
    const Run outputs = {OffsetOf(output, output_strides_), output_strides_[lane_dim_], count};
    accumulator.Reset(count);

    output[lane_dim_] = 0;
    const WindowBox box(others_, input_sizes_, input_strides_, output);
    if (Product(box.sizes) > 0) {
      const std::vector<Hits> places = LaneHits(first, count);
      const int64_t stride = input_strides_[lane_dim_];
      Dims index(box.sizes.size(), 0);
      do {
        const int64_t offset = box.offset + OffsetOf(index, box.strides);
        for (const Hits& hits : places) {
          if (++additions == 0) call.Poll();
          accumulator.Add(hits.first, {offset + hits.first_element * stride,
                                       hits.element_step * stride, hits.count});
        }
      } while (NextIndex(index, box.sizes));
    }
    accumulator.Store(results, outputs);
  }

 private:
  // The window is walked along this dimension last, so none after it may be walked at all.
  int64_t ChooseLaneDimension() const {
    int64_t best = std::ssize(output_sizes_) - 1;
    bool later_is_walked = false;
    for (int64_t d = best; d >= 0 && output_sizes_[best] < kScatteredLanes; --d) {
      const bool is_walked = others_.dims[d].size > 1;
      if (!(is_walked && later_is_walked) && output_sizes_[d] > output_sizes_[best]) best = d;
      later_is_walked |= is_walked;
    }
    return best;
  }

  // For each place in the window along the lanes, which of a run's outputs meet an element there.
  std::vector<Hits> LaneHits(int64_t first_output, int64_t count) const {
    const WindowDimension& window = lane_window_;
    std::vector<Hits> places;
    const auto visit = [&](int64_t place) {
      const int64_t start =
          first_output * window.stride + place * window.window_dilation - window.padding_low;
      const Hits hits =
          FindHits(start, window.stride, count, input_sizes_[lane_dim_], window.base_dilation);
      if (hits.count > 0) places.push_back(hits);
    };
    if (window.size / count <= input_sizes_[lane_dim_]) {
      for (int64_t place = 0; place < window.size; ++place) visit(place);
    } else {
      std::ranges::for_each(PlacesOverElements(first_output, count), visit);
    }
    return places;
  }

  // A vast window lies mostly over padding and holes, so it is not walked.
  std::set<int64_t> PlacesOverElements(int64_t first_output, int64_t count) const {
    const WindowDimension& window = lane_window_;
    std::set<int64_t> places;
    for (int64_t output = first_output; output < first_output + count; ++output) {
      const Hits hits =
          FindHits(output * window.stride - window.padding_low, window.window_dilation, window.size,
                   input_sizes_[lane_dim_], window.base_dilation);
      for (int64_t i = 0; i < hits.count; ++i) places.insert(hits.first + i * hits.step);
    }
    return places;
  }

  Window others_;  // With a window of one element along the lanes.
  DimSpan input_sizes_;
  Dims input_strides_;
  Dims output_sizes_;
  Dims output_strides_;
  int64_t lane_dim_;
  WindowDimension lane_window_;
  Dims run_counts_;
  int64_t run_length_ = 1;
};

// Sees the inputs as arrays of `input_sizes`, and gives results of `result_sizes`.
Result ReduceWindows(const Invocation& call, Window window, Dims input_sizes,
                     DimSpan result_sizes) {
  const absl::Span<const Literal> inputs = call.operands.subspan(0, call.operands.size() / 2);
  const absl::Span<const Literal> initials = call.operands.subspan(inputs.size());
  std::vector<Literal> results;
  for (const Shape* leaf : call.instruction.shape().Leaves()) {
    results.push_back(Literal::Uninitialized(Shape(leaf->type(), result_sizes)));
  }
  if (Product(result_sizes) == 0) return ArrayOrTuple(call.instruction.shape(), std::move(results));

  // A last dimension of one element is always fit to be that of the lanes.
  window.dims.emplace_back();
  input_sizes.push_back(1);
  const WindowReducer windows(std::move(window), input_sizes);
  const auto reduce_runs = [&](Accumulator&& accumulator, int64_t begin, int64_t end) {
    uint8_t additions = UINT8_MAX;
    for (int64_t run = begin; run < end; ++run) {
      windows.ReduceRun(call, run, accumulator, absl::MakeSpan(results), additions);
    }
  };
  if (const std::optional<LaneOperation> operation =
          AsAssociativeOperation(call.instruction.callee())) {
    const int64_t elements_in_a_run = Product(input_sizes) / windows.run_count() + 1;
    ParallelForRanges(windows.run_count(), kElementsForAThread / elements_in_a_run, call.threads,
                      [&](int64_t begin, int64_t end) {
                        WithLaneType(operation->type, [&]<typename Lane>(Lane) {
                          reduce_runs(WideAccumulator<Lane>(*operation, inputs[0], initials[0]),
                                      begin, end);
                        });
                      });
  } else {
    ScalarFunction reducer(call.instruction.callee(), call.machine);
    reduce_runs(GeneralAccumulator(reducer, inputs, initials), 0, windows.run_count());
    RETURN_IF_ERROR(reducer.status());
  }
  return ArrayOrTuple(call.instruction.shape(), std::move(results));
}

}  // namespace

Result EvaluateReduce(const Invocation& call) {
  CutToCommonSize(call.operands.subspan(0, call.operands.size() / 2));
  const Shape& shape = call.operand_shape(0);
  const Dims& reduced = call.instruction.dimensions();
  // Neighbours that are both reduced or both kept merge into one longer dimension.
  Window window;
  Dims sizes;
  bool previous_is_reduced = false;
  for (int64_t d = 0; d < shape.rank(); ++d) {
    const bool is_reduced = std::ranges::count(reduced, d) > 0;
    if (d == 0 || is_reduced != previous_is_reduced) {
      sizes.push_back(1);
      window.dims.emplace_back();
    }
    sizes.back() *= shape.dim(d);
    if (is_reduced) window.dims.back().size = sizes.back();
    previous_is_reduced = is_reduced;
  }
  return ReduceWindows(call, std::move(window), sizes,
                       Pick(shape.dims(), OtherDims(shape.rank(), reduced)));
}

Result EvaluateReduceWindow(const Invocation& call) {
  CutToCommonSize(call.operands.subspan(0, call.operands.size() / 2));
  const auto& window = call.instruction.get<Window>();
  const Dims& sizes = call.operand_shape(0).dims();
  return ReduceWindows(call, window, sizes, WindowedSizes(window, sizes));
}

Result EvaluateSelectAndScatter(const Invocation& call) {
  const auto& window = call.instruction.get<Window>();
  const Literal& operand = call.operands[0];
  const Dims& sizes = operand.shape().dims();
  // Only the windows that fit in the operand count.
  Dims positions = WindowedSizes(window, sizes);
  for (size_t d = 0; d < sizes.size(); ++d)
    positions[d] = std::min(positions[d], call.operand_shape(1).dim(d));
  const Literal source = Resize(call.operands[1], positions, call.threads);
  const Dims strides = RowMajorStrides(sizes);
  Literal result = Broadcast(call.operands[2], sizes, {}, call.threads).Unshared();
  ScalarFunction select(call.instruction.callee(0), call.machine);
  ScalarFunction scatter(call.instruction.callee(1), call.machine);

  Dims output(sizes.size(), 0);
  for (int64_t n = 0; n < source.shape().element_count();
       ++n, NextIndex(output, source.shape().dims())) {
    const WindowBox box(window, sizes, strides, output);
    if (Product(box.sizes) == 0) continue;
    int64_t chosen = box.offset;
    for (Dims index(sizes.size(), 0); NextIndex(index, box.sizes);) {
      const int64_t rival = box.offset + OffsetOf(index, box.strides);
      select.SetArgument(0, operand, chosen, 1, 1);
      select.SetArgument(1, operand, rival, 1, 1);
      if (!select.Test()) chosen = rival;
    }
    scatter.SetArgument(0, result, chosen, 1, 1);
    scatter.SetArgument(1, source, n, 1, 1);
    scatter.Run(1);
    scatter.GetResult(0, result, chosen, 1, 1);
  }
  RETURN_IF_ERROR(select.status());
  RETURN_IF_ERROR(scatter.status());
  return result;
}

}  // namespace tilewright::evaluator
