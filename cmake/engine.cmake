# libtoprope.so, the engine: everything but the exported acl* names.
find_library(SLEEF_LIBRARY sleef REQUIRED)

# Integers wrap. Nothing reads errno or floating-point flags; no value changes with these.
set(numeric_flags -fwrapv -fno-math-errno -fno-trapping-math -ffp-contract=off)

file(GLOB engine_sources CONFIGURE_DEPENDS
  src/core/*.c src/math/*.c src/plan/*.c src/plan/steps/*.c src/ops/*.c src/backend/*.c
  src/backend/cpu/*.c src/runtime/*.c src/graph/*.c src/api/toprope/*.c)
file(GLOB reference_sources CONFIGURE_DEPENDS src/backend/reference/*.c)
set_source_files_properties(${reference_sources} PROPERTIES COMPILE_OPTIONS "${numeric_flags}")
add_library(toprope SHARED ${engine_sources} ${reference_sources} ${GENERATED}/schema.c)
target_link_libraries(toprope PRIVATE product ${SLEEF_LIBRARY})
# Calls inside the engine are direct. It is never unloaded, because its threads outlive a dlclose.
target_link_options(toprope PRIVATE LINKER:-Bsymbolic-functions LINKER:-z,nodelete)

# Outside the kernels, loops run over a few axes, and vectorising them only slows a small call.
if(NOT TOPROPE_SANITIZE)
  target_compile_options(toprope PRIVATE $<$<CONFIG:Release>:-O2>)
endif()

# Every file in backend/cpu/kernels is compiled once for each instruction set.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  set(isas neon)
else()
  set(isas baseline avx2)
endif()
# Few processors lack AVX2, so the baseline kernels favour a short build over their own speed.
set(isa_flags_baseline -O1)
set(isa_flags_avx2 -mavx2 -mfma -mf16c)
file(GLOB kernel_sources CONFIGURE_DEPENDS src/backend/cpu/kernels/*.c)
foreach(isa IN LISTS isas)
  add_library(kernels_${isa} OBJECT ${kernel_sources})
  target_compile_definitions(kernels_${isa} PRIVATE TR_ISA=${isa})
  target_compile_options(kernels_${isa} PRIVATE ${isa_flags_${isa}} ${numeric_flags})
  target_link_libraries(kernels_${isa} PRIVATE product)
  list(APPEND KERNEL_TARGETS kernels_${isa})
endforeach()
target_link_libraries(toprope PRIVATE ${KERNEL_TARGETS})

# clang-tidy reads a file once for each of its compile commands.
if(TARGET kernels_baseline)
  set_target_properties(kernels_baseline PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endif()
