// What a program is linked to, found without running it.
#ifndef APP_COMMANDS_LINKAGE_H
#define APP_COMMANDS_LINKAGE_H

#include <stdbool.h>

#include "app/study/words.h"

typedef struct {
    char *path;
    Words libraries; // in the order that the dynamic linker searches, with LD_PRELOAD's first
} Linkage;

// `name` is looked up as a shell would. False, with nothing to free, for a script or anything else
// that is no executable of this machine.
bool linkage_read(const char *name, Linkage *linkage);
void linkage_free(Linkage *linkage);
// The nth MPI library among its libraries, or NULL.
const char *linkage_mpi(const Linkage *linkage, int nth);

typedef enum { SYMBOL_IMPORTED, SYMBOL_EXPORTED, SYMBOL_DEFINED } SymbolKind;

bool file_has_symbol(const char *path, SymbolKind kind, bool (*matches)(const char *name));
// Among its constants, which stripping leaves in place.
bool file_has_text(const char *path, const char *text);

#endif
