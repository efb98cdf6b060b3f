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

install(DIRECTORY ${SDK}/ DESTINATION . USE_SOURCE_PERMISSIONS)
