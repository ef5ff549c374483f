// Preloaded, it makes flock fail as on a file system that has no locks, with FLOCK_ERRNO if that is
// set. The first fsync then runs the command in MEANWHILE, as another job might while this one
// stores its result.
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

int flock(int descriptor, int operation)
{
    (void)descriptor, (void)operation;
    const char *number = getenv("FLOCK_ERRNO");
    errno = number ? (int)strtol(number, NULL, 10) : ENOSYS;
    return -1;
}

int fsync(int descriptor)
{
    const char *given = getenv("MEANWHILE");
    char *command = given ? strdup(given) : NULL;
    unsetenv("MEANWHILE");
    if (command && system(command) != 0)
        abort();
    free(command);
    return fdatasync(descriptor);
}
