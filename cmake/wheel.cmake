# The SDK inside a wheel. pyproject.toml has this file read right after project().

# pip cannot ask for privileges, so on Debian and Ubuntu the build brings its own dependencies.
find_library(found_sleef sleef)
find_library(found_csv csv)
find_library(found_cjson cjson)
find_program(DPKG dpkg)
if(DPKG AND NOT (found_sleef AND found_csv AND found_cjson))
  set(unpacked ${PROJECT_BINARY_DIR}/packages)
  execute_process(COMMAND ${DPKG} --print-architecture OUTPUT_VARIABLE architecture
    OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  execute_process(COMMAND ${PROJECT_SOURCE_DIR}/tools/setup/unpack.sh ${architecture} ${unpacked}
    libsleef-dev libsleef3 libcsv-dev libcsv3 libcjson-dev libcjson1 COMMAND_ERROR_IS_FATAL ANY)
  list(PREPEND CMAKE_PREFIX_PATH ${unpacked}/usr)
  include_directories(SYSTEM
    ${unpacked}/usr/include ${unpacked}/usr/include/${CMAKE_LIBRARY_ARCHITECTURE})
  add_link_options(LINKER:-rpath-link,${unpacked}/usr/lib/${CMAKE_LIBRARY_ARCHITECTURE})
endif()

# Copies a library and its licence. The folder is off LD_LIBRARY_PATH, so that the copy does not
# displace another program's own.
function(bundle library package)
  execute_process(COMMAND ${CMAKE_READELF} --dynamic ${library} OUTPUT_VARIABLE entries
    COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "\\(SONAME\\)[^[]*\\[([^]]+)\\]" matched "${entries}")
  file(REAL_PATH ${library} file)
  install(FILES ${file} DESTINATION lib64/bundled RENAME ${CMAKE_MATCH_1})
  install(FILES ${unpacked}/usr/share/doc/${package}/copyright
    DESTINATION share/toprope/bundled/${package} OPTIONAL)
endfunction()

# A wheel cannot hold a symbolic link, and a second copy of a library would be a second runtime.
# So an alias of a library is a linker script, and an alias of headers is a copy.
function(install_alias alias path)
  if(NOT path MATCHES "^lib64")
    install(DIRECTORY ${SDK}/${path}/ DESTINATION ${alias})
  elseif(path STREQUAL "lib64")
    foreach(name toprope ${ACL_LIBRARIES} ${OTHER_LIBRARIES})
      install_alias(${alias}/lib${name}.so lib64/lib${name}.so)
    endforeach()
  else()
    cmake_path(GET alias PARENT_PATH folder)
    cmake_path(RELATIVE_PATH path BASE_DIRECTORY ${folder} OUTPUT_VARIABLE relative)
    file(CONFIGURE OUTPUT aliases/${alias} CONTENT "INPUT(${relative})\n")
    install(FILES ${PROJECT_BINARY_DIR}/aliases/${alias} DESTINATION ${folder})
  endif()
endfunction()

function(bundle_dependencies)
  bundle(${SLEEF_LIBRARY} libsleef3)
  bundle(${CSV_LIBRARY} libcsv3)
  bundle(${CJSON_LIBRARY} libcjson1)
  set_property(TARGET toprope cli APPEND PROPERTY INSTALL_RPATH $ORIGIN/../lib64/bundled)
endfunction()
cmake_language(DEFER CALL bundle_dependencies)
