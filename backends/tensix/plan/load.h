#ifndef TILEWRIGHT_BACKENDS_TENSIX_PLAN_LOAD_H_
#define TILEWRIGHT_BACKENDS_TENSIX_PLAN_LOAD_H_

#include <algorithm>

#include "absl/strings/string_view.h"

namespace tilewright::tensix {

// Cycles for which each resource is busy.
struct Load {
  Load& operator+=(const Load& other) {
    return *this = {compute + other.compute, reader + other.reader, writer + other.writer,
                    dram + other.dram,       noc + other.noc,       write_noc + other.write_noc};
  }
  Load operator*(double factor) const {
    return {compute * factor, reader * factor, writer * factor,
            dram * factor,    noc * factor,    write_noc * factor};
  }
  double Longest() const { return std::max({compute, reader, writer, dram, noc, write_noc}); }
  absl::string_view Limit() const {
    const double longest = Longest();
    return longest == compute  ? "compute"
           : longest == dram   ? "DRAM"
           : longest == reader ? "reader"
           : longest == writer ? "writer"
                               : "NoC";
  }

  double compute = 0;
  double reader = 0;
  double writer = 0;
  double dram = 0;
  double noc = 0;  // The one that carries reads and multicasts.
  double write_noc = 0;
};

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_PLAN_LOAD_H_
