file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests ${sources})
target_include_directories(unit_tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_definitions(unit_tests PRIVATE COMPILESCOPE_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(unit_tests PRIVATE
  compilescope_cli compilescope_options GTest::gmock GTest::gtest_main)
add_test(NAME unit_tests COMMAND unit_tests)
