// MPI_Pcontrol. Level 0 pauses the profile and level 1 resumes it, as in the standard. With a name,
// levels 1 and -1 enter and leave a region, as in IPM.
#include <ctype.h>
#include <mpi.h>
#include <string.h>

#include "instrument/base/text.h"
#include "instrument/code/capture.h"
#include "instrument/preload/guest.h"
#include "instrument/profile/peers.h"
#include "instrument/profile/timekeeping.h"
#include "instrument/region.h"

enum { LONGEST_FORTRAN_NAME = 1024 };

// Callers that pass no name leave garbage where it would be.
static bool read_name(const char *untrusted, size_t length, char name[REGION_NAME_SIZE])
{
    length = length < REGION_NAME_SIZE ? length : REGION_NAME_SIZE - 1;
    name[memory_peek(name, (uintptr_t)untrusted, length)] = '\0';
    for (const char *c = name; *c; c += text_utf8_length(c))
        if (text_utf8_length(c) == 0 || (iscntrl((unsigned char)*c) && !isspace((unsigned char)*c)))
            return false;
    return name[0] != '\0';
}

// Traffic that is added up during the pause would be left out, even if it is from before.
static void pause_profile(void)
{
    ledger_lock();
    peers_flush();
    ledger_unlock();
    ledger_pause(true);
}

static void control(int level, const char *untrusted, size_t length, bool padded)
{
    char name[REGION_NAME_SIZE];
    if (level == 0)
        pause_profile();
    else if (level == 1 && ledger_is_paused())
        ledger_pause(false);
    else if ((level == 1 || level == -1) && read_name(untrusted, length, name))
        (level == 1 ? region_enter : region_leave)(padded ? text_trim(name) : name);
}

static int control_and_pass_on(Entry entry, int level, const char *name, size_t length, bool padded)
{
    static Callee routine = {.name = "MPI_Pcontrol"};
    bool outermost = !call_in_progress.routine;
    Visit visit = visit_begin();
    if (outermost && ledger.begin > 0)
        control(level, name, length, padded);
    int outcome = ((int (*)(int, ...))next_function(&routine, entry))(level, padded ? "" : name);
    visit_end(&visit);
    return outcome;
}

EXPORTED int MPI_Pcontrol(const int level, ...)
{
    va_list arguments;
    va_start(arguments, level);
    const char *name = va_arg(arguments, const char *);
    va_end(arguments);
    return control_and_pass_on(ENTRY_MPI, level, name, SIZE_MAX, false);
}

// Bindings come this way, and pass no name.
EXPORTED int PMPI_Pcontrol(const int level, ...)
{
    return control_and_pass_on(ENTRY_PMPI, level, NULL, 0, false);
}

// So Fortran's call is taken before its binding.
EXPORTED void mpi_pcontrol_(const MPI_Fint *level, const char *name, size_t length);
void mpi_pcontrol_(const MPI_Fint *level, const char *name, size_t length)
{
    control_and_pass_on(ENTRY_MPI, *level, name,
                        (uint32_t)length <= LONGEST_FORTRAN_NAME ? (uint32_t)length : 0, true);
}
