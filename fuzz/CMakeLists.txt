# A project of its own, as only Clang has libFuzzer and every layer must be instrumented for it.
# fuzz/run.py builds and runs it.
cmake_minimum_required(VERSION 3.25)
project(compilescope_fuzz LANGUAGES C CXX)

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "Clang")
  message(FATAL_ERROR "The fuzzers need Clang: configure with -DCMAKE_CXX_COMPILER=clang++")
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(COMPILESCOPE_SANITIZE ON CACHE BOOL "" FORCE)
add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link)
add_subdirectory(.. layers EXCLUDE_FROM_ALL)

add_executable(fuzzer main.cpp)
target_link_libraries(fuzzer PRIVATE compilescope_compare compilescope_options -fsanitize=fuzzer)
