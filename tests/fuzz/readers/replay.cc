// Takes each file of a folder through a fuzz target, without libFuzzer. A seed has to be accepted,
// or fuzzing would start from nothing.

#include <filesystem>
#include <fstream>
#include <iostream>
#include <iterator>
#include <set>
#include <string>

#include "tests/fuzz/readers/checks.h"

int main(int argc, char** argv) {
  namespace fs = std::filesystem;
  using tilewright::fuzzing::Require;
  Require(argc == 2, "name one folder");
  const std::set<fs::path> paths = {fs::directory_iterator(argv[1]), fs::directory_iterator()};
  Require(!paths.empty(), "the folder is empty");
  for (const fs::path& path : paths) {
    std::cerr << path.string() << '\n';
    std::ifstream file(path, std::ios::binary);
    const bool accepted =
        tilewright::fuzzing::Fuzz(std::string(std::istreambuf_iterator<char>(file), {}));
    Require(accepted || !path.filename().string().starts_with("seed_"), "the seed is refused");
  }
}
