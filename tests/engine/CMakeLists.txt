# These tests watch the product's allocations, so they link its objects, with the system's
# allocators wrapped, in place of its libraries.
set(wrapped malloc calloc realloc aligned_alloc posix_memalign strdup free mmap munmap
  pthread_create)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)

add_library(watched_product STATIC watched/watch.c)
foreach(target toprope ${KERNEL_TARGETS} ${ACL_LIBRARIES})
  target_sources(watched_product PRIVATE $<TARGET_OBJECTS:${target}>)
endforeach()
target_link_libraries(watched_product PRIVATE internal ${SLEEF_LIBRARY})
target_include_directories(watched_product PRIVATE ..)
target_link_options(watched_product INTERFACE ${wrapped})

set_target_properties(engine_failed_allocations engine_temporaries PROPERTIES
  LINK_LIBRARIES "test_support;watched_product")
