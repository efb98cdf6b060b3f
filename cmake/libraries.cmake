# The libraries that clients link, each thin over the engine.
set(ACL_LIBRARIES ascendcl nnopbase opapi acl_op_compiler)
# torch-npu loads these as well.
set(OTHER_LIBRARIES graph ge_runner hccl acl_tdt_channel)

function(export_only target script)
  set(path ${PROJECT_SOURCE_DIR}/cmake/${script})
  target_link_options(${target} PRIVATE LINKER:--version-script=${path})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${path})
endfunction()

function(add_thin_library name folder script)
  file(GLOB sources CONFIGURE_DEPENDS src/api/${folder}/*.c)
  add_library(${name} SHARED ${sources} ${ARGN})
  target_link_libraries(${name} PRIVATE product toprope)
  export_only(${name} ${script})
endfunction()

# Clients dlopen one library and look up the other's names through it, so the dependency must be
# recorded even though no symbol needs it.
function(always_load library dependency)
  target_link_libraries(${library} PRIVATE
    -Wl,--push-state,--no-as-needed ${dependency} -Wl,--pop-state)
endfunction()

export_only(toprope engine.map)
add_thin_library(ascendcl ascendcl acl.map)
add_thin_library(nnopbase nnopbase acl.map)
add_thin_library(opapi opapi acl.map ${GENERATED}/entry_points.c)
add_thin_library(acl_op_compiler op_compiler acl.map)
always_load(opapi nnopbase)
always_load(acl_op_compiler ascendcl)

# The ge/ headers call only the engine's public API, which holds no state of its own. Either name
# that their users link supplies it.
add_thin_library(graph toprope graph.map)
add_thin_library(ge_runner toprope graph.map)
add_thin_library(hccl hccl hccl.map)
# Clients need this one to exist, and take nothing from it.
file(CONFIGURE OUTPUT empty.c CONTENT "")
add_library(acl_tdt_channel SHARED ${PROJECT_BINARY_DIR}/empty.c)
