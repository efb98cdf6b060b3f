# The SDK in build/sdk, laid out as clients expect a toolkit. It names no absolute path, so
# installing it is copying it.
set(SDK ${PROJECT_BINARY_DIR}/sdk)

add_custom_target(sdk)
add_dependencies(sdk toprope ${ACL_LIBRARIES} ${OTHER_LIBRARIES})
set_target_properties(toprope ${ACL_LIBRARIES} ${OTHER_LIBRARIES} PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${SDK}/lib64 BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)

file(GLOB_RECURSE copied_files CONFIGURE_DEPENDS include/* cmake/sdk/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${copied_files})
# A copy keeps its file's time, so starting afresh drops stale headers and recompiles nothing.
file(REMOVE_RECURSE ${SDK}/include)
file(COPY include ${GENERATED}/include cmake/sdk/ DESTINATION ${SDK})
file(COPY LICENSE ${GENERATED}/schema.json DESTINATION ${SDK}/share/toprope)

# Makes `alias` another name for `path`, both within the SDK.
function(add_sdk_alias alias path)
  if(SKBUILD)
    install_alias(${alias} ${path})
    return()
  endif()
  cmake_path(GET alias PARENT_PATH folder)
  file(RELATIVE_PATH relative ${SDK}/${folder} ${SDK}/${path})
  file(MAKE_DIRECTORY ${SDK}/${folder})
  file(CREATE_LINK ${relative} ${SDK}/${alias} SYMBOLIC)
endfunction()

# The toolkit release that the SDK stands in for. Clients choose code paths by it.
set(toolkit_version 9.2.0)
target_compile_definitions(ascendcl PRIVATE TOOLKIT_VERSION="${toolkit_version}")
file(CONFIGURE OUTPUT ${SDK}/${CMAKE_SYSTEM_PROCESSOR}-linux/ascend_toolkit_install.info
  CONTENT "package_name=toprope\nversion=${toolkit_version}\n")

# The other places where clients' build files look.
add_sdk_alias(${CMAKE_SYSTEM_PROCESSOR}-linux/include include)
add_sdk_alias(${CMAKE_SYSTEM_PROCESSOR}-linux/lib64 lib64)
add_sdk_alias(runtime/include include)
add_sdk_alias(runtime/lib64 lib64)
add_sdk_alias(compiler/include include)
add_sdk_alias(compiler/lib64/stub lib64)
foreach(library graph ge_runner toprope)
  add_sdk_alias(compiler/lib64/lib${library}.so lib64/lib${library}.so)
endforeach()
add_sdk_alias(opp/op_proto/built-in/inc include/ge)
add_sdk_alias(opp/built-in/op_proto/inc include/ge)

# Under share/, because CMake on Debian does not search lib64/.
include(CMakePackageConfigHelpers)
set(package ${SDK}/share/cmake/toprope)
configure_file(cmake/package/toprope.pc.in ${SDK}/share/pkgconfig/toprope.pc @ONLY)
configure_file(cmake/package/topropeConfig.cmake.in ${package}/topropeConfig.cmake @ONLY)
write_basic_package_version_file(${package}/topropeConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)

install(DIRECTORY ${SDK}/ DESTINATION . USE_SOURCE_PERMISSIONS)
