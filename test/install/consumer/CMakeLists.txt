cmake_minimum_required(VERSION 3.16)
project(consumer CXX)

find_package(dimguard 0.1 REQUIRED)

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE dimguard::dimguard)

add_executable(quick_consumer main.cpp)
target_link_libraries(quick_consumer PRIVATE dimguard::precompiled)
