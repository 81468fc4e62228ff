// Prints the tables of formats that Metalium's own library makes for a kernel, and fails where it
// would refuse them. Arguments: the bits of DST, then each buffer's format, as its number, with a
// `d` behind it if the buffer unpacks to DST.

#include <exception>
#include <iostream>
#include <string>
#include <tt-metalium/base_types.hpp>
#include <tt-metalium/data_format.hpp>
#include <vector>

int main(int argc, char** argv) try {
  using tt::DataFormat;
  const bool is_wide = std::string(argv[1]) == "32";
  std::vector formats(NUM_CIRCULAR_BUFFERS, DataFormat::Invalid);
  std::vector modes(NUM_CIRCULAR_BUFFERS, UnpackToDestMode::Default);
  for (int i = 2; i < argc; ++i) {
    formats.at(i - 2) = static_cast<DataFormat>(std::stoi(argv[i]));
    if (std::string(argv[i]).ends_with('d')) modes[i - 2] = UnpackToDestMode::UnpackToDestFp32;
  }
  const auto print = [](const char* name, const std::vector<DataFormat>& table) {
    std::cout << name << "_format";
    for (const DataFormat format : table) std::cout << ' ' << static_cast<int>(format);
    std::cout << '\n';
  };
  tt::check_valid_formats_in_out_data_formats(formats.data());
  const DataFormat for_f32 = is_wide ? DataFormat::Tf32 : DataFormat::Float16_b;
  print("unpack_src", tt::get_unpack_src_formats(formats.data()));
  print("unpack_dst", tt::get_unpack_dst_formats(formats.data(), for_f32, is_wide, modes));
  print("pack_src", tt::get_pack_src_formats(formats.data(), for_f32, is_wide,
                                             /*bfp8_pack_precise=*/true));
  print("pack_dst", tt::get_pack_dst_formats(formats.data()));
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
