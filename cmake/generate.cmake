# Runs the generator while configuring, since the table decides which headers exist. It rewrites
# only the files that change, so an edit to the table recompiles little.
find_package(Python3 3.10 REQUIRED COMPONENTS Interpreter)

set(GENERATED ${PROJECT_BINARY_DIR}/generated)
file(GLOB read_by_generator CONFIGURE_DEPENDS tools/generate/*.py src/ops/table/*.ini)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${read_by_generator})
# Of these the generator takes only the names.
file(GLOB listed_by_generator CONFIGURE_DEPENDS src/ops/*.h src/plan/steps/*.h)

execute_process(COMMAND ${Python3_EXECUTABLE} -B -m tools.generate ${GENERATED}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
# Generated headers include "../aclnn/...", which outside the SDK resolves through include/aclnn.
target_include_directories(internal INTERFACE ${GENERATED} ${GENERATED}/include include/aclnn)
