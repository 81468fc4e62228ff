#include "hlo/mlir/bytecode/tables.h"

#include "absl/strings/str_cat.h"

namespace tilewright::mlir {

Tables::Tables(BytecodeFile& file) {
  Cursor in(file, file.bytes);
  sections_.assign(kSectionCount, in.Part(0));
  ReadHeader(in);
  while (!in.AtEnd()) {
    int id = 0;
    const Cursor section = in.Section(id);
    if (in.CheckIndex(id, kSectionCount, "section")) sections_[id] = section;
  }
  ReadStrings(sections_[kStrings]);
  ReadDialects(sections_[kDialects]);
  ReadEntries(sections_[kOffsets], sections_[kEntries]);
  Cursor& blobs = sections_[kProperties];
  if (!blobs.AtEnd()) blobs.Each([&] { properties_.push_back(blobs.Part(blobs.Number())); });
}

void Tables::ReadHeader(Cursor& in) {
  constexpr uint64_t kVersion = 6;  // Since StableHLO 0.15.
  in.Bytes(kBytecodeMagic.size());
  if (const uint64_t version = in.Number(); version != kVersion) {
    in.Fail(absl::StatusCode::kUnimplemented,
            absl::StrCat("this is version ", version, " of MLIR's bytecode, not ", kVersion),
            kWritePortableBytecode);
  }
  size_t length = 0;
  for (Cursor ahead = in; ahead.Byte() != 0;) ++length;
  producer_ = in.Bytes(length);
  in.Byte();
}

void Tables::ReadStrings(Cursor in) {
  std::vector<uint64_t> lengths;
  in.Each([&] { lengths.push_back(in.Number()); });
  for (; !lengths.empty(); lengths.pop_back()) {
    const absl::string_view with_null = in.Bytes(lengths.back());
    strings_.push_back(with_null.substr(0, with_null.size() - 1));
  }
}

void Tables::ReadDialects(Cursor in) {
  bool flag = false;
  in.Each([&] {
    dialects_.push_back(FlaggedString(in, flag));
    if (int id = 0; flag) in.Section(id);  // Its version.
  });
  in.Number();  // How many names follow.
  while (!in.AtEnd()) {
    const absl::string_view dialect = Dialect(in);
    in.Each([&] { op_names_.push_back({dialect, FlaggedString(in, flag)}); });
  }
}

void Tables::ReadEntries(Cursor offsets, Cursor entries) {
  const size_t attribute_count = offsets.Count();
  offsets.Count();
  while (!offsets.AtEnd()) {
    const absl::string_view dialect = Dialect(offsets);
    offsets.Each([&] {
      // What is not in its dialect's own encoding is text, which no portable artifact needs.
      const auto [size, is_encoded] = offsets.FlaggedNumber();
      (attributes_.size() < attribute_count ? attributes_ : types_)
          .push_back({is_encoded ? dialect : "", entries.Part(size)});
    });
  }
}

absl::string_view Tables::FlaggedString(Cursor& in, bool& flag) const {
  const Cursor::Flagged index = in.FlaggedNumber();
  flag = index.flag;
  return in.CheckIndex(index.value, strings_.size(), "string") ? strings_[index.value] : "";
}

absl::string_view Tables::Dialect(Cursor& in) const {
  const uint64_t index = in.Number();
  return in.CheckIndex(index, dialects_.size(), "dialect") ? dialects_[index] : "";
}

absl::string_view Tables::String(Cursor& in) const {
  const uint64_t index = in.Number();
  return in.CheckIndex(index, strings_.size(), "string") ? strings_[index] : "";
}

Tables::OpName Tables::NameOfOp(Cursor& in) const {
  const uint64_t index = in.Number();
  return in.CheckIndex(index, op_names_.size(), "op name") ? op_names_[index] : OpName();
}

Cursor Tables::Properties(Cursor& in) const {
  const uint64_t index = in.Number();
  return in.CheckIndex(index, properties_.size(), "set of properties") ? properties_[index]
                                                                       : in.Part(0);
}

}  // namespace tilewright::mlir
