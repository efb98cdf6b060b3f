# build/tests/faulty/sdk: a toolkit with planted faults, for the tests of `toprope fuzz --sdk`. It
# has toprope's runtime, and a few operators of its own that go wrong on top of toprope's.
set(tree ${CMAKE_CURRENT_BINARY_DIR}/sdk)
file(MAKE_DIRECTORY ${tree}/lib64)
file(CREATE_LINK ${SDK}/include ${tree}/include SYMBOLIC)
foreach(name ascendcl nnopbase toprope)
  file(CREATE_LINK ${SDK}/lib64/lib${name}.so ${tree}/lib64/lib${name}.so SYMBOLIC)
endforeach()

foreach(name opapi acl_op_compiler)
  add_library(faulty_${name} SHARED ${name}.c)
  target_link_libraries(faulty_${name} PRIVATE internal toprope ascendcl)
  set_target_properties(faulty_${name} PROPERTIES
    OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${tree}/lib64)
endforeach()
