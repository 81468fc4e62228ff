#include <string>

#include "backends/tensix/calibration/calibration.h"
#include "flags/command_line.h"
#include "gflags/gflags.h"
#include "tools/arguments.h"
#include "xla/file.h"
#include "xla/status.h"

DEFINE_bool(chips, false, "Also prints the errors for each chip.");
DEFINE_bool(rows, false, "Also prints each row's measured and simulated figure.");
DEFINE_bool(context, false, "Takes the context rows in place of the gate rows.");
DEFINE_string(device, "",
              "A description to use for every row, in place of the chip that it names.");

namespace tilewright {
namespace {

constexpr Tool kTool = {"tensix-calibrate", "FILE.csv...",
                        "Runs measurements from silicon on the simulator, and prints its errors."};

absl::StatusOr<ExitStatus> Main(const CommandLine& command_line) {
  if (command_line.arguments.empty()) {
    return Refuse(kTool.name, "no file is given",
                  "name some, such as backends/tensix/calibration/measured/matmul.csv");
  }
  tensix::CalibrationOptions options;
  options.context = FLAGS_context;
  options.host_threads = 0;
  if (!FLAGS_device.empty()) {
    ASSIGN_OR_RETURN(options.device, tensix::LoadDevice(FLAGS_device));
  }
  for (const std::string& path : command_line.arguments) {
    ASSIGN_OR_RETURN(const tensix::Calibration calibration, tensix::Calibrate(path, options));
    RETURN_IF_ERROR(WriteFileAtomically("-", ToString(calibration, FLAGS_chips, FLAGS_rows)));
  }
  return ExitStatus::kDone;
}

}  // namespace
}  // namespace tilewright

int main(int argc, char** argv) {
  return tilewright::RunTool(tilewright::kTool, argc, argv, tilewright::Main);
}
