# The shared libarchive loads an XML parser and ICU, which would slow every start and weigh 35 MB in
# a wheel. Its zip and tar readers need only a few compression libraries.

include(CheckCSourceCompiles)

# Defines the imported target `name`, unless some static library that it needs is not installed.
function(find_static_libarchive name)
  set(libraries "")
  foreach(library archive nettle lzma lz4 bz2 zstd z)
    find_library(STATIC_${library}_LIBRARY lib${library}.a)
    if(STATIC_${library}_LIBRARY)
      list(APPEND libraries "${STATIC_${library}_LIBRARY}")
    endif()
  endforeach()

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
    add_library(${name} INTERFACE IMPORTED)
    target_include_directories(${name} INTERFACE ${LibArchive_INCLUDE_DIRS})
    target_link_libraries(${name} INTERFACE ${CMAKE_REQUIRED_LIBRARIES})
  endif()
endfunction()
