# What a target that stands for the headers in `folder` passes on, whether they were installed or fetched.
function(_dimguard_describe_headers target folder use_libzip)
  target_include_directories(${target} SYSTEM INTERFACE "${folder}")
  target_compile_features(${target} INTERFACE cxx_std_20)
  target_link_libraries(${target} INTERFACE ${CMAKE_DL_LIBS})

  # Only the headers that evaluate need Eigen.
  if(NOT TARGET Eigen3::Eigen)
    find_package(Eigen3 QUIET NO_MODULE)
  endif()
  if(TARGET Eigen3::Eigen)
    target_link_libraries(${target} INTERFACE Eigen3::Eigen)
  endif()

  if(use_libzip AND dimguard_zip_library)
    target_link_libraries(${target} INTERFACE "${dimguard_zip_library}")
    target_compile_definitions(${target} INTERFACE DIMGUARD_WITH_LIBZIP)
  endif()
endfunction()

find_library(dimguard_zip_library zip)
mark_as_advanced(dimguard_zip_library)
