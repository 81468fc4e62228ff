# Builds the host program of a Tilewright export against TT-Metalium 0.59.
# The export is made to compile with that release, and has not run on a card.
cmake_minimum_required(VERSION 3.20)
project(model CXX)

find_package(TT-Metalium REQUIRED)

add_library(model model.cpp tilewright/card.cpp tilewright/npy.cpp tilewright/pages.cpp
                  tilewright/session.cpp)
target_compile_features(model PUBLIC cxx_std_20)
target_link_libraries(model PRIVATE TT::Metalium)
# A conda package needs the C++ library that lies beside it.
target_link_directories(model PUBLIC $<TARGET_FILE_DIR:TT::Metalium>)

add_executable(run-model tilewright/main.cpp)
target_link_libraries(run-model PRIVATE model)
