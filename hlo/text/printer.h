#ifndef TILEWRIGHT_HLO_TEXT_PRINTER_H_
#define TILEWRIGHT_HLO_TEXT_PRINTER_H_

#include <string>

#include "hlo/module.h"

namespace tilewright {

struct PrintOptions {
  bool long_form = true;  // `%` and signatures.
  bool metadata = true;
  bool large_constants = true;
  // Numbers names by position and leaves out annotations: equal graphs print alike.
  bool canonical = false;
};

std::string Print(const Module& module, const PrintOptions& options = {});
// With the computations that it calls, if `options.canonical`.
std::string Print(const Computation& computation, const PrintOptions& options = {});
std::string Print(const Instruction& instruction, const PrintOptions& options = {});

}  // namespace tilewright

#endif  // TILEWRIGHT_HLO_TEXT_PRINTER_H_
