// Host code that touches memory which the checker has shut.
#pragma once

// Handles SIGSEGV from now on, passing on every fault that is not about a block.
void tr_catch_faults(void);
