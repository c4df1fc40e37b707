find_package(ZLIB REQUIRED)

set(data_folder "${CMAKE_CURRENT_SOURCE_DIR}/data")
add_executable(fashion
  convert.c dataset.c evaluate.c fail.c main.c model.c network.c options.c reader.c)
target_compile_definitions(fashion PRIVATE _GNU_SOURCE FASHION_DATA_FOLDER="${data_folder}")
target_link_libraries(fashion PRIVATE
  convlet::convlet convlet_warnings pthreadpool::pthreadpool ZLIB::ZLIB)

if(CONVLET_BUILD_TESTS)
  foreach(test accuracy bad-input)
    add_test(NAME fashion_${test} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/test/${test}"
      "${data_folder}" ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:fashion>)
  endforeach()
endif()
