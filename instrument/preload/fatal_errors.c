#include "instrument/preload/fatal_errors.h"

#include <stdio.h>

#include "instrument/pmpi/call.h"
#include "instrument/preload/watcher.h"

static bool watching;
static MPI_Errhandler stand_in;
// It keeps MPI's own handler, of which each question from the program takes a reference.
static MPI_Comm untouched;

static int really_set(Entry entry, MPI_Comm comm, MPI_Errhandler handler)
{
    static Routine routine = {.name = "MPI_Comm_set_errhandler"};
    return ((int (*)(MPI_Comm, MPI_Errhandler))next_function(&routine, entry))(comm, handler);
}

static int really_get(Entry entry, MPI_Comm comm, MPI_Errhandler *handler)
{
    static Routine routine = {.name = "MPI_Comm_get_errhandler"};
    return ((int (*)(MPI_Comm, MPI_Errhandler *))next_function(&routine, entry))(comm, handler);
}

static void on_error(MPI_Comm *comm, int *code, ...)
{
    static char reason[120];
    static Ending ending = {reason, true, NULL};
    char text[MPI_MAX_ERROR_STRING];
    int kind, length;
    PMPI_Error_class(*code, &kind);
    PMPI_Error_string(kind, text, &length);
    snprintf(reason, sizeof reason, "had the MPI error \"%.90s\"", text);
    watcher_report_ending(&ending);
    really_set(ENTRY_PMPI, *comm, MPI_ERRORS_ARE_FATAL);
    PMPI_Comm_call_errhandler(*comm, *code);
}

static int set_handler(Entry entry, MPI_Comm comm, MPI_Errhandler handler)
{
    return really_set(entry, comm,
                      watching && handler == MPI_ERRORS_ARE_FATAL ? stand_in : handler);
}

static int get_handler(Entry entry, MPI_Comm comm, MPI_Errhandler *handler)
{
    int outcome = really_get(entry, comm, handler);
    if (outcome != MPI_SUCCESS || !watching || *handler != stand_in)
        return outcome;
    PMPI_Errhandler_free(handler);
    return really_get(ENTRY_PMPI, untouched, handler);
}

static void set_again(MPI_Comm comm)
{
    MPI_Errhandler present;
    really_get(ENTRY_PMPI, comm, &present);
    set_handler(ENTRY_PMPI, comm, present);
    PMPI_Errhandler_free(&present);
}

void fatal_errors_watch(void)
{
    PMPI_Comm_dup(MPI_COMM_SELF, &untouched);
    really_set(ENTRY_PMPI, untouched, MPI_ERRORS_ARE_FATAL);
    PMPI_Comm_create_errhandler(on_error, &stand_in);
    watching = true;
    set_again(MPI_COMM_WORLD);
    set_again(MPI_COMM_SELF);
}

static void restore(MPI_Comm comm)
{
    MPI_Errhandler present;
    get_handler(ENTRY_PMPI, comm, &present);
    really_set(ENTRY_PMPI, comm, present);
    PMPI_Errhandler_free(&present);
}

void fatal_errors_unwatch(void)
{
    restore(MPI_COMM_WORLD);
    restore(MPI_COMM_SELF);
    watching = false;
    PMPI_Errhandler_free(&stand_in);
    PMPI_Comm_free(&untouched);
}

#define ENTRIES(prefix)                                                                            \
    EXPORTED int prefix##_Comm_set_errhandler(MPI_Comm comm, MPI_Errhandler handler)               \
    {                                                                                              \
        return set_handler(ENTRY_##prefix, comm, handler);                                         \
    }                                                                                              \
    EXPORTED int prefix##_Comm_get_errhandler(MPI_Comm comm, MPI_Errhandler *handler)              \
    {                                                                                              \
        return get_handler(ENTRY_##prefix, comm, handler);                                         \
    }

ENTRIES(MPI)
ENTRIES(PMPI)
