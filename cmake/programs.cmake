# The toprope command and the benchmarks.
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.c)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(CJSON_LIBRARY cjson REQUIRED)
add_executable(cli ${cli_sources})
target_include_directories(cli PRIVATE cli .)
# Not the four libraries: the command loads whichever implementation it is asked to test.
target_link_libraries(cli PRIVATE product toprope ${CSV_LIBRARY} ${CJSON_LIBRARY})
set_target_properties(cli PROPERTIES OUTPUT_NAME toprope RUNTIME_OUTPUT_DIRECTORY ${SDK}/bin
  BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN/../lib64)
add_dependencies(sdk cli)

# bench/NAME.c is the program build/bench/NAME; bench/libNAME.c is build/bench/libNAME.so.
add_custom_target(benchmarks)
add_dependencies(benchmarks sdk)
file(GLOB bench_sources CONFIGURE_DEPENDS bench/*.c)
foreach(source IN LISTS bench_sources)
  cmake_path(GET source STEM name)
  if(name MATCHES "^lib")
    add_library(bench_${name} MODULE EXCLUDE_FROM_ALL ${source})
  else()
    add_executable(bench_${name} EXCLUDE_FROM_ALL ${source})
  endif()
  target_link_libraries(bench_${name} PRIVATE internal toprope ${ACL_LIBRARIES})
  set_target_properties(bench_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
    RUNTIME_OUTPUT_DIRECTORY bench LIBRARY_OUTPUT_DIRECTORY bench)
  add_dependencies(benchmarks bench_${name})
endforeach()
