# libtoprope_cuda.so, the plug-in for TOPROPE_DEVICE=cuda.
if(NOT TOPROPE_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  find_package(CUDAToolkit 13 QUIET)
endif()
if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
  set(has_nvcc ON)
endif()
option(TOPROPE_CUDA "Build the CUDA plug-in" ${has_nvcc})
set(TOPROPE_CUDA_ARCHITECTURES 80 90 CACHE STRING "Compute capabilities; the last also gets PTX")
if(NOT TOPROPE_CUDA)
  return()
endif()
find_package(CUDAToolkit 13 REQUIRED)

file(GLOB cuda_host_sources CONFIGURE_DEPENDS src/backend/cuda/*.c src/backend/cuda/steps/*.c)
add_library(cuda_host OBJECT ${cuda_host_sources})
target_include_directories(cuda_host SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(cuda_host PRIVATE product)

# As on the CPU, a product and a sum are fused only where the source says so. Warning 1675 is for
# the GCC pragmas in src/math.
set(nvcc_flags -std=c++17 -O2 --fmad=false -diag-suppress=1675 -Xptxas=-v -Xcompiler=-fPIC,-fno-exceptions
  -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src)
if(TOPROPE_WERROR)
  list(APPEND nvcc_flags --Werror=all-warnings)
endif()
foreach(architecture IN LISTS TOPROPE_CUDA_ARCHITECTURES)
  list(APPEND nvcc_flags -gencode=arch=compute_${architecture},code=sm_${architecture})
endforeach()
list(GET TOPROPE_CUDA_ARCHITECTURES -1 newest)
list(APPEND nvcc_flags -gencode=arch=compute_${newest},code=compute_${newest})

# Not CMake's own CUDA language, which cannot keep what ptxas says of each kernel's registers.
set(CUDA_REPORTS ${PROJECT_BINARY_DIR}/cuda)
file(MAKE_DIRECTORY ${CUDA_REPORTS})
file(GLOB CUDA_KERNELS CONFIGURE_DEPENDS src/backend/cuda/kernels/*.cu)
foreach(source IN LISTS CUDA_KERNELS)
  cmake_path(GET source STEM name)
  set(stem ${CUDA_REPORTS}/${name})
  add_custom_command(OUTPUT ${stem}.o BYPRODUCTS ${stem}.txt DEPENDS ${source} DEPFILE ${stem}.d
    COMMAND sh -c "\"$@\" 2>\"$0\" || { cat \"$0\"; exit 1; }" ${stem}.txt
      ${CUDAToolkit_NVCC_EXECUTABLE} ${nvcc_flags} -MD -MF ${stem}.d -c ${source} -o ${stem}.o
    COMMENT "Building CUDA object ${name}.o" VERBATIM)
  list(APPEND cuda_objects ${stem}.o)
endforeach()

function(add_cuda_plug_in target folder)
  add_library(${target} MODULE ${ARGN})
  target_link_libraries(${target} PRIVATE cuda_host internal toprope)
  target_link_options(${target} PRIVATE LINKER:-z,defs)
  export_only(${target} cuda.map)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME toprope_cuda
    LIBRARY_OUTPUT_DIRECTORY ${folder} BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
endfunction()

add_cuda_plug_in(toprope_cuda ${SDK}/lib64 ${cuda_objects})
target_link_libraries(toprope_cuda PRIVATE CUDA::cudart_static CUDA::cublasLt stdc++)
set_target_properties(toprope_cuda PROPERTIES LINKER_LANGUAGE C)
add_dependencies(sdk toprope_cuda)
