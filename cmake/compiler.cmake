# Compiler settings, and the system libraries that several targets share.
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

add_compile_options(-Wall -Wextra -Wshadow -fno-plt -fno-semantic-interposition)
if(TOPROPE_SANITIZE)
  # These come after the build type's flags. Instrumented kernels compile far faster at -O1.
  add_compile_options(-O1 -g1 -UNDEBUG
    -fsanitize=${TOPROPE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TOPROPE_SANITIZE})
endif()

find_package(Threads REQUIRED)

# For code that uses the engine's own headers: the product, its tests and benchmarks.
add_library(internal INTERFACE)
target_compile_definitions(internal INTERFACE _GNU_SOURCE TOPROPE_VERSION="${PROJECT_VERSION}")
target_include_directories(internal INTERFACE include src)
target_link_libraries(internal INTERFACE Threads::Threads m ${CMAKE_DL_LIBS})

# For the product alone. Sizes are int64_t throughout, so a change of sign is routine; a loss of
# width is not.
add_library(product INTERFACE)
target_link_libraries(product INTERFACE internal)
target_compile_options(product INTERFACE
  -Wconversion -Wno-sign-conversion -Wformat=2 -Wmissing-prototypes -Wstrict-prototypes -Wundef
  -Wpointer-arith -Wvla -Wwrite-strings $<$<BOOL:${TOPROPE_WERROR}>:-Werror>)
