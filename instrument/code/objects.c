#include "instrument/code/objects.h"

#include <limits.h>
#include <link.h>
#include <string.h>
#include <unistd.h>

#include "instrument/base/json.h"

static int describe_object(struct dl_phdr_info *object, size_t size, void *list)
{
    char self[PATH_MAX] = "";
    uint64_t begin = UINT64_MAX, end = 0;
    (void)size;
    for (const ElfW(Phdr) *part = object->dlpi_phdr; part < object->dlpi_phdr + object->dlpi_phnum;
         part++)
        if (part->p_type == PT_LOAD && part->p_flags & PF_X) {
            begin = part->p_vaddr < begin ? part->p_vaddr : begin;
            end = part->p_vaddr + part->p_memsz;
        }
    // The executable comes first, and has no name.
    bool is_program =
        json_array_size(list) == 0 && readlink("/proc/self/exe", self, sizeof self - 1) > 0;
    json_t *item = append_object(list);
    put_text(item, "path", is_program ? self : object->dlpi_name);
    put_count(item, "base", (int64_t)object->dlpi_addr);
    put_count(item, "begin", (int64_t)(object->dlpi_addr + begin));
    put_count(item, "end", (int64_t)(object->dlpi_addr + end));
    return 0;
}

json_t *objects_describe(void)
{
    json_t *objects = json_array();
    dl_iterate_phdr(describe_object, objects);
    sort_by_figure(objects, "begin", false);
    return objects;
}

const json_t *object_at(const json_t *objects, uint64_t address)
{
    for (size_t low = 0, high = json_array_size(objects); low < high;) {
        const json_t *middle = json_array_get(objects, (low + high) / 2);
        if (address < (uint64_t)get_count(middle, "begin"))
            high = (low + high) / 2;
        else if (address >= (uint64_t)get_count(middle, "end"))
            low = (low + high) / 2 + 1;
        else
            return middle;
    }
    return NULL;
}

const char *file_name_of(const char *path)
{
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static bool starts_with_any(const char *name, const char *const *starts)
{
    while (*starts && strncmp(name, *starts, strlen(*starts)) != 0)
        starts++;
    return *starts != NULL;
}

// MPI itself, with its language bindings and its transports.
static bool object_is_mpi(const char *path)
{
    static const char *const NAMES[] = {"libmpi.",   "libmpi_",
                                        "libmpich",  "libmpifort",
                                        "libmpicxx", "libfmpich",
                                        "libopen-",  "libucs.",
                                        "libucm.",   "libucp.",
                                        "libuct",    "libfabric",
                                        "libpsm",    "libgridmul-profile",
                                        NULL};
    return starts_with_any(file_name_of(path), NAMES);
}

bool object_is_runtime(const char *path)
{
    static const char *const NAMES[] = {
        "libc.",     "libc-2",   "libm.",      "libm-2",      "libmvec.",    "libpthread",
        "librt.",    "ld-linux", "linux-vdso", "[vdso",       "libgcc_s",    "libstdc++",
        "libc++",    "libgomp",  "libomp.",    "libiomp5",    "libasan",     "libubsan",
        "libifcore", "libflang", "libimf.",    "libgfortran", "libquadmath", NULL};
    return object_is_mpi(path) || starts_with_any(file_name_of(path), NAMES);
}

bool object_is_program(const char *path, const char *executable)
{
    static const char *const PYTHON[] = {"libpython", "libffi", NULL};
    const char *name = file_name_of(path), *own = file_name_of(executable);
    size_t stem = strcspn(own, ".");
    bool is_namesake =
        strncmp(name, "lib", 3) == 0 && strncmp(name + 3, own, stem) == 0 && name[3 + stem] == '.';
    return strcmp(path, executable) == 0 || is_namesake || starts_with_any(name, PYTHON) ||
           strstr(name, ".cpython-") || strstr(name, ".abi3.");
}

bool object_is_drop_in(const char *path)
{
    return starts_with_any(file_name_of(path), (const char *[]){"libgridmul-pgemm", NULL});
}
