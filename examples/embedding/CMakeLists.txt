cmake_minimum_required(VERSION 3.16)
project(tilewright_examples C CXX)

find_package(Tilewright 0.1 REQUIRED)

add_executable(embed_c embed.c)
target_link_libraries(embed_c Tilewright::tilewright)

add_executable(embed embed.cc)
target_link_libraries(embed Tilewright::tilewright++)

add_executable(custom_pass custom_pass.cc)
target_link_libraries(custom_pass Tilewright::tilewright++)
