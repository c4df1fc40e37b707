# For `cmake -C`. The library's sources compile much faster in batches.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 20 CACHE STRING "")
