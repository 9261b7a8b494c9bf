# For FetchContent and add_subdirectory: the targets of an installed copy, made from the sources.
cmake_minimum_required(VERSION 3.18)
get_filename_component(headers "${CMAKE_CURRENT_LIST_DIR}/.." ABSOLUTE)
file(STRINGS "${headers}/dimguard/support/config.hpp" version REGEX "^#define DIMGUARD_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(dimguard VERSION "${version}" LANGUAGES CXX)

add_library(dimguard INTERFACE)
add_library(dimguard::dimguard ALIAS dimguard)
include("${CMAKE_CURRENT_LIST_DIR}/dimguard-headers.cmake")
_dimguard_describe_headers(dimguard "${headers}" ON)

# It is built only for a target that links it.
file(GLOB_RECURSE bodies CONFIGURE_DEPENDS "${headers}/dimguard/*.ipp")
add_library(dimguard_precompiled STATIC EXCLUDE_FROM_ALL ${bodies})
add_library(dimguard::precompiled ALIAS dimguard_precompiled)
# A unit holds the files of one folder, in order. That keeps the zip reader alone.
foreach(body IN LISTS bodies)
  get_filename_component(folder "${body}" DIRECTORY)
  file(RELATIVE_PATH folder "${headers}/dimguard" "${folder}")
  string(MAKE_C_IDENTIFIER "${folder}" unit)
  set_source_files_properties("${body}" PROPERTIES LANGUAGE CXX UNITY_GROUP "${unit}")
endforeach()
set_target_properties(dimguard_precompiled PROPERTIES
  OUTPUT_NAME dimguard POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
target_compile_definitions(dimguard_precompiled PUBLIC DIMGUARD_PRECOMPILED)
target_link_libraries(dimguard_precompiled PUBLIC dimguard)
