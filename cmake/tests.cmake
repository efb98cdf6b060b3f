# The CTest programs. pytest runs the Python tests by itself.
enable_language(CXX)
enable_testing()
find_library(CMOCKA_LIBRARY cmocka REQUIRED)

# Runs a target as a test, with a home of its own for the log files that it writes.
function(add_program_test name target)
  add_test(NAME ${name} COMMAND ${target} ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 1200 ENVIRONMENT HOME=${PROJECT_BINARY_DIR}/home)
endfunction()
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/home)

file(GLOB support_sources CONFIGURE_DEPENDS tests/support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC tests include/ge)
target_link_libraries(test_support PUBLIC internal ${CMOCKA_LIBRARY})

# tests/AREA/test_NAME.c is the target AREA_NAME, the test AREA/NAME and the program
# build/tests/AREA/test_NAME.
file(GLOB test_sources CONFIGURE_DEPENDS tests/*/test_*.c tests/*/test_*.cpp)
foreach(source IN LISTS test_sources)
  string(REGEX MATCH "([^/]+)/test_([^/.]+)[^/]*$" matched ${source})
  set(area ${CMAKE_MATCH_1})
  set(name ${CMAKE_MATCH_2})
  add_executable(${area}_${name} ${source})
  target_link_libraries(${area}_${name} PRIVATE test_support toprope ${ACL_LIBRARIES})
  set_target_properties(${area}_${name} PROPERTIES
    OUTPUT_NAME test_${name} RUNTIME_OUTPUT_DIRECTORY tests/${area})
  add_program_test(${area}/${name} ${area}_${name})
endforeach()

# An example sees only the SDK, as a user's program does.
file(GLOB example_sources CONFIGURE_DEPENDS examples/*.c examples/*.cpp)
foreach(source IN LISTS example_sources)
  cmake_path(GET source STEM name)
  add_executable(example_${name} ${source})
  target_include_directories(example_${name} PRIVATE ${SDK}/include ${SDK}/include/ge)
  target_link_libraries(example_${name} PRIVATE ${ACL_LIBRARIES} toprope m)
  set_target_properties(example_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY examples)
  add_program_test(examples/${name} example_${name})
endforeach()

file(GLOB test_lists CONFIGURE_DEPENDS tests/*/CMakeLists.txt)
foreach(test_list IN LISTS test_lists)
  cmake_path(GET test_list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
