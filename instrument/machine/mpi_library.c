#include "instrument/machine/mpi_library.h"

#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "instrument/base/memory.h"
#include "instrument/base/text.h"
#include "instrument/code/linker.h"
#include "instrument/code/objects.h"

#include "instrument/base/json.h"
#include "instrument/machine/host.h"

const char *mpi_library_name(void)
{
    static char name[96];
    char text[MPI_MAX_LIBRARY_VERSION_STRING], *rest = text;
    int length;
    PMPI_Get_library_version(text, &length);
    text[strcspn(text, ",\n")] = '\0';
    name[0] = '\0';
    for (char *word; (word = strsep(&rest, " \t"));)
        if (word[0] && strcmp(word, "Version:") != 0)
            text_append(name, sizeof name, "%s%s", name[0] ? " " : "", word);
    return name;
}

int mpi_abi_of(const char *path)
{
    static const char *const STEMS[] = {"libmpi.so.", "libmpich.so.", "libmpi_abi.so."};
    const char *name = file_name_of(path);
    for (int i = 0; i < COUNT_OF(STEMS); i++)
        if (strncmp(name, STEMS[i], strlen(STEMS[i])) == 0)
            return (int)strtol(name + strlen(STEMS[i]), NULL, 10);
    return 0;
}

// "" for an MPI whose name is not known.
static const char *own_soname(void)
{
    const char *name;
    for (int i = 0; (name = image_text((Image){0, _DYNAMIC}, DT_NEEDED, i)); i++)
        if (mpi_abi_of(name))
            return name;
    return "";
}

bool mpi_is_ours(const char *path)
{
    return strcmp(file_name_of(path), own_soname()) == 0;
}

enum { MPICH_ABI = 12, FIRST_OPEN_MPI_ABI = 20 };

static const char *family_of(int abi)
{
    return abi == MPICH_ABI ? "MPICH" : abi >= FIRST_OPEN_MPI_ABI ? "Open MPI" : "another MPI";
}

// The wrapper is in the bin beside the library's folder, except on Debian, which names it by
// family.
static void write_compiler(FILE *out, const char *path)
{
    char *roundabout = text_format("%.*s../bin", (int)(file_name_of(path) - path), path);
    char *folder = realpath(roundabout, NULL);
    char *beside = text_format("%s/mpicc", folder ? folder : roundabout);
    const char *debian = mpi_abi_of(path) == MPICH_ABI ? "mpicc.mpich" : "mpicc.openmpi";
    bool is_debian = access(label("/usr/bin/%s", debian).text, X_OK) == 0;
    text_write_shell_word(out, access(beside, X_OK) == 0 ? beside : is_debian ? debian : "mpicc");
    free(roundabout);
    free(folder);
    free(beside);
}

char *mpi_mismatch(const char *program, const char *path)
{
    int ours = mpi_abi_of(own_soname()), theirs = mpi_abi_of(path);
    if (!ours || !theirs || ours == theirs)
        return NULL;
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    if (!out)
        out_of_memory();
    fprintf(
        out,
        "%s uses another MPI library than gridmul does: %s (%s), not %s (%s). Build gridmul for "
        "it: make MPICC=",
        program, family_of(theirs), file_name_of(path), family_of(ours), own_soname());
    write_compiler(out, path);
    fclose(out);
    return text;
}

void machine_describe(json_t *machine)
{
    host_describe(machine);
    put_text(machine, "mpi_library", mpi_library_name());
}
