# Cross-compiles the NEON build and runs its tests under qemu-user:
#     cmake -B build-neon --toolchain cmake/aarch64.cmake
# tools/setup/unpack.sh puts the arm64 libraries in the build folder's arm64/.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_C_COMPILER aarch64-linux-gnu-gcc)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)

set(arm64_usr ${CMAKE_BINARY_DIR}/arm64/usr)
set(arm64_libraries ${arm64_usr}/lib/aarch64-linux-gnu)
set(CMAKE_LIBRARY_PATH ${arm64_libraries})
set(CMAKE_C_STANDARD_INCLUDE_DIRECTORIES
  ${arm64_usr}/include ${arm64_usr}/include/aarch64-linux-gnu)
set(CMAKE_CXX_STANDARD_INCLUDE_DIRECTORIES ${CMAKE_C_STANDARD_INCLUDE_DIRECTORIES})
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath-link,${arm64_libraries})
set(CMAKE_CROSSCOMPILING_EMULATOR
  qemu-aarch64 -L /usr/aarch64-linux-gnu -E LD_LIBRARY_PATH=${arm64_libraries})
