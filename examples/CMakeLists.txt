set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)

# The README's example is built from the README itself, so that it cannot go stale.
set(readme "${PROJECT_SOURCE_DIR}/README.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${readme}")
file(READ "${readme}" text)
if(NOT text MATCHES "prints `([^`]+)`[^`]*```c\n([^`]+)```")
  message(FATAL_ERROR "README.md needs the words: prints `OUTPUT`, and then its C example")
endif()
set(readme_output "${CMAKE_MATCH_1}")
file(CONFIGURE OUTPUT readme_example.c CONTENT "@CMAKE_MATCH_2@" @ONLY)
add_executable(readme_example "${CMAKE_CURRENT_BINARY_DIR}/readme_example.c")
target_link_libraries(readme_example PRIVATE convlet::convlet convlet_warnings)

if(CONVLET_BUILD_TESTS)
  add_test(NAME readme_example COMMAND readme_example)
  set_tests_properties(readme_example PROPERTIES PASS_REGULAR_EXPRESSION "^${readme_output}\n$")
endif()

# The demo counts its CPUs with Linux's sched_getaffinity.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  add_subdirectory(fashion)
endif()
