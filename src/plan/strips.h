// How narrowly a tiling may cut rows that several threads write.
#pragma once

// Processors prefetch to the end of a page, so threads that write within one fight over it.
enum { TR_WRITTEN_STRIP_BYTES = 4096 };
