#ifndef TILEWRIGHT_BACKENDS_TENSIX_DIAGNOSIS_WORK_H_
#define TILEWRIGHT_BACKENDS_TENSIX_DIAGNOSIS_WORK_H_

#include <cstdint>
#include <string>
#include <vector>

#include "hlo/computation.h"

// What a fusion does, in the words in which a user would look for it.

namespace tilewright::tensix {

inline constexpr char kAttention[] = "attention";

// The instructions that do its work, which leaves out those that only hand values on. The main one
// is first: attention's scores, or the largest product, or else what tells the most about it.
std::vector<const Instruction*> WorkingInstructions(const Computation& body);

// As Report::Kernel::operation.
std::string DescribeOperation(const Computation& body);
// As Report::Kernel::work.
std::vector<std::string> DescribeWork(const Computation& body);

bool IsCostlyFunction(Opcode opcode);
// 0 for a tuple.
int64_t ElementsIn(const Instruction& instruction);

// Those of a product's sums.
struct Terms {
  double written = 0;
  double real = 0;  // Without the zeros that a transposed convolution inserts.
};
Terms TermsOf(const Instruction& product);

}  // namespace tilewright::tensix

#endif  // TILEWRIGHT_BACKENDS_TENSIX_DIAGNOSIS_WORK_H_
