# libtoprope_watch.so, which the engine loads under `toprope run --check`, `--trace` and `--record`.
# libbacktrace comes with GCC, and is linked in.
function(find_in_gcc variable file)
  find_program(GCC_PROGRAM NAMES ${CMAKE_C_LIBRARY_ARCHITECTURE}-gcc gcc REQUIRED)
  execute_process(COMMAND ${GCC_PROGRAM} -print-file-name=${file}
    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT EXISTS ${path})
    message(FATAL_ERROR "${GCC_PROGRAM} has no ${file}, which is part of GCC's libbacktrace")
  endif()
  set(${variable} ${path} PARENT_SCOPE)
endfunction()
find_in_gcc(backtrace_library libbacktrace.a)
find_in_gcc(backtrace_header include/backtrace.h)
# Alone, because the rest of that folder is for GCC only.
file(COPY ${backtrace_header} DESTINATION ${PROJECT_BINARY_DIR}/backtrace)

file(GLOB_RECURSE watch_sources CONFIGURE_DEPENDS watch/*.c)
add_library(toprope_watch MODULE ${watch_sources})
target_include_directories(toprope_watch PRIVATE watch)
target_include_directories(toprope_watch SYSTEM PRIVATE ${PROJECT_BINARY_DIR}/backtrace)
target_link_libraries(toprope_watch PRIVATE product case_format toprope ${backtrace_library})
export_only(toprope_watch watch.map)
set_target_properties(toprope_watch PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${SDK}/lib64 BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
add_dependencies(sdk toprope_watch)
