# The comparison's native helpers. builds.py builds each one when it is first needed.
cmake_minimum_required(VERSION 3.22)
project(compare_native LANGUAGES CXX)

set(CMAKE_BUILD_TYPE Release)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra)

foreach(name convlet_loops core_probe hold_to_avx2 onednn)
  add_library(${name} MODULE ${name}.cc)
endforeach()
target_include_directories(convlet_loops PRIVATE ../../../include)
target_include_directories(onednn SYSTEM PRIVATE ${ONEDNN_PREFIX}/include)
target_link_directories(onednn PRIVATE ${ONEDNN_PREFIX}/lib)
target_link_libraries(onednn PRIVATE dnnl)
