// A model on a card: write its arguments, run it, and read its results.

#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "array.hpp"
#include "card.hpp"
#include "model.hpp"

namespace tw {

// Tensors go by their numbers in the model. Errors are exceptions.
class Session {
 public:
  // Computes an instruction that the chip lacks, given its name and its operands' leaves.
  using Fallback = std::function<std::vector<Array>(const std::string&, const std::vector<Array>&)>;

  // `folder` is the export's.
  Session(const Model& model, const std::filesystem::path& folder, int card = 0,
          Fallback fallback = nullptr);

  void write(int tensor, const Array& array);
  void run() { model_.run(*this); }
  Array read(int tensor);

  // The steps of a run.
  Operands launch(const Kernel& kernel, const std::vector<int>& tensors);
  void on_host(const std::string& name, const std::vector<int>& inputs,
               const std::vector<int>& outputs);
  int32_t read_integer(int tensor);
  void resize(int tensor, const Dims& sizes) { sizes_[tensor] = sizes; }
  void get_size(int result, int tensor, int dimension);
  void set_size(int tensor, int dimension, int size_tensor);

 private:
  const Model& model_;
  std::unique_ptr<Card> card_;
  Fallback fallback_;
  std::vector<Dims> sizes_;
};

}  // namespace tw
