# Sources are found by glob, so a new file needs no edit here or under cmake/.
cmake_minimum_required(VERSION 3.22)
project(toprope VERSION 0.1.0 LANGUAGES C
  DESCRIPTION "The AscendCL runtime and aclnn operators for ordinary processors")

option(TOPROPE_TESTS "Build the tests and the examples" ON)
option(TOPROPE_WERROR "Treat warnings in the product's source as errors" OFF)
set(TOPROPE_SANITIZE "" CACHE STRING "Sanitizers, such as address,undefined or thread")

include(cmake/compiler.cmake)
include(cmake/generate.cmake)
include(cmake/engine.cmake)
include(cmake/libraries.cmake)
include(cmake/sdk.cmake)
include(cmake/cuda.cmake)
include(cmake/programs.cmake)
include(cmake/watch.cmake)
if(TOPROPE_TESTS)
  include(cmake/tests.cmake)
endif()
