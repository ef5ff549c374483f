#include "instrument/base/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "instrument/region.h"

// A file and its two guards for the main thread, and a file for the thread that saves an
// interrupted run.
enum { OPEN_AT_ONCE = 4, LINKS_FOLLOWED = 16 };
static const char *_Atomic unfinished[OPEN_AT_ONCE];

void output_files_track(const char *old, const char *new)
{
    for (int slot = 0; slot < OPEN_AT_ONCE; slot++) {
        const char *expected = old;
        if (atomic_compare_exchange_strong(&unfinished[slot], &expected, new))
            return;
    }
}

void output_files_abandon(void)
{
    // A lock is tracked first, and must outlast the file that it guards.
    for (int slot = OPEN_AT_ONCE - 1; slot >= 0; slot--) {
        const char *path = atomic_load(&unfinished[slot]);
        if (path)
            unlink(path);
    }
}

static int directory_length(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? (int)(slash - path) + 1 : 0;
}

bool output_file_target(const char *path, char target[PATH_MAX])
{
    char link[PATH_MAX];
    snprintf(target, PATH_MAX, "%s", path);
    for (int depth = 0; depth < LINKS_FOLLOWED; depth++) {
        ssize_t length = readlink(target, link, sizeof link - 1);
        if (length < 0)
            return errno != ENAMETOOLONG;
        link[length] = '\0';
        int kept = link[0] == '/' ? 0 : directory_length(target);
        if (kept + length >= PATH_MAX)
            break;
        memcpy(target + kept, link, (size_t)length + 1);
    }
    errno = ELOOP;
    return false;
}

static int open_replacement(OutputFile *file, bool for_many)
{
    // Jobs on other hosts or in other containers may have the same process id.
    unsigned long long unique;
    if (!output_file_target(file->path, file->target) || getentropy(&unique, sizeof unique) != 0)
        return -1;
    int length = directory_length(file->target);
    // A file with no name leaves nothing behind even on SIGKILL.
    snprintf(file->temporary, sizeof file->temporary, "%.*s.", length, file->target);
    bool linkable = !for_many && access("/proc/self/fd", X_OK) == 0;
    int descriptor = linkable ? open(file->temporary, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0666) : -1;
    snprintf(file->temporary, sizeof file->temporary, "%.*s.gridmul-%016llx.tmp", length,
             file->target, unique);
    output_files_track(NULL, file->temporary);
    file->named = descriptor < 0;
    if (file->named)
        descriptor = open(file->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
    return descriptor;
}

static bool is_stream(const char *path)
{
    struct stat facts;
    return strncmp(path, "/dev/std", 8) == 0 ||
           (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode) && !S_ISDIR(facts.st_mode));
}

uint64_t file_identity(const char *path)
{
    struct stat facts;
    if (is_stream(path) || stat(path, &facts) != 0)
        return 0;
    return key_mix(key_mix(facts.st_ino, (uint64_t)facts.st_mtim.tv_sec),
                   (uint64_t)facts.st_mtim.tv_nsec);
}

static bool open_quietly(OutputFile *file, const char *path, bool for_many)
{
    struct stat earlier;
    *file = (OutputFile){.path = path};
    if (is_stream(path)) {
        fflush(stdout);
        file->stream = fopen(path, "ae");
        return file->stream != NULL;
    }
    bool exists = stat(path, &earlier) == 0;
    if (exists && S_ISDIR(earlier.st_mode)) {
        errno = EISDIR;
        return false;
    }
    if (exists && access(path, W_OK) != 0)
        return false;
    int descriptor = open_replacement(file, for_many);
    if (descriptor >= 0 && exists)
        fchmod(descriptor, earlier.st_mode & 0777);
    file->stream = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
    if (!file->stream) {
        int error = errno;
        unlink(file->temporary);
        output_files_track(file->temporary, NULL);
        errno = error;
    }
    return file->stream != NULL;
}

bool output_file_check(const char *path, const char *key, Status *status)
{
    OutputFile file;
    bool replaced = !is_stream(path);
    if (replaced ? !open_quietly(&file, path, false) : access(path, W_OK) != 0)
        return status_fail(status, EXIT_INPUT,
                           "%s: cannot write %s: %s; name a file in a folder that exists and "
                           "that you may write to",
                           key, path, strerror(errno));
    if (replaced)
        output_file_discard(&file);
    return true;
}

bool output_file_open(OutputFile *file, const char *path, bool for_many, Status *status)
{
    return open_quietly(file, path, for_many) ||
           status_fail(status, EXIT_MACHINE, "cannot write %s: %s", path, strerror(errno));
}

static bool make_durable(OutputFile *file)
{
    char self[32];
    int descriptor = fileno(file->stream);
    snprintf(self, sizeof self, "/proc/self/fd/%d", descriptor);
    return fsync(descriptor) == 0 &&
           (file->named ||
            linkat(AT_FDCWD, self, AT_FDCWD, file->temporary, AT_SYMLINK_FOLLOW) == 0);
}

bool output_file_close(OutputFile *file, Status *status)
{
    bool replacing = file->target[0] != '\0';
    bool written = status->code == 0 && fflush(file->stream) == 0 && !ferror(file->stream) &&
                   (!replacing || make_durable(file));
    int error = errno;
    if (fclose(file->stream) != 0 ||
        (written && replacing && rename(file->temporary, file->target) != 0)) {
        error = written ? errno : error;
        written = false;
    }
    if (replacing && !written)
        unlink(file->temporary);
    output_files_track(file->temporary, NULL);
    return written || status_fail(status, EXIT_MACHINE, "cannot write %s: %s%s", file->path,
                                  strerror(error), replacing ? "; any earlier file is intact" : "");
}

void output_file_discard(OutputFile *file)
{
    output_file_close(file, &(Status){.code = EXIT_MACHINE});
}

bool output_file_write(const char *path, FileWriter writer, const void *contents, Status *status)
{
    OutputFile file;
    Status own = {0};
    if (output_file_open(&file, path, false, &own)) {
        writer(file.stream, contents);
        output_file_close(&file, &own);
    }
    return own.code == 0 || status_fail(status, own.code, "%s", own.message);
}
