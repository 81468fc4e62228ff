#ifndef TILEWRIGHT_BACKENDS_TENSIX_SIM_COMPUTE_PIPELINE_H_
#define TILEWRIGHT_BACKENDS_TENSIX_SIM_COMPUTE_PIPELINE_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "backends/tensix/device/costs.h"
#include "backends/tensix/sim/timeline.h"

namespace tilewright::tensix {

// The clocks of one core's unpack, math and pack. Statements come in program order, and each takes
// place as early as its stages, the source registers and DST allow. `scalar` is always the cycles
// of all the scalar code that the program has run so far.
class ComputePipeline {
 public:
  ComputePipeline(const Device& device, bool full_sync, double start, int64_t max_intervals)
      : buffer_call_(device.scalar.buffer_call_cycles),
        handover_(DstHandoverCycles(device)),
        reconfigure_(ReconfigureCycles(device)),
        full_sync_(full_sync) {
    for (Stage* stage : {&unpack_, &math_, &pack_}) {
      stage->issued = stage->free_at = start;
      stage->timeline.Start(start, max_intervals);
    }
  }

  void Wait(double scalar, double pushed_at) {
    unpack_.Reach(scalar, buffer_call_);
    unpack_.WaitUntil(pushed_at, Stall::kEmptyBuffer);
  }
  void Reserve(double scalar, double popped_at) {
    pack_.Reach(scalar, buffer_call_);
    pack_.WaitUntil(popped_at, Stall::kFullBuffer);
  }
  // These two return when the other side can see the change.
  double Pop(double scalar) { return unpack_.Reach(scalar, buffer_call_); }
  double Push(double scalar) { return pack_.Reach(scalar, buffer_call_); }

  void Acquire(double scalar) {
    math_.Reach(scalar);
    math_.WaitUntil(released_at_[half_], Stall::kPack);
  }
  void Commit(double scalar) {
    math_.Reach(scalar);
    pack_.Reach(scalar);
    pack_.WaitUntil(math_.Work(handover_), Stall::kMath);
  }
  void Release(double scalar) {
    pack_.Reach(scalar);
    released_at_[half_] = pack_.Work(handover_);
    if (!full_sync_) half_ ^= 1;
  }

  // A statement that passes its operands through the source registers in `steps` parts. They have
  // two banks, so unpack is at most one part ahead of math. `setting` stands for the operation and
  // its formats.
  void Operate(double scalar, int32_t setting, UnpackAndMath cycles, double steps) {
    unpack_.Reach(scalar);
    math_.Reach(scalar);
    if (setting != unpack_setting_) {
      unpack_setting_ = setting;
      unpack_.Work(reconfigure_);
      math_.Work(reconfigure_);
    }
    const double first_unpack = cycles.unpack / steps;
    math_.WaitUntil(unpack_.free_at + first_unpack, Stall::kUnpack);
    math_.Work(cycles.math);
    math_.Idle(unpack_.Work(cycles.unpack), Stall::kUnpack);
    unpack_.Idle(math_.free_at - std::max(first_unpack, cycles.math / steps), Stall::kMath);
  }

  // Has math wait until pack is done with the vector unit.
  void ReclaimVectorUnit(double scalar) {
    math_.Reach(scalar);
    if (!std::exchange(pack_has_vector_unit_, false)) return;
    math_.Work(handover_);
    math_.WaitUntil(std::ranges::max(released_at_), Stall::kPack);
  }
  void RunRoutineOnMath(double scalar, double cycles) {
    ReclaimVectorUnit(scalar);
    math_.Work(cycles);
    vector_cycles_ += cycles;
  }
  void RunRoutineOnPack(double scalar, double cycles) {
    pack_has_vector_unit_ = true;
    pack_.Reach(scalar);
    pack_.Work(cycles);
    vector_cycles_ += cycles;
    vector_cycles_on_pack_ += cycles;
  }

  void Pack(double scalar, int32_t setting, double cycles) {
    pack_.Reach(scalar);
    pack_.Work(cycles + (setting == pack_setting_ ? 0 : reconfigure_));
    pack_setting_ = setting;
  }

  // Adds the three units to the last core of the profile.
  void Finish(double scalar, KernelProfile& profile) {
    unpack_.timeline.Finish(Unit::kUnpack, unpack_.Reach(scalar), profile);
    math_.timeline.Finish(Unit::kMath, math_.Reach(scalar), profile);
    pack_.timeline.Finish(Unit::kPack, pack_.Reach(scalar), profile);
    profile.cores.back().vector_cycles = vector_cycles_;
    profile.cores.back().vector_cycles_on_pack = vector_cycles_on_pack_;
  }

 private:
  // A RISC-V core and the unit that it drives. Once the unit has begun on one statement, the core
  // runs on to the next.
  struct Stage {
    // Runs the scalar code up to a statement, and returns when the unit could begin on that.
    double Reach(double scalar, double call = 0) {
      issued += scalar - scalar_seen + call;
      scalar_seen = scalar;
      Idle(issued, Stall::kScalarCode);
      return free_at;
    }
    void WaitUntil(double time, Stall cause) {
      issued = std::max(issued, time);
      Idle(time, cause);
    }
    void Idle(double until, Stall cause) {
      if (until <= free_at) return;
      timeline.AddStall(cause, free_at, until);
      free_at = until;
    }
    double Work(double cycles) {
      issued = free_at;
      return free_at += cycles;
    }

    double issued = 0;
    double free_at = 0;
    double scalar_seen = 0;
    Timeline timeline;
  };

  double buffer_call_;
  double handover_;
  double reconfigure_;
  bool full_sync_;
  int half_ = 0;
  int32_t unpack_setting_ = -1;
  int32_t pack_setting_ = -1;
  std::array<double, 2> released_at_ = {};
  bool pack_has_vector_unit_ = false;
  double vector_cycles_ = 0;
  double vector_cycles_on_pack_ = 0;
  Stage unpack_;
  Stage math_;
  Stage pack_;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_SIM_COMPUTE_PIPELINE_H_
