# Compiler options for the project's own code, and the helper that declares a layer.

add_library(compilescope_options INTERFACE)
target_compile_options(compilescope_options INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
  # Designated initialisers leave out members on purpose.
  -Wno-missing-field-initializers
  # GCC 12 misreads inlined std::string and std::optional code under these.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict -Wno-maybe-uninitialized>
  $<$<BOOL:${COMPILESCOPE_WERROR}>:-Werror>)

if(COMPILESCOPE_SANITIZE)
  set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
  target_compile_options(compilescope_options INTERFACE ${sanitizers} -fno-omit-frame-pointer)
  target_compile_definitions(compilescope_options INTERFACE _GLIBCXX_ASSERTIONS)
  target_link_options(compilescope_options INTERFACE ${sanitizers})
endif()

# add_layer(NAME <arguments of target_link_libraries>) builds src/NAME as compilescope_NAME.
function(add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/src/${name}/*.cpp")
  if(NOT sources)
    set(sources "${PROJECT_BINARY_DIR}/empty_${name}.cpp")
    file(CONFIGURE OUTPUT "${sources}" CONTENT "\n")
  endif()
  add_library(compilescope_${name} STATIC ${sources})
  target_include_directories(compilescope_${name} PUBLIC "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(compilescope_${name} ${ARGN} PRIVATE compilescope_options)
endfunction()
