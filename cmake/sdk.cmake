# The SDK in build/sdk, laid out as clients expect a toolkit. It names no absolute path, so
# installing it is copying it.
set(SDK ${PROJECT_BINARY_DIR}/sdk)

add_custom_target(sdk)
add_dependencies(sdk toprope ${ACL_LIBRARIES})
set_target_properties(toprope ${ACL_LIBRARIES} PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${SDK}/lib64 BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)

file(GLOB_RECURSE copied_files CONFIGURE_DEPENDS include/* cmake/sdk/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${copied_files})
# A copy keeps its file's time, so starting afresh drops stale headers and recompiles nothing.
file(REMOVE_RECURSE ${SDK}/include)
file(COPY include ${GENERATED}/include cmake/sdk/ DESTINATION ${SDK})
file(COPY LICENSE ${GENERATED}/schema.json DESTINATION ${SDK}/share/toprope)
file(MAKE_DIRECTORY ${SDK}/opp)
# Some clients look under the architecture's name.
set(arch_folder ${SDK}/${CMAKE_SYSTEM_PROCESSOR}-linux)
file(MAKE_DIRECTORY ${arch_folder})
file(CREATE_LINK ../include ${arch_folder}/include SYMBOLIC)
file(CREATE_LINK ../lib64 ${arch_folder}/lib64 SYMBOLIC)

# Under share/, because CMake on Debian does not search lib64/.
include(CMakePackageConfigHelpers)
set(package ${SDK}/share/cmake/toprope)
configure_file(cmake/package/toprope.pc.in ${SDK}/share/pkgconfig/toprope.pc @ONLY)
configure_file(cmake/package/topropeConfig.cmake.in ${package}/topropeConfig.cmake @ONLY)
write_basic_package_version_file(${package}/topropeConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)

install(DIRECTORY ${SDK}/ DESTINATION . USE_SOURCE_PERMISSIONS)
