# Static twins of the shared libraries that find_package found. Each function defines the imported
# target `name`, unless something that it needs is not installed.

include(CheckCSourceCompiles)

# Sets `result` to those of the other arguments that lie beside `shared` as static libraries. One
# from elsewhere might not match the headers.
function(static_libraries_beside result shared)
  get_filename_component(folder "${shared}" DIRECTORY)
  set(found "")
  foreach(library IN LISTS ARGN)
    if(EXISTS "${folder}/lib${library}.a")
      list(APPEND found "${folder}/lib${library}.a")
    endif()
  endforeach()
  set(${result} "${found}" PARENT_SCOPE)
endfunction()

function(add_imported name include_folders libraries)
  add_library(${name} INTERFACE IMPORTED)
  target_include_directories(${name} INTERFACE ${include_folders})
  target_link_libraries(${name} INTERFACE ${libraries})
endfunction()

function(find_static_zlib name)
  static_libraries_beside(library "${ZLIB_LIBRARY_RELEASE}" z)
  if(library)
    add_imported(${name} "${ZLIB_INCLUDE_DIRS}" "${library}")
  endif()
endfunction()

# The shared libarchive loads an XML parser and ICU, which would slow every start and swell the
# wheel. Its zip and tar readers need only a few compression libraries.
function(find_static_libarchive name)
  static_libraries_beside(libraries "${LibArchive_LIBRARY}" archive nettle lzma lz4 bz2 zstd z)
  set(CMAKE_REQUIRED_INCLUDES ${LibArchive_INCLUDE_DIRS})
  set(CMAKE_REQUIRED_LIBRARIES ${libraries} Threads::Threads)
  check_c_source_compiles([[
    #include <archive.h>
    int main(void) {
      struct archive* reader = archive_read_new();
      archive_read_support_filter_all(reader);
      archive_read_support_format_tar(reader);
      return archive_read_support_format_zip(reader);
    }]] LIBARCHIVE_LINKS_STATICALLY)
  if(LIBARCHIVE_LINKS_STATICALLY)
    add_imported(${name} "${LibArchive_INCLUDE_DIRS}" "${CMAKE_REQUIRED_LIBRARIES}")
  endif()
endfunction()
