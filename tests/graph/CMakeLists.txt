# With the allocators wrapped, as in tests/engine.
set_target_properties(graph_failed_allocations PROPERTIES
  LINK_LIBRARIES "test_support;watched_product")
