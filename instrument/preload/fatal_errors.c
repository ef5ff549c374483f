#include "instrument/preload/fatal_errors.h"

#include <pthread.h>
#include <stdio.h>

#include "instrument/pmpi/call.h"
#include "instrument/preload/watcher.h"

static bool watching;
// Both stand in for MPI_ERRORS_ARE_FATAL: where nobody has set a handler, and where the program
// has.
static MPI_Errhandler by_default, by_choice;
static bool self_has_handler;
static pthread_mutex_t changing = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

static int really_set(Entry entry, MPI_Comm comm, MPI_Errhandler handler)
{
    static Callee routine = {.name = "MPI_Comm_set_errhandler"};
    return ((int (*)(MPI_Comm, MPI_Errhandler))next_function(&routine, entry))(comm, handler);
}

static int really_get(Entry entry, MPI_Comm comm, MPI_Errhandler *handler)
{
    static Callee routine = {.name = "MPI_Comm_get_errhandler"};
    return ((int (*)(MPI_Comm, MPI_Errhandler *))next_function(&routine, entry))(comm, handler);
}

static bool has_handler(MPI_Comm comm, MPI_Errhandler wanted)
{
    MPI_Errhandler present;
    if (really_get(ENTRY_PMPI, comm, &present) != MPI_SUCCESS)
        return false;
    bool same = present == wanted;
    PMPI_Errhandler_free(&present);
    return same;
}

static void on_error(MPI_Comm *comm, int *code, ...)
{
    static char reason[120];
    static Ending ending = {reason, true, NULL};
    char text[MPI_MAX_ERROR_STRING] = "";
    int kind, length;
    if (PMPI_Error_class(*code, &kind) == MPI_SUCCESS)
        PMPI_Error_string(kind, text, &length);
    snprintf(reason, sizeof reason, "had the MPI error \"%.90s\"", text);
    watcher_report_ending(&ending);
    really_set(ENTRY_PMPI, *comm, MPI_ERRORS_ARE_FATAL);
    PMPI_Comm_call_errhandler(*comm, *code);
}

// MPICH gives the error of a communicator without a handler to the one that MPI_COMM_WORLD has by
// then, or since release 4.1 to that of MPI_COMM_SELF if it has one.
static void on_error_by_default(MPI_Comm *comm, int *code, ...)
{
#ifdef MPICH_NUMVERSION
    MPI_Comm heir =
        self_has_handler && MPICH_NUMVERSION >= 40100000 ? MPI_COMM_SELF : MPI_COMM_WORLD;
    if (!has_handler(heir, by_default)) {
        call_in_progress.failed = true;
        if (has_handler(heir, MPI_ERRORS_RETURN))
            call_in_progress.owed_error = *code;
        else
            PMPI_Comm_call_errhandler(heir, *code);
        return;
    }
#endif
    on_error(comm, code);
}

static int set_handler(Entry entry, MPI_Comm comm, MPI_Errhandler handler)
{
    pthread_mutex_lock(&changing);
    int outcome =
        really_set(entry, comm, watching && handler == MPI_ERRORS_ARE_FATAL ? by_choice : handler);
    self_has_handler |= comm == MPI_COMM_SELF && outcome == MPI_SUCCESS;
    pthread_mutex_unlock(&changing);
    return outcome;
}

// The program will free what it gets, so MPI itself must hand out the reference to its own handler.
static int get_handler(Entry entry, MPI_Comm comm, MPI_Errhandler *handler)
{
    pthread_mutex_lock(&changing);
    int outcome = really_get(entry, comm, handler);
    if (outcome == MPI_SUCCESS && watching && (*handler == by_default || *handler == by_choice)) {
        MPI_Errhandler stand_in = *handler;
        outcome = really_set(ENTRY_PMPI, comm, MPI_ERRORS_ARE_FATAL);
        if (outcome == MPI_SUCCESS)
            outcome = really_get(ENTRY_PMPI, comm, handler);
        really_set(ENTRY_PMPI, comm, stand_in);
        PMPI_Errhandler_free(&stand_in);
    }
    pthread_mutex_unlock(&changing);
    return outcome;
}

// Setting a handler cannot be undone in MPICH, where MPI_COMM_SELF follows MPI_COMM_WORLD until it
// has its own. So it is left alone there.
#ifdef MPICH_NUMVERSION
enum { PREDEFINED = 1 };
#else
enum { PREDEFINED = 2 };
#endif

static MPI_Comm predefined(int number)
{
    return number == 0 ? MPI_COMM_WORLD : MPI_COMM_SELF;
}

void fatal_errors_watch(void)
{
    watching = PMPI_Comm_create_errhandler(on_error, &by_choice) == MPI_SUCCESS &&
               PMPI_Comm_create_errhandler(on_error_by_default, &by_default) == MPI_SUCCESS;
    for (int i = 0; i < PREDEFINED && watching; i++)
        if (has_handler(predefined(i), MPI_ERRORS_ARE_FATAL))
            really_set(ENTRY_PMPI, predefined(i), by_default);
}

void fatal_errors_unwatch(void)
{
    if (!watching)
        return;
    for (int i = 0; i < 2; i++)
        if (has_handler(predefined(i), by_default) || has_handler(predefined(i), by_choice))
            really_set(ENTRY_PMPI, predefined(i), MPI_ERRORS_ARE_FATAL);
    watching = false;
    PMPI_Errhandler_free(&(MPI_Errhandler){by_default});
    PMPI_Errhandler_free(&(MPI_Errhandler){by_choice});
}

static MPI_Errhandler set_aside[2];

void errors_return_begin(void)
{
    for (int i = 0; i < 2; i++)
        if ((i < PREDEFINED || self_has_handler) &&
            really_get(ENTRY_PMPI, predefined(i), &set_aside[i]) == MPI_SUCCESS)
            really_set(ENTRY_PMPI, predefined(i), MPI_ERRORS_RETURN);
        else
            set_aside[i] = MPI_ERRHANDLER_NULL;
}

void errors_return_end(void)
{
    for (int i = 0; i < 2; i++)
        if (set_aside[i] != MPI_ERRHANDLER_NULL) {
            really_set(ENTRY_PMPI, predefined(i), set_aside[i]);
            PMPI_Errhandler_free(&set_aside[i]);
        }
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
