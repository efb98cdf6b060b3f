target_link_libraries(math_elementary PRIVATE ${SLEEF_LIBRARY})

# Fused multiply-adds round differently, so the bounds are checked for AVX2 too if it runs here.
if(TARGET kernels_avx2)
  include(CheckCSourceRuns)
  check_c_source_runs([[int main(void) { return !__builtin_cpu_supports("avx2"); }]] RUNS_AVX2)
endif()
if(RUNS_AVX2)
  add_executable(math_elementary_avx2 test_elementary.c)
  target_compile_options(math_elementary_avx2 PRIVATE ${isa_flags_avx2} ${numeric_flags})
  target_link_libraries(math_elementary_avx2 PRIVATE test_support ${SLEEF_LIBRARY})
  add_program_test(math/elementary_avx2 math_elementary_avx2)
endif()
