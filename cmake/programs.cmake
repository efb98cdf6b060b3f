# The toprope command and the benchmarks.
file(GLOB_RECURSE cli_sources CONFIGURE_DEPENDS cli/*.c)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(CJSON_LIBRARY cjson REQUIRED)
# The case format, which the recorder shares.
file(GLOB case_sources CONFIGURE_DEPENDS cli/case/*.c)
list(REMOVE_ITEM cli_sources ${case_sources})
add_library(case_format STATIC ${case_sources})
target_include_directories(case_format PUBLIC cli)
target_link_libraries(case_format PRIVATE product)

add_executable(cli ${cli_sources})
target_include_directories(cli PRIVATE .)
# Not the four libraries: the command loads whichever implementation it is asked to test.
target_link_libraries(cli PRIVATE product case_format toprope ${CSV_LIBRARY} ${CJSON_LIBRARY})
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
