// The time under each function by which the program entered a shared library.
#include "instrument/html/sections.h"

#include <stdlib.h>

#include "instrument/record/library_views.h"

void html_libraries(FILE *out, const json_t *record)
{
    enum { MOST_ROWS = 100 };
    static const Field COLUMNS[] = {{"Function", "where", AS_TEXT},
                                    {"Share", "share", AS_SHARE},
                                    {"Time", "seconds", AS_SECONDS},
                                    {"In MPI", "mpi_seconds", AS_SECONDS},
                                    {"Drop-in", "drop_in", AS_TEXT}};
    json_t *rows = view_libraries(record);
    char *note = libraries_note(record);
    if (json_array_size(rows) > 0 || note) {
        section_open(out, "Libraries");
        if (json_array_size(rows) > 0)
            html_table(out, "Time under each function that the program called, summed over ranks",
                       rows, COLUMNS, COUNT_OF(COLUMNS), MOST_ROWS);
        if (note)
            html_element(out, "p class=\"wide\"", "%s", note);
        section_close(out);
    }
    free(note);
    json_decref(rows);
}
