// The bytes of a matrix file, in order: plain, gzipped, or one member of a zip archive.
#ifndef APP_IO_SOURCE_H
#define APP_IO_SOURCE_H

#include <stdint.h>

#include "instrument/base/status.h"

// No deflated data grows more than this.
enum { MOST_INFLATION = 1032 };

typedef struct {
    const char *path;
    int64_t position;   // in the inflated bytes
    int64_t most_bytes; // exact for a plain file and a zip member, else an upper bound
    bool compressed;
    struct gzFile_s *file;
    struct zip *archive;
    struct zip_file *member;
} Source;

// `member` is NULL unless the file is a zip archive.
bool source_open(Source *source, const char *path, const char *member, Status *status);
// The bytes read, which are fewer only at the end; or -1, with the status set.
int64_t source_read(Source *source, void *to, int64_t bytes, Status *status);
void source_close(Source *source);
// Calls `visit` once with each name in a zip archive.
bool source_list_members(const char *path, void (*visit)(const char *name, void *context),
                         void *context, Status *status);

#endif
