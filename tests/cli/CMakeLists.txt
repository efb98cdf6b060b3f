# As CTest programs, these also run under the sanitizers and qemu.
add_program_test(cli/cases cli test ${PROJECT_SOURCE_DIR}/tests/cases --timeout 300)
add_program_test(cli/fuzz cli fuzz --cases 6000 --timeout 300)

# parsers/run.sh links these with libFuzzer. Here they are only kept compiling.
file(GLOB parser_sources CONFIGURE_DEPENDS parsers/*.c)
add_library(cli_parsers OBJECT ${parser_sources})
target_include_directories(cli_parsers PRIVATE ${PROJECT_SOURCE_DIR}/cli)
target_link_libraries(cli_parsers PRIVATE internal)
