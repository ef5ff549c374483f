// Preloaded, it renames the file in REPLACEMENT over a symbolic link's target at the worst moment:
// when the HDF5 library has opened the link, and is about to find out where it leads.
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

int lstat(const char *path, struct stat *facts)
{
    Dl_info caller;
    char target[PATH_MAX];
    const char *replacement = getenv("REPLACEMENT");
    if (replacement && dladdr(__builtin_return_address(0), &caller) &&
        strstr(caller.dli_fname, "libhdf5") && realpath(path, target))
        rename(replacement, target);
    return fstatat(AT_FDCWD, path, facts, AT_SYMLINK_NOFOLLOW);
}
