// Finding the files that a command depends on, and telling when one has changed.
#ifndef APP_STUDY_FILES_H
#define APP_STUDY_FILES_H

#include "app/study/words.h"
#include "instrument/base/text.h"

// As a shell finds it, or NULL. The caller frees it.
char *file_find_program(const char *name);
// Adds each part of `argument` that could name a file, as in --input=a.dat,b.dat, -fa.dat or a
// shell's command line. The file need not exist.
void files_named_in(const char *argument, Words *names);
// Adds the paths of the shared libraries that `program` would load now.
void files_linked_to(const char *program, Words *paths);
// Differs when the contents do. Empty unless `path` is a regular file.
Label file_digest(const char *path);

#endif
