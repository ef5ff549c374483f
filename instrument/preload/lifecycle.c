// The profile of another program runs from the end of its MPI_Init to the start of its
// MPI_Finalize.
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/base/report.h"
#include "instrument/base/system_file.h"
#include "instrument/base/text.h"
#include "instrument/machine/counters.h"
#include "instrument/machine/host.h"
#include "instrument/machine/launcher.h"
#include "instrument/machine/mpi_library.h"
#include "instrument/pmpi/call.h"
#include "instrument/preload/settings.h"
#include "instrument/profile/exchange.h"
#include "instrument/profile/profile.h"
#include "instrument/record/record.h"
#include "instrument/record/summary.h"
#include "instrument/region.h"
#include "instrument/text/text_report.h"

static enum { NOT_STARTED, RUNNING, FINISHED } state;
static pid_t profiled_process;

static const char *setting(const char *variable, const char *fallback)
{
    const char *value = getenv(variable);
    return value && value[0] ? value : fallback;
}

__attribute__((constructor)) static void on_load(void)
{
    counters_open();
}

__attribute__((destructor)) static void on_unload(void)
{
    struct rusage children;
    getrusage(RUSAGE_CHILDREN, &children);
    bool is_the_program =
        strtol(setting(SETTING_PROCESS, "0"), NULL, 10) == getpid() && children.ru_minflt == 0;
    if (launcher_rank() == 0 && state == RUNNING && profiled_process == getpid())
        fputs("gridmul: warning: no profile, since the program ended without MPI_Finalize\n",
              stderr);
    else if (launcher_rank() == 0 && state == NOT_STARTED && is_the_program)
        fputs("gridmul: warning: no profile, since the program did not call MPI_Init from a shared "
              "library\n",
              stderr);
}

static int count_mpi_library(struct dl_phdr_info *library, size_t size, void *count)
{
    (void)size;
    *(int *)count +=
        strstr(library->dlpi_name, "/libmpi.so") || strstr(library->dlpi_name, "/libmpich.so");
    return 0;
}

// Handles and constants differ between MPI libraries, so a mixture would crash obscurely.
static void refuse_other_mpi(void)
{
    int libraries = 0;
    dl_iterate_phdr(count_mpi_library, &libraries);
    if (libraries < 2)
        return;
    if (launcher_rank() == 0)
        fprintf(stderr,
                "gridmul: error: %s uses another MPI library than gridmul does; build gridmul "
                "with the same mpicc (make MPICC=...)\n",
                program_invocation_short_name);
    _exit(EXIT_MACHINE);
}

static int initialise(int *argc, char ***argv, int required, int *provided)
{
    static const CallSite INIT = {.name = "MPI_Init"};
    bool outermost = !call_in_progress.site;
    refuse_other_mpi();
    call_in_progress.site = &INIT;
    int outcome = provided ? ((int (*)(int *, char ***, int, int *))next_definition(
                                 "PMPI_Init_thread"))(argc, argv, required, provided)
                           : ((int (*)(int *, char ***))next_definition("PMPI_Init"))(argc, argv);
    if (!outermost)
        return outcome;
    call_in_progress.site = NULL;
    if (outcome != MPI_SUCCESS)
        return outcome;
    int size;
    Status status = {0};
    PMPI_Comm_size(MPI_COMM_WORLD, &size);
    if (!launcher_matches(size, mpi_library_name(), &status) && launcher_rank() == 0)
        fprintf(stderr, "gridmul: warning: %s\n", status.message);
    profile_start(&(ProfileOptions){strcmp(setting(SETTING_DETAIL, ""), "off") != 0, NULL,
                                    setting(SETTING_TRACE, "")});
    profiled_process = getpid();
    state = RUNNING;
    return outcome;
}

static void describe_program(json_t *record)
{
    static const char *const PATHS[][2] = {
        {"json", SETTING_JSON}, {"html", SETTING_HTML}, {"trace", SETTING_TRACE}};
    char line[4096] = "";
    json_t *output = member_object(member_object(record, "config"), "output");
    json_t *machine = member_object(record, "machine"), *hosts = json_object();
    json_t *command = member_array(record, "command");
    put_text(output, "profile", setting(SETTING_DETAIL, "summary"));
    for (int i = 0; i < COUNT_OF(PATHS); i++)
        put_text(output, PATHS[i][0], setting(PATHS[i][1], NULL));
    system_file_read("/proc/self/cmdline", line, sizeof line - 1);
    for (const char *word = line; *word; word += strlen(word) + 1)
        append_text(command, "%s", word);
    int64_t threads = 1;
    bool oversubscribed = false;
    FOR_EACH (rank, get(record, "profile.ranks")) {
        const char *host = get_text(rank, "host");
        int64_t before = json_integer_value(json_object_get(hosts, host)),
                cpus = get_count(rank, "host_cpus");
        put_count(hosts, host, before + get_count(rank, "threads"));
        bool crowded = before + get_count(rank, "threads") > cpus;
        oversubscribed |= crowded;
        if (crowded && json_array_size(get(record, "warnings")) < 4 && before <= cpus)
            append_text(get(record, "warnings"),
                        "%s is oversubscribed: it has more threads than its %lld CPUs, so much of "
                        "the waiting is for a core",
                        host, (long long)cpus);
        threads = get_count(rank, "threads") > threads ? get_count(rank, "threads") : threads;
    }
    put_count(machine, "ranks", (int64_t)json_array_size(get(record, "profile.ranks")));
    put_count(machine, "nodes", (int64_t)json_object_size(hosts));
    put_count(machine, "threads", threads);
    put_flag(machine, "oversubscribed", oversubscribed);
    machine_describe(machine);
    json_decref(hosts);
}

static void finish_profile(void)
{
    int rank;
    Status status = {0};
    json_t *record = record_create("gridmul-profile");
    // The program may have chosen a locale with a decimal comma.
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), own = uselocale(plain);
    state = FINISHED;
    PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    profile_finish(record, NAN, &status);
    if (rank == 0) {
        describe_program(record);
        summary_add(record);
        fflush(stdout);
        print_record(stderr, record);
        record_print_warnings(record, 0);
        record_save(record, setting(SETTING_JSON, ""), setting(SETTING_HTML, ""), &status);
        status_report(&status);
    }
    json_decref(record);
    uselocale(own);
    freelocale(plain);
    exchange_settle_connections();
}

// Standard callers and Fortran pass no name, which leaves garbage where it would be. Writing it to
// a pipe finds out whether it can be read, without a fault.
static bool read_region_name(const char *untrusted, char *name)
{
    static int ends[2] = {-1, -1};
    ssize_t length = 0;
    ledger_lock();
    if (ends[0] >= 0 || pipe2(ends, O_CLOEXEC) == 0)
        for (size_t part = 0; length < REGION_NAME_SIZE - 1 && !memchr(name, '\0', (size_t)length);
             length += (ssize_t)part) {
            part = 4096 - (uintptr_t)(untrusted + length) % 4096;
            part = part < (size_t)(REGION_NAME_SIZE - 1 - length)
                       ? part
                       : (size_t)(REGION_NAME_SIZE - 1 - length);
            if (write(ends[1], untrusted + length, part) <= 0 ||
                read(ends[0], name + length, part) <= 0)
                break;
        }
    ledger_unlock();
    name[length] = '\0';
    for (const char *c = name; *c; c += text_utf8_length(c))
        if (text_utf8_length(c) == 0 || (iscntrl((unsigned char)*c) && !isspace((unsigned char)*c)))
            return false;
    return name[0] != '\0';
}

EXPORTED int MPI_Pcontrol(const int level, ...)
{
    char name[REGION_NAME_SIZE];
    va_list arguments;
    va_start(arguments, level);
    if ((level == 1 || level == -1) && state == RUNNING &&
        read_region_name(va_arg(arguments, const char *), name))
        (level == 1 ? region_enter : region_leave)(name);
    va_end(arguments);
    return MPI_SUCCESS;
}

EXPORTED int PMPI_Init(int *argc, char ***argv)
{
    return initialise(argc, argv, 0, NULL);
}

EXPORTED int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    return initialise(argc, argv, required, provided);
}

EXPORTED int PMPI_Finalize(void)
{
    if (state == RUNNING)
        finish_profile();
    return ((int (*)(void))next_definition("PMPI_Finalize"))();
}

EXPORTED int MPI_Init(int *argc, char ***argv) __attribute__((alias("PMPI_Init")));
EXPORTED int MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
    __attribute__((alias("PMPI_Init_thread")));
EXPORTED int MPI_Finalize(void) __attribute__((alias("PMPI_Finalize")));
