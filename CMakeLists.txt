cmake_minimum_required(VERSION 3.22)
project(toprope VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
add_compile_options(-Wall -Wextra -Wshadow -fno-plt -fno-semantic-interposition)
add_compile_definitions(_GNU_SOURCE)

find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)
find_package(Threads REQUIRED)

set(GENERATED ${PROJECT_BINARY_DIR}/generated)
file(GLOB GENERATOR_INPUTS CONFIGURE_DEPENDS
  tools/generate/*.py src/ops/table/*.ini src/ops/*.h src/plan/steps/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${GENERATOR_INPUTS})
execute_process(COMMAND ${Python3_EXECUTABLE} -B -m tools.generate ${GENERATED}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
include_directories(include src ${GENERATED} ${GENERATED}/include)

# Every file in backend/cpu/kernels is compiled once for each instruction set.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(ISAS neon)
else()
  set(ISAS baseline avx2)
endif()
set(ISA_FLAGS_avx2 -mavx2 -mfma -mf16c)
# Integers wrap. Nothing reads errno or floating-point flags; no value changes with these.
set(NUMERIC_FLAGS -fwrapv -fno-math-errno -fno-trapping-math -ffp-contract=off)
file(GLOB KERNEL_SOURCES CONFIGURE_DEPENDS src/backend/cpu/kernels/*.c)
foreach(isa ${ISAS})
  if(KERNEL_SOURCES)
    add_library(kernels_${isa} OBJECT ${KERNEL_SOURCES})
    target_compile_definitions(kernels_${isa} PRIVATE TR_ISA=${isa})
    target_compile_options(kernels_${isa} PRIVATE ${ISA_FLAGS_${isa}} ${NUMERIC_FLAGS})
    list(APPEND KERNEL_OBJECTS $<TARGET_OBJECTS:kernels_${isa}>)
  endif()
endforeach()

file(GLOB REFERENCE_SOURCES CONFIGURE_DEPENDS src/backend/reference/*.c)
set_source_files_properties(${REFERENCE_SOURCES} PROPERTIES COMPILE_OPTIONS "${NUMERIC_FLAGS}")
file(GLOB ENGINE_SOURCES CONFIGURE_DEPENDS
  src/core/*.c src/plan/*.c src/plan/steps/*.c src/ops/*.c src/backend/*.c src/backend/cpu/*.c
  src/runtime/*.c src/graph/*.c src/api/toprope/*.c)
add_library(toprope SHARED
  ${ENGINE_SOURCES} ${REFERENCE_SOURCES} ${GENERATED}/schema.c ${KERNEL_OBJECTS})
target_link_libraries(toprope PRIVATE Threads::Threads m)
