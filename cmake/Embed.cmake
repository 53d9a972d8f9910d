# embed_files(TARGET NAME DIR) compiles every file below DIR into TARGET, which then declares
#
#   std::span<const EmbeddedFile> NAME();
#
# in namespace compilescope (see base/embedded_file.h). This file is also the script that writes
# that source at build time.

if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(embed_files target name dir)
    cmake_path(ABSOLUTE_PATH dir NORMALIZE)
    file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE "${dir}" "${dir}/*")
    list(FILTER files EXCLUDE REGEX "(^|/)(__pycache__/|\\.)")
    list(TRANSFORM files PREPEND "${dir}/" OUTPUT_VARIABLE paths)
    set(source "${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.cpp")
    add_custom_command(OUTPUT "${source}"
      COMMAND "${CMAKE_COMMAND}" "-Dname=${name}" "-Ddir=${dir}" "-Dfiles=${files}"
              "-Dsource=${source}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
      DEPENDS ${paths} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
      COMMENT "Embedding ${name}"
      VERBATIM)
    target_sources(${target} PRIVATE "${source}")
    set_source_files_properties("${source}" PROPERTIES COMPILE_OPTIONS -Wno-overlength-strings)
  endfunction()
  return()
endif()

set(entries "")
foreach(file IN LISTS files)
  file(SIZE "${dir}/${file}" size)
  file(READ "${dir}/${file}" bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "      {\"${file}\", {\"${bytes}\", ${size}}},\n")
endforeach()
file(WRITE "${source}" "// Generated from ${dir}.
#include <span>

#include \"base/embedded_file.h\"

namespace compilescope {

std::span<const EmbeddedFile> ${name}() {
  static constexpr EmbeddedFile kFiles[] = {
${entries}  };
  return kFiles;
}

}  // namespace compilescope
")
