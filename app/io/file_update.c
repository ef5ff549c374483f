#include "app/io/file_update.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "instrument/base/output_file.h"

enum {
    POLL_MICROSECONDS = 20000,
    QUIET_POLLS = 250,
    CLAIM_POLLS = 1500,
    MOST_ATTEMPTS = 1000,
    PASSING_POLLS = 50
};

bool file_has_locks(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    bool has_locks =
        descriptor < 0 || flock(descriptor, LOCK_SH | LOCK_NB) == 0 || errno == EWOULDBLOCK;
    if (descriptor >= 0)
        close(descriptor);
    return has_locks;
}

// Linux refuses a read lease on a file that any process of this machine has open to write, whether
// or not it has taken a lock. Only the file's owner may ask. NFS and SMB refuse for other reasons
// too.
static bool has_writer(int descriptor)
{
    static const uint32_t SMB[] = {0xff534d42, 0xfe534d42};
    struct statfs system;
    if (fstatfs(descriptor, &system) != 0 || system.f_type == NFS_SUPER_MAGIC ||
        (uint32_t)system.f_type == SMB[0] || (uint32_t)system.f_type == SMB[1])
        return false;
    // A writer that arrives during the lease signals its holder, and by default that would end it.
    fcntl(descriptor, F_SETSIG, SIGURG);
    if (fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0)
        return errno == EAGAIN;
    fcntl(descriptor, F_SETLEASE, F_UNLCK);
    return false;
}

// Another job's result is still open to write for a moment after it has got the file's name.
bool file_has_lasting_writer(const char *path)
{
    for (int polls = 0;; polls++) {
        int descriptor = open(path, O_RDONLY | O_CLOEXEC);
        bool found = descriptor >= 0 && has_writer(descriptor);
        if (descriptor >= 0)
            close(descriptor);
        if (!found || polls == PASSING_POLLS)
            return found;
        usleep(POLL_MICROSECONDS);
    }
}

// It does not wait for a lock on a file system that has none.
static void wait_for_lock(int descriptor, int kind, const char *path)
{
    for (int64_t polls = 0; (flock(descriptor, kind | LOCK_NB) != 0 && errno == EWOULDBLOCK) ||
                            (kind == LOCK_SH && has_writer(descriptor));) {
        if (++polls == QUIET_POLLS)
            fprintf(stderr, "gridmul: waiting for another program to finish writing %s\n", path);
        // The writer may be waiting for this lock in turn.
        flock(descriptor, LOCK_UN);
        usleep(POLL_MICROSECONDS);
    }
}

static void name_beside(char path[PATH_MAX], const char *target, const char *ending)
{
    const char *slash = strrchr(target, '/'), *name = slash ? slash + 1 : target;
    snprintf(path, PATH_MAX, "%.*s.gridmul-%.200s.%s", (int)(name - target), target, name, ending);
}

// Jobs take turns by locking an empty file beside the target. The target itself will not do: it may
// not exist yet, each turn replaces it, and the HDF5 library would refuse to read it meanwhile.
// Each job removes the lock file at the end of its turn, so a lock counts only while its file still
// has the name. A killed job's lock ends with it, and the next job removes the file.
static int take_turn(const char *turn, const char *path)
{
    for (;;) {
        struct stat held, named;
        // Other users who may write to the folder must be able to lock it too.
        mode_t mask = umask(0);
        int descriptor = open(turn, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        umask(mask);
        if (descriptor < 0)
            return -1;
        wait_for_lock(descriptor, LOCK_EX, path);
        if (fstat(descriptor, &held) == 0 && stat(turn, &named) == 0 && held.st_ino == named.st_ino)
            return descriptor;
        close(descriptor);
    }
}

static bool copy_contents(int from, int to)
{
    ssize_t copied = 1;
    while (copied > 0)
        copied = sendfile(to, from, NULL, 1 << 30);
    return copied == 0;
}

// On many parallel file systems a lock does not reach other nodes, but creating a file is atomic
// everywhere. A job holds this claim only from its last look at the target until it has replaced
// it, so one that lasts for long was left by a job that was killed.
static bool make_claim(const char *claim)
{
    for (int polls = 1;; polls++) {
        int descriptor = open(claim, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (descriptor >= 0)
            close(descriptor);
        if (descriptor >= 0 || errno != EEXIST)
            return descriptor >= 0;
        if (polls % CLAIM_POLLS == 0 && unlink(claim) != 0 && errno != ENOENT)
            return false;
        usleep(POLL_MICROSECONDS);
    }
}

// Closes the output. False when the file is no longer the one that was copied from `earlier`, or
// may be about to change.
static bool replace_if_current(OutputFile *output, int earlier, uint64_t identity, Status *status)
{
    char claim[PATH_MAX];
    name_beside(claim, output->target, "claim");
    // Storing the copy is slow, so it comes before the claim.
    if (status->code != 0 || fsync(fileno(output->stream)) != 0 || !make_claim(claim)) {
        status_set(status, EXIT_MACHINE, "cannot write %s: %s; any earlier file is intact",
                   output->path, strerror(errno));
        output_file_discard(output);
        return true;
    }
    output_files_track(NULL, claim);
    bool current = !has_writer(earlier) && file_identity(output->path) == identity;
    if (current)
        output_file_close(output, status);
    else
        output_file_discard(output);
    output_files_track(claim, NULL);
    unlink(claim);
    return current;
}

// False when it must be done again.
static bool try_update(const char *path, FileChanger change, const void *context, Status *status)
{
    OutputFile output;
    uint64_t identity = file_identity(path);
    int earlier = identity ? open(path, O_RDONLY | O_CLOEXEC) : -1, error = errno;
    bool current = true;
    // What another program wrote to the file after it was replaced would be lost.
    if (earlier >= 0)
        wait_for_lock(earlier, LOCK_SH, path);
    if (output_file_open(&output, path, true, status)) {
        int copy = fileno(output.stream);
        if (identity && (earlier < 0 || !copy_contents(earlier, copy)))
            status_set(status, EXIT_MACHINE, "cannot write %s: %s; the earlier file is intact",
                       path, strerror(earlier < 0 ? error : errno));
        else
            change(output.temporary, context, status);
        current = replace_if_current(&output, earlier, identity, status);
    }
    if (earlier >= 0)
        close(earlier);
    return current;
}

bool file_update(const char *path, FileChanger change, const void *context, Status *status)
{
    char target[PATH_MAX], turn[PATH_MAX];
    int lock = -1;
    if (output_file_target(path, target)) {
        name_beside(turn, target, "lock");
        lock = take_turn(turn, path);
    }
    if (lock < 0)
        return status_fail(status, EXIT_MACHINE, "cannot write %s: %s", path, strerror(errno));
    output_files_track(NULL, turn);
    bool done = false;
    for (int attempt = 0; attempt < MOST_ATTEMPTS && !done; attempt++)
        done = try_update(path, change, context, status);
    if (!done)
        status_set(status, EXIT_MACHINE,
                   "cannot add to %s, since another program keeps changing it; it is intact", path);
    output_files_track(turn, NULL);
    unlink(turn);
    close(lock);
    return status->code == 0;
}
