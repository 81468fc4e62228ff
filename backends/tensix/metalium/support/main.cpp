// Runs the model on card 0: reads arg0.npy, ... from a folder, and writes out0.npy, ... there.

#include <exception>
#include <iostream>
#include <string>

#include "session.hpp"

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: " << argv[0] << " EXPORT_FOLDER DATA_FOLDER\n";
    return 2;
  }
  const auto file = [&](const char* stem, int leaf) {
    return std::filesystem::path(argv[2]) / (stem + std::to_string(leaf) + ".npy");
  };
  try {
    const tw::Model& model = tw::model();
    tw::Session session(model, argv[1]);
    for (int leaf = 0; const int tensor : model.arguments)
      session.write(tensor, tw::read_npy(file("arg", leaf++), model.tensors[tensor]));
    session.run();
    for (int leaf = 0; const int tensor : model.results)
      tw::write_npy(file("out", leaf++), model.tensors[tensor], session.read(tensor));
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
