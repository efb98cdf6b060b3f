if(NOT TOPROPE_CUDA)
  return()
endif()

# The plug-in's own sources over the stand-in, in a folder that is never installed.
set(stand_in ${CMAKE_CURRENT_BINARY_DIR}/stand_in)
file(GLOB stand_in_sources CONFIGURE_DEPENDS stand_in/*.cpp)
add_library(cuda_host_kernels OBJECT ${CUDA_KERNELS})
set_source_files_properties(${CUDA_KERNELS} PROPERTIES LANGUAGE CXX)
target_include_directories(cuda_host_kernels PRIVATE stand_in/include ..)
target_compile_options(cuda_host_kernels PRIVATE
  -O1 -fwrapv -ffp-contract=off -fno-math-errno -fno-exceptions -Wno-unknown-pragmas)
target_link_libraries(cuda_host_kernels PRIVATE internal cuda_host)
add_cuda_plug_in(cuda_stand_in ${stand_in} ${stand_in_sources} $<TARGET_OBJECTS:cuda_host_kernels>)
target_include_directories(cuda_stand_in PRIVATE ..)
target_link_options(cuda_stand_in PRIVATE LINKER:--wrap=tr_cpu_run)
set_source_files_properties(stand_in/threads.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_SOURCE_DIR}/stand_in/include)

add_executable(cuda_runtime runtime.c)
target_link_libraries(cuda_runtime PRIVATE test_support toprope ${ACL_LIBRARIES})

set(toprope $<TARGET_FILE:cli>)
set(cases ${PROJECT_SOURCE_DIR}/tests/cases ${CMAKE_CURRENT_SOURCE_DIR}/cases --timeout 300)

function(add_cuda_test name)
  add_program_test(cuda/${name} ${ARGN})
  set_property(TEST cuda/${name} APPEND PROPERTY ENVIRONMENT TOPROPE_DEVICE=cuda)
endfunction()

# The search path comes before the engine's own folder, where the real plug-in is.
function(add_stand_in_test name)
  add_cuda_test(stand_in/${name} ${ARGN})
  set_property(TEST cuda/stand_in/${name} APPEND PROPERTY ENVIRONMENT LD_LIBRARY_PATH=${stand_in})
endfunction()

add_stand_in_test(runtime cuda_runtime)
add_stand_in_test(cases cli test ${cases} --device cuda)
add_stand_in_test(fuzz cli fuzz --cases 20000 --timeout 300 --device cuda)
add_stand_in_test(cut_as_on_h100
  cli test ${CMAKE_CURRENT_SOURCE_DIR}/cases --timeout 300 --device cuda)
set_property(TEST cuda/stand_in/cut_as_on_h100 APPEND PROPERTY ENVIRONMENT STAND_IN_PROCESSORS=132)
add_stand_in_test(demo example_demo)
add_stand_in_test(graph example_graph)
add_stand_in_test(ge_session example_ge_session)

# These are skipped where there is no card. `make test-cuda` runs them and more. Their workers
# take turns on the card, so each small case may wait for several time slices.
function(add_card_test name)
  add_cuda_test(card/${name} ${CMAKE_CURRENT_SOURCE_DIR}/on_card.sh ${toprope} ${ARGN})
  set_tests_properties(cuda/card/${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 3600)
endfunction()

add_card_test(runtime $<TARGET_FILE:cuda_runtime>)
add_card_test(cases ${toprope} test ${cases} --device cuda --jobs 2)
add_card_test(cases_against_cpu ${toprope} test ${cases} --device cuda --against cpu --jobs 2)
add_card_test(fuzz_against_cpu
  ${toprope} fuzz --cases 50000 --timeout 300 --device cuda --against cpu --jobs 4)
add_card_test(demo $<TARGET_FILE:example_demo>)
add_card_test(graph $<TARGET_FILE:example_graph>)
