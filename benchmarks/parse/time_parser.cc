// Prints the fastest of several parses of a file, in seconds. As in the call that is timed for XLA,
// the module is freed within the time, and is verified only if it is StableHLO.

#include <algorithm>
#include <chrono>
#include <iostream>
#include <string>

#include "hlo/mlir/reader.h"
#include "hlo/module_reader.h"
#include "hlo/text/parser.h"
#include "xla/file.h"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: time_parser FILE RUNS\n";
    return 2;
  }
  const absl::StatusOr<std::string> text = tilewright::ReadFile(argv[1]);
  absl::Status status = text.status();
  auto fastest = std::chrono::duration<double>::max();
  for (int runs = std::stoi(argv[2]); runs > 0 && status.ok(); --runs) {
    const auto start = std::chrono::steady_clock::now();
    const bool is_mlir = tilewright::FindBytecode(*text) || tilewright::IsMlirText(*text);
    status = is_mlir ? tilewright::ReadModule(*text, argv[1]).status()
                     : tilewright::ParseModule(*text, argv[1]).status();
    fastest = std::min<decltype(fastest)>(fastest, std::chrono::steady_clock::now() - start);
  }
  if (!status.ok()) {
    std::cerr << status.message() << "\n";
    return 2;
  }
  std::cout << fastest.count() << "\n";
  return 0;
}
