# Tilewright::tilewright is the C API, and Tilewright::tilewright++ is the C++ library.

get_filename_component(_tilewright_prefix "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(_tilewright_prefix "${_tilewright_prefix}/../../.." ABSOLUTE)

if(NOT TARGET Tilewright::tilewright)
  add_library(Tilewright::tilewright SHARED IMPORTED)
  set_target_properties(Tilewright::tilewright PROPERTIES
    IMPORTED_LOCATION "${_tilewright_prefix}/lib/libtilewright.so.0"
    INTERFACE_INCLUDE_DIRECTORIES "${_tilewright_prefix}/include")

  add_library(Tilewright::tilewright++ STATIC IMPORTED)
  set_target_properties(Tilewright::tilewright++ PROPERTIES
    IMPORTED_LOCATION "${_tilewright_prefix}/lib/libtilewright++.a"
    INTERFACE_INCLUDE_DIRECTORIES "${_tilewright_prefix}/include/tilewright"
    INTERFACE_COMPILE_FEATURES cxx_std_20
    INTERFACE_LINK_LIBRARIES "@LINK_OPTIONS@ -pthread")
endif()

unset(_tilewright_prefix)
