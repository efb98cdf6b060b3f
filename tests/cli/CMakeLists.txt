# As CTest programs, these also run under the sanitizers and qemu.
add_program_test(cli/cases cli test ${PROJECT_SOURCE_DIR}/tests/cases --timeout 300)
add_program_test(cli/fuzz cli fuzz --cases 6000 --timeout 300)
