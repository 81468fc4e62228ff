#include "backends/tensix/sim/timeline.h"

#include <algorithm>
#include <numeric>

namespace tilewright::tensix {

void Timeline::Record(Stall cause, double begin, double end) {
  RecordBusy(begin);
  if (!intervals_.empty() && intervals_.back().stalled && intervals_.back().cause == cause) {
    intervals_.back().end = end;
  } else if (room_-- > 0) {
    intervals_.push_back({{}, {}, true, cause, begin, end});
  } else {
    is_recording_ = false;
    is_truncated_ = true;
  }
  recorded_until_ = end;
}

void Timeline::RecordBusy(double until) {
  if (until > recorded_until_) intervals_.push_back({{}, {}, false, {}, recorded_until_, until});
}

void Timeline::Finish(Unit unit, double time, KernelProfile& profile) {
  CoreProfile& core = profile.cores.back();
  core.finish = std::max(core.finish, time);
  const double stalled = std::accumulate(stalled_.begin(), stalled_.end(), 0.0);
  core.units[static_cast<int>(unit)] = {std::max(time - start_ - stalled, 0.0), stalled_};
  if (is_recording_) RecordBusy(time);
  profile.intervals_truncated |= is_truncated_;
  for (Interval& interval : intervals_) {
    interval.core = core.core;
    interval.unit = unit;
    profile.intervals.push_back(interval);
  }
}

}  // namespace tilewright::tensix
