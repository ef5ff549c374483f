// Files that are replaced whole or not at all.
#ifndef INSTRUMENT_BASE_OUTPUT_FILE_H
#define INSTRUMENT_BASE_OUTPUT_FILE_H

#include <limits.h>
#include <stdint.h>
#include <stdio.h>

#include "instrument/base/status.h"

typedef struct {
    FILE *stream;
    const char *path;
    char target[PATH_MAX];    // the path with links resolved; empty for a device or pipe
    char temporary[PATH_MAX]; // where the new contents are, or will be linked
    bool named;
} OutputFile;

// Fails, naming `key`, if `path` could not be written later. It changes nothing.
bool output_file_check(const char *path, const char *key, Status *status);

// With `for_many`, other processes can open `temporary` and write their parts.
bool output_file_open(OutputFile *file, const char *path, bool for_many, Status *status);
// Replaces the earlier file unless a write failed or `status` holds a failure.
bool output_file_close(OutputFile *file, Status *status);
void output_file_discard(OutputFile *file);

typedef void (*FileWriter)(FILE *stream, const void *contents);
bool output_file_write(const char *path, FileWriter writer, const void *contents, Status *status);

// A link stays a link: the file that it names is the one replaced, even if that is yet to exist.
bool output_file_target(const char *path, char target[PATH_MAX]);
// Changes when the file is replaced. 0 unless it is a regular file.
uint64_t file_identity(const char *path);

// Among the unfinished files, `new` takes the place of `old`. Either may be NULL.
void output_files_track(const char *old, const char *new);
// Removes unfinished files. Async-signal-safe.
void output_files_abandon(void);

#endif
