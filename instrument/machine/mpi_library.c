#include "instrument/machine/mpi_library.h"

#include <mpi.h>
#include <string.h>

#include "instrument/base/text.h"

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
