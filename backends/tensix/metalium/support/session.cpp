#include "session.hpp"

#include <cstring>
#include <stdexcept>
#include <utility>

namespace tw {

Session::Session(const Model& model, const std::filesystem::path& folder, int card,
                 Fallback fallback)
    : model_(model), card_(open_card(card, model.needs, folder)), fallback_(std::move(fallback)) {
  for (const Tensor& tensor : model.tensors) sizes_.push_back(tensor.bounds);
  for (const auto& [tensor, file] : model.constants)
    write(tensor, {sizes_[tensor], read_file(folder / file)});
}

void Session::write(int tensor, const Array& array) {
  const Bytes pages = to_pages(model_.tensors.at(tensor), array);
  sizes_[tensor] = array.sizes;
  if (!pages.empty()) card_->write(model_.tensors[tensor], pages);
}

Array Session::read(int tensor) {
  const Tensor& stored = model_.tensors.at(tensor);
  Bytes pages(stored.distribution.pages_on_host() * tile_bytes(stored.format));
  if (!pages.empty()) card_->read(stored, pages);
  return from_pages(stored, pages, sizes_[tensor]);
}

Operands Session::launch(const Kernel& kernel, const std::vector<int>& tensors) {
  Operands operands;
  for (const int number : tensors) {
    const Tensor& tensor = model_.tensors[number];
    operands.addresses.push_back(tensor.address + (tensor.in_l1 ? 0 : card_->dram_base()));
    operands.sizes.push_back(sizes_[number]);
  }
  card_->launch(kernel, kernel.arguments(operands));
  return operands;
}

void Session::on_host(const std::string& name, const std::vector<int>& inputs,
                      const std::vector<int>& outputs) {
  if (!fallback_) {
    throw std::runtime_error(name +
                             " has no kernel, since the chip lacks its type or operation\n"
                             "  remedy: give the Session a Fallback that computes it");
  }
  std::vector<Array> operands;
  for (const int tensor : inputs) operands.push_back(read(tensor));
  const std::vector<Array> results = fallback_(name, operands);
  for (size_t i = 0; i < outputs.size(); ++i) write(outputs[i], results.at(i));
}

int32_t Session::read_integer(int tensor) {
  const Bytes bytes = read(tensor).bytes;
  int32_t value = 0;
  std::memcpy(&value, bytes.data(), min(bytes.size(), sizeof value));
  return value;
}

void Session::get_size(int result, int tensor, int dimension) {
  const auto size = static_cast<int32_t>(sizes_[tensor][dimension]);
  const auto bytes = std::as_bytes(std::span(&size, 1));
  write(result, {{}, {bytes.begin(), bytes.end()}});
}

void Session::set_size(int tensor, int dimension, int size_tensor) {
  const int32_t size = read_integer(size_tensor);
  const int64_t bound = model_.tensors[tensor].bounds[dimension];
  if (size < 0 || size > bound) {
    throw std::runtime_error(std::string(model_.tensors[tensor].name) + ": the size " +
                             std::to_string(size) + " is not between 0 and its bound of " +
                             std::to_string(bound));
  }
  sizes_[tensor][dimension] = size;
}

}  // namespace tw
