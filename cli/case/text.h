// Text files as people save them.
#pragma once

#include "case/memory.h"

#define TR_UTF8_MARK "\xef\xbb\xbf"

// Gives the file as UTF-8, which may begin with that mark, for free(), even after a failure.
// `encoding` is a name that iconv knows, for a file with no mark. `advice` ends the message if it
// is not in that.
tr_status tr_read_text(const char *path, const char *encoding, const char *advice, char **text);
