cmake_minimum_required(VERSION 3.25)

file(STRINGS pyproject.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version}")
project(compilescope VERSION ${version} LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

option(COMPILESCOPE_TESTS "Build the unit tests" OFF)
option(COMPILESCOPE_WERROR "Treat warnings as errors" OFF)
option(COMPILESCOPE_SANITIZE "Build with the address and undefined-behaviour sanitizers" OFF)
option(COMPILESCOPE_STATIC "Link libraries statically where the system allows it" ON)
option(COMPILESCOPE_PCH "Precompile the common headers" OFF)
option(COMPILESCOPE_UNITY "Compile the files of each folder as one unit" OFF)

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)
include(cmake/Layers.cmake)
include(cmake/Registry.cmake)

# Each layer may use only those before it: see ARCHITECTURE.md.
add_layer(base PUBLIC deps::fmt Threads::Threads PRIVATE deps::simdjson)
add_layer(input PUBLIC compilescope_base PRIVATE deps::zlib deps::zstd deps::libarchive Iconv::Iconv)
add_layer(model PUBLIC compilescope_base)
add_layer(syntax PUBLIC compilescope_input compilescope_model deps::python_parser)
add_layer(read PUBLIC compilescope_input compilescope_model)
add_layer(remedies PUBLIC compilescope_read compilescope_syntax)
embed_files(compilescope_remedies python_templates src/remedies/python)
register_files(compilescope_remedies src/remedies/catalog remedies/remedy.h Remedy)
register_files(compilescope_remedies src/remedies/rewrites remedies/remedy.h Remedy)
register_files(compilescope_remedies src/remedies/tunings remedies/remedy.h Remedy)
add_layer(rules PUBLIC compilescope_remedies)
add_layer(compare PUBLIC compilescope_rules PRIVATE deps::toml)
add_layer(job PUBLIC compilescope_read)
embed_files(compilescope_job recorder_files python/compilescope/_recorder)
add_layer(patch PUBLIC compilescope_job compilescope_remedies PRIVATE deps::zlib)
add_layer(experiment PUBLIC compilescope_patch compilescope_rules)
add_layer(fix PUBLIC compilescope_experiment)
add_layer(numerics PUBLIC compilescope_experiment)
add_layer(watch PUBLIC compilescope_job compilescope_rules)
add_layer(render PUBLIC compilescope_compare PRIVATE deps::zlib)
embed_files(compilescope_render web_files web)
add_layer(cli PUBLIC compilescope_render compilescope_fix compilescope_numerics compilescope_watch
  PRIVATE deps::cli11)
set_source_files_properties(src/base/version.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_DEFINITIONS COMPILESCOPE_VERSION="${PROJECT_VERSION}")
# simdjson, CLI11 and toml++ each make a unit's worth of code, and bring macros of their own.
set_source_files_properties(src/base/json_cursor.cpp src/cli/program.cpp src/compare/policy_file.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(compilescope src/main.cpp)
target_link_libraries(compilescope PRIVATE compilescope_cli compilescope_options)
include(cmake/Install.cmake)

if(COMPILESCOPE_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
endif()
