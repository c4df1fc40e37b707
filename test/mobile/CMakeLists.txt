# The camera loop is built from its page, so that it cannot go stale.
set(page ${PROJECT_SOURCE_DIR}/docs/mobile.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX MATCH "```c\n([^~]+}\n)```" block "${text}")
file(CONFIGURE OUTPUT camera_loop.h CONTENT "@CMAKE_MATCH_1@" @ONLY)

add_executable(camera_loop camera_loop.c)
target_include_directories(camera_loop PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(camera_loop PRIVATE convlet::convlet convlet_warnings pthreadpool::pthreadpool)
add_test(NAME camera_loop COMMAND camera_loop)
