// Changing part of a file that other jobs may be changing too. The change is made in a copy, which
// then replaces the file, so readers and failures never meet half of it.
#ifndef APP_IO_FILE_UPDATE_H
#define APP_IO_FILE_UPDATE_H

#include "instrument/base/status.h"

// `copy` names a file that holds the earlier contents, and is empty if there were none.
typedef void (*FileChanger)(const char *copy, const void *context, Status *status);

// Waits for its turn. `change` is called again if the file changed in the meantime.
bool file_update(const char *path, FileChanger change, const void *context, Status *status);

// False on a file system where flock fails.
bool file_has_locks(const char *path);
// Whether another program has the file open to write, as far as this machine can tell.
bool file_has_lasting_writer(const char *path);

#endif
