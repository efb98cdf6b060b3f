# The four libraries that clients link, each thin over the engine.
set(ACL_LIBRARIES ascendcl nnopbase opapi acl_op_compiler)

function(export_only target script)
  set(path ${PROJECT_SOURCE_DIR}/cmake/${script})
  target_link_options(${target} PRIVATE LINKER:--version-script=${path})
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${path})
endfunction()

function(add_acl_library name folder)
  file(GLOB sources CONFIGURE_DEPENDS src/api/${folder}/*.c)
  add_library(${name} SHARED ${sources} ${ARGN})
  target_link_libraries(${name} PRIVATE product toprope)
  export_only(${name} acl.map)
endfunction()

# Clients dlopen one library and look up the other's names through it, so the dependency must be
# recorded even though no symbol needs it.
function(always_load library dependency)
  target_link_libraries(${library} PRIVATE
    -Wl,--push-state,--no-as-needed ${dependency} -Wl,--pop-state)
endfunction()

export_only(toprope engine.map)
add_acl_library(ascendcl ascendcl)
add_acl_library(nnopbase nnopbase)
add_acl_library(opapi opapi ${GENERATED}/entry_points.c)
add_acl_library(acl_op_compiler op_compiler)
always_load(opapi nnopbase)
always_load(acl_op_compiler ascendcl)
