// A call's stack as its author knows it.
#ifndef INSTRUMENT_CODE_CALLERS_H
#define INSTRUMENT_CODE_CALLERS_H

#include <jansson.h>
#include <stddef.h>

// Up to `most` frames for `addresses`, which are hexadecimal words, innermost first. They leave out
// bindings and runtimes, and have only the entry point of ScaLAPACK after the first. There is at
// least one frame. The caller frees the array.
json_t *callers_of(const json_t *objects, const char *call, const char *addresses, size_t most);

#endif
