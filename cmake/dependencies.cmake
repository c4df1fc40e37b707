# cpuinfo, pthreadpool and fp16: a parent project's targets, or the system's, or else pinned sources.
include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

# Defines the target `name` from a GitHub archive, as a static library or as headers alone.
function(convlet_fetch name archive sha256)
  message(STATUS "${name} is not installed, so Convlet fetches it")
  set(BUILD_SHARED_LIBS OFF)
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  foreach(part TOOLS UNIT_TESTS MOCK_TESTS BENCHMARKS)
    set(CPUINFO_BUILD_${part} OFF)
  endforeach()
  set(PTHREADPOOL_BUILD_TESTS OFF)
  set(PTHREADPOOL_BUILD_BENCHMARKS OFF)
  set(FXDIV_SOURCE_DIR unused)  # or else pthreadpool downloads FXdiv's latest commit
  set(CPUINFO_LOG_LEVEL none CACHE STRING "Convlet never prints")
  set(CPUINFO_LOG_TO_STDIO ON)  # or else it needs Android's liblog
  if("HEADER_ONLY" IN_LIST ARGN)
    set(skip_cmake SOURCE_SUBDIR include)  # their own CMake files download more
  endif()
  FetchContent_Declare(${name} URL https://github.com/${archive} URL_HASH SHA256=${sha256} ${skip_cmake})
  FetchContent_MakeAvailable(${name})
  if(skip_cmake)
    add_library(${name} INTERFACE)
    target_include_directories(${name} SYSTEM INTERFACE ${${name}_SOURCE_DIR}/include)
  endif()
endfunction()

function(convlet_find_dependency name archive sha256)
  if(NOT TARGET ${name}::${name} AND NOT TARGET ${name})
    find_path(CONVLET_${name}_INCLUDE_DIR ${name}.h)
    if(NOT CONVLET_${name}_INCLUDE_DIR)
      if(name STREQUAL "pthreadpool" AND NOT TARGET fxdiv)
        convlet_fetch(fxdiv Maratyszcza/FXdiv/archive/b408327ac2a15ec3e43352421954f5b1967701d1.zip
                      ab7dfb08829bee33dca38405d647868fb214ac685e379ec7ef2bebcd234cd44d HEADER_ONLY)
      endif()
      convlet_fetch(${ARGV})
    endif()
  endif()
  if(TARGET ${name}::${name})
    return()
  endif()
  add_library(${name}::${name} INTERFACE IMPORTED)
  if(TARGET ${name})
    target_link_libraries(${name}::${name} INTERFACE ${name})
    return()
  endif()
  target_include_directories(${name}::${name} INTERFACE ${CONVLET_${name}_INCLUDE_DIR})
  if(NOT "HEADER_ONLY" IN_LIST ARGN)
    find_library(CONVLET_${name}_LIBRARY ${name} REQUIRED)
    target_link_libraries(${name}::${name} INTERFACE ${CONVLET_${name}_LIBRARY})
  endif()
endfunction()

convlet_find_dependency(cpuinfo pytorch/cpuinfo/archive/8a1772a0c5c447df2d18edf33ec4603a8c9c04a6.tar.gz
  37bb2fd2d1e87102baea8d131a0c550c4ceff5a12fba61faeb1bff63868155f1)
convlet_find_dependency(pthreadpool
  Maratyszcza/pthreadpool/archive/4fe0e1e183925bf8cfa6aae24237e724a96479b8.zip
  a4cf06de57bfdf8d7b537c61f1c3071bce74e57524fe053e0bbd2332feca7f95)
convlet_find_dependency(fp16 Maratyszcza/FP16/archive/0a92994d729ff76a58f692d3028ca1b64b145d91.zip
  e66e65515fa09927b348d3d584c68be4215cfe664100d01c9dbc7655a5716d70 HEADER_ONLY)
if(CONVLET_OPENCL)
  find_package(OpenCL 1.2 REQUIRED)
endif()
