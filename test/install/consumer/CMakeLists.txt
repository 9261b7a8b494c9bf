cmake_minimum_required(VERSION 3.18)
project(consumer CXX)

if(DIMGUARD_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(dimguard GIT_REPOSITORY "${DIMGUARD_REPOSITORY}" GIT_TAG main SOURCE_SUBDIR include/package)
  FetchContent_MakeAvailable(dimguard)
else()
  find_package(dimguard 0.1 REQUIRED COMPONENTS precompiled)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE dimguard::dimguard)

add_executable(quick_consumer main.cpp)
target_link_libraries(quick_consumer PRIVATE dimguard::precompiled)
