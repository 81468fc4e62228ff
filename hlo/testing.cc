#include "hlo/testing.h"

#include <stdexcept>
#include <utility>

#include "absl/strings/str_cat.h"
#include "hlo/module_reader.h"
#include "xla/file.h"

namespace tilewright {

std::unique_ptr<Module> ModuleFrom(absl::string_view bytes) {
  absl::StatusOr<LoadedModule> loaded = ReadModule(bytes, "m.hlo");
  if (!loaded.ok()) throw std::runtime_error(loaded.status().ToString());
  return std::move(loaded->module);
}

std::string WithEntry(absl::string_view body) {
  return absl::StrCat(
      "HloModule m sum { a = f32[] parameter(0) b = f32[] parameter(1) c = add(a, b) } ENTRY e {\n",
      body, "\n}\n");
}

std::string Refusal(absl::string_view bytes) {
  const absl::Status status = ReadModule(bytes, "m.hlo").status();
  return status.ok() ? "accepted" : std::string(status.message());
}

std::string WholeLanguage() { return ReadFile("hlo/testdata/language.hlo").value(); }

}  // namespace tilewright
