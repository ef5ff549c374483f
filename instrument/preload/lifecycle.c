// The profile of another program runs from the end of its MPI_Init to its MPI_Finalize.
#include <errno.h>
#include <link.h>
#include <math.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "instrument/base/report.h"
#include "instrument/base/text.h"
#include "instrument/machine/counters.h"
#include "instrument/machine/launcher.h"
#include "instrument/machine/mpi_library.h"
#include "instrument/pmpi/call.h"
#include "instrument/preload/endings.h"
#include "instrument/preload/fatal_errors.h"
#include "instrument/preload/guest.h"
#include "instrument/preload/outputs.h"
#include "instrument/preload/roll_call.h"
#include "instrument/preload/settings.h"
#include "instrument/preload/watcher.h"
#include "instrument/profile/profile.h"
#include "instrument/profile/sites.h"
#include "instrument/record/program.h"
#include "instrument/region.h"

static enum { NOT_STARTED, RUNNING, INCOMPLETE, FINISHED } state;
static bool has_session;
static Exchange *exchange;
static Outputs outputs;

static const char *why_not_started(void)
{
    struct rusage children;
    int initialised = 0;
    PMPI_Initialized(&initialised);
    getrusage(RUSAGE_CHILDREN, &children);
    if (has_session)
        return "uses MPI Sessions without MPI_Init, which the profiler needs for MPI_COMM_WORLD";
    if (initialised)
        return "took MPI's functions from the library itself, as with dlopen and dlsym; link it to "
               "MPI, or look them up in RTLD_DEFAULT";
    // A script's children may have been profiled.
    bool is_the_program =
        strtol(setting(SETTING_PROCESS, "0"), NULL, 10) == getpid() && children.ru_minflt == 0;
    return is_the_program ? "did not call MPI_Init from a shared library" : NULL;
}

static void on_end(int code, void *unused)
{
    static const Ending EXIT = {"ended without MPI_Finalize", true, NULL};
    (void)code, (void)unused;
    if (state == RUNNING)
        watcher_report_ending(&EXIT);
    else if (state == NOT_STARTED && launcher_rank() == 0 && why_not_started())
        fprintf(stderr, "gridmul: warning: no profile, since the program %s\n", why_not_started());
}

__attribute__((constructor)) static void on_load(void)
{
    int error = errno;
    arguments_are_trusted = false;
    counters_open();
    // Unlike a destructor, this runs after those of all libraries, which may still end MPI.
    on_exit(on_end, NULL);
    errno = error;
}

// Handles and constants differ between families of MPI, so a mixture would crash obscurely. Within
// one, the library that was loaded first serves everyone.
static int check_mpi_library(struct dl_phdr_info *library, size_t size, void *ours_is_first)
{
    const char *path = library->dlpi_name, *program = program_invocation_short_name;
    char *mismatch = mpi_mismatch(program, path);
    int *first = ours_is_first;
    (void)size;
    if (mismatch && launcher_rank() == 0)
        fprintf(stderr, ERROR_PREFIX "%s\n", mismatch);
    if (mismatch)
        _exit(EXIT_MACHINE);
    if (mpi_abi_of(path) && *first < 0)
        *first = mpi_is_ours(path);
    else if (mpi_abi_of(path) && *first && launcher_rank() == 0)
        fprintf(stderr,
                "gridmul: warning: %s runs on gridmul's MPI library in place of %s, which it loads "
                "too late; name the program itself after --, or build gridmul with that MPI\n",
                program, path);
    return 0;
}

// A child may have been forked while another thread held the lock.
static void leave_child_alone(void)
{
    ledger.counting = false;
    ledger.begin = 0;
    state = FINISHED;
}

static void start_profile(const Exchange *world)
{
    // All ranks take part in a trace, though each may have been given other options.
    int traced = world->rank == 0 && setting(SETTING_TRACE, NULL);
    exchange_reduce(world, &traced, 1, MPI_INT, MPI_MAX);
    snprintf(outputs.trace, sizeof outputs.trace, "%s",
             traced ? setting(SETTING_TRACE, "the root's") : "");
    capture_prepare();
    exchange = profile_start(&(ProfileOptions){strcmp(setting(SETTING_DETAIL, ""), "off") != 0,
                                               NULL, outputs.trace, watcher_describe});
    rescue_start(exchange);
    watcher_start();
    endings_watch();
    pthread_atfork(NULL, NULL, leave_child_alone);
}

// The others may never come, so the job is watched until they have.
static void await_the_others(const Callee *routine, const void *caller)
{
    static const Peers EVERYONE;
    int nothing = 0;
    ledger_lock();
    whereabouts_enter(sites_find(routine, caller), clock_now(),
                      (Partner){.need = NEEDS_ALL, .peers = &EVERYONE}, NULL, 0);
    ledger_unlock();
    exchange_reduce(exchange, &nothing, 1, MPI_INT, MPI_SUM);
    endings_unwatch();
    watcher_stop();
}

static void finish_profile(const Callee *routine, const void *caller)
{
    Status status = {0};
    profile_stop();
    await_the_others(routine, caller);
    exchange_leave_world(exchange);
    bool is_root = exchange->rank == 0;
    json_t *record =
        is_root ? outputs_begin_record("gridmul-profile", exchange->size) : json_object();
    if (is_root)
        outputs_choose(&outputs);
    profile_finish(record, NAN, &status);
    if (is_root) {
        program_conclude(record);
        fflush(stdout);
        outputs_deliver(&outputs, record);
        rescue_discard();
        status_report(&status);
    }
    json_decref(record);
    exchange_settle_connections(exchange);
    exchange_close(exchange);
}

static Callee finalize_routine = {.name = "MPI_Finalize"};
static const void *finalize_caller;

static void finish(void)
{
    if (state != RUNNING && state != INCOMPLETE)
        return;
    Visit visit = visit_begin();
    fatal_errors_unwatch();
    errors_return_begin();
    if (state == RUNNING)
        finish_profile(&finalize_routine, finalize_caller);
    state = FINISHED;
    roll_call_end();
    errors_return_end();
    visit_end(&visit);
}

// MPI_Finalize starts by deleting the attributes of MPI_COMM_SELF, the oldest last. The program's
// callbacks for its own may still communicate, so the profile must not wait for other ranks
// earlier.
static int on_finalize(MPI_Comm comm, int keyval, void *value, void *extra)
{
    (void)comm, (void)keyval, (void)value, (void)extra;
    finish();
    return MPI_SUCCESS;
}

static void start_if_all_can(void)
{
    int keyval;
    Exchange world;
    Status status = {0};
    Visit visit = visit_begin();
    on_main_thread = true;
    errors_return_begin();
    exchange_borrow_world(&world);
    if (!launcher_matches(world.size, mpi_library_name(), &status) && launcher_rank() == 0)
        fprintf(stderr, "gridmul: warning: %s\n", status.message);
    EXCHANGE(Comm_create_keyval, MPI_COMM_NULL_COPY_FN, on_finalize, &keyval, NULL);
    EXCHANGE(Comm_set_attr, MPI_COMM_SELF, keyval, NULL);
    EXCHANGE(Comm_free_keyval, &keyval);
    state = roll_call(&world) ? RUNNING : INCOMPLETE;
    if (state == RUNNING) {
        start_profile(&world);
        roll_call_end();
    }
    errors_return_end();
    if (state == RUNNING)
        fatal_errors_watch();
    visit_end(&visit);
}

static int initialise(Entry entry, int *argc, char ***argv, int required, int *provided)
{
    static Callee plain = {.name = "MPI_Init"}, threaded = {.name = "MPI_Init_thread"};
    const Callee *outer = call_in_progress.routine;
    dl_iterate_phdr(check_mpi_library, &(int){-1});
    call_in_progress.routine = &plain;
    int outcome = provided ? ((int (*)(int *, char ***, int, int *))next_function(
                                 &threaded, entry))(argc, argv, required, provided)
                           : ((int (*)(int *, char ***))next_function(&plain, entry))(argc, argv);
    call_in_progress.routine = outer;
    if (!outer && outcome == MPI_SUCCESS && state == NOT_STARTED)
        start_if_all_can();
    return outcome;
}

static int finalise(Entry entry, const void *caller)
{
    finalize_caller = finalize_caller ? finalize_caller : caller;
    // MPICH puts the callbacks off until the last session has ended.
    if (has_session)
        finish();
    return ((int (*)(void))next_function(&finalize_routine, entry))();
}

#define ENTRIES(prefix)                                                                            \
    EXPORTED int prefix##_Init(int *argc, char ***argv)                                            \
    {                                                                                              \
        return initialise(ENTRY_##prefix, argc, argv, 0, NULL);                                    \
    }                                                                                              \
    EXPORTED int prefix##_Init_thread(int *argc, char ***argv, int required, int *provided)        \
    {                                                                                              \
        return initialise(ENTRY_##prefix, argc, argv, required, provided);                         \
    }                                                                                              \
    EXPORTED int prefix##_Finalize(void)                                                           \
    {                                                                                              \
        return finalise(ENTRY_##prefix, __builtin_return_address(0));                              \
    }

ENTRIES(MPI)
ENTRIES(PMPI)

#if MPI_VERSION >= 4
EXPORTED int MPI_Session_init(MPI_Info info, MPI_Errhandler handler, MPI_Session *session)
{
    static Callee routine = {.name = "MPI_Session_init"};
    has_session = true;
    return ((int (*)(MPI_Info, MPI_Errhandler, MPI_Session *))next_function(&routine, ENTRY_MPI))(
        info, handler, session);
}
#endif
