cmake_minimum_required(VERSION 3.25)
project(compilescope VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

option(COMPILESCOPE_TESTS "Build the unit tests" OFF)
option(COMPILESCOPE_WERROR "Treat warnings as errors" OFF)
option(COMPILESCOPE_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)

include(cmake/Dependencies.cmake)
include(cmake/Layers.cmake)

# Each layer may use only those before it: see ARCHITECTURE.md.
add_layer(base PUBLIC fmt::fmt-header-only Threads::Threads PRIVATE simdjson::simdjson)
add_layer(input PUBLIC compilescope_base PRIVATE ZLIB::ZLIB zstd::zstd LibArchive::LibArchive)
add_layer(model PUBLIC compilescope_base)
add_layer(read PUBLIC compilescope_input compilescope_model)
add_layer(rules PUBLIC compilescope_read)
add_layer(compare PUBLIC compilescope_rules PRIVATE toml_headers)
add_layer(trial PUBLIC compilescope_rules)
add_layer(render PUBLIC compilescope_compare compilescope_trial PRIVATE ZLIB::ZLIB)
add_layer(cli PUBLIC compilescope_render PRIVATE CLI11::CLI11)
set_source_files_properties(src/base/version.cpp PROPERTIES
  COMPILE_DEFINITIONS COMPILESCOPE_VERSION="${PROJECT_VERSION}")

add_executable(compilescope src/main.cpp)
target_link_libraries(compilescope PRIVATE compilescope_cli compilescope_options)

if(COMPILESCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
