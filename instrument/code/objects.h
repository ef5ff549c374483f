// The executable and the libraries that a process has loaded.
#ifndef INSTRUMENT_CODE_OBJECTS_H
#define INSTRUMENT_CODE_OBJECTS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

// This process's, each with `path`, `base`, `begin` and `end`.
json_t *objects_describe(void);
// The entry of such a list that holds `address`, or NULL.
const json_t *object_at(const json_t *objects, uint64_t address);

const char *file_name_of(const char *path);
// MPI, or a language's own library: never what a user would change.
bool object_is_runtime(const char *path);
// The `executable` itself, or what stands for it: a library of its name, as libcp2k.so for
// cp2k.psmp, or Python with its extension modules.
bool object_is_program(const char *path, const char *executable);
bool object_is_drop_in(const char *path);

#endif
