#include "instrument/tally/tally.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/base/output_file.h"
#include "instrument/base/report.h"
#include "instrument/base/version.h"
#include "instrument/machine/host.h"
#include "instrument/machine/launcher.h"
#include "instrument/region.h"
#include "instrument/tally/opened.h"
#include "instrument/text/text_report.h"

enum { SLOTS = 8192, MOST_SHAPES = SLOTS / 2 };

typedef struct {
    Shape shape;
    int64_t calls;
    double seconds, flops;
} Entry;

// A routine's calls from one place: the program itself, the outermost call, or anywhere deeper.
typedef struct {
    const char *routine, *caller; // NULL for the program
    int64_t calls, handled;
    double seconds, gridmul_seconds;
} Use;

enum { MOST_USES = 1024 };
static const char DEEPER[] = "";
static const char OPENED_BY_NAME[] =
    "the program opened ScaLAPACK by name, as ctypes and dlopen do. Its calls through that handle "
    "go past the drop-in, so they are neither taken nor listed; only those that ScaLAPACK makes in "
    "turn are. Open it with RTLD_GLOBAL, and look routines up in ctypes.CDLL(None) or RTLD_DEFAULT";

static Use uses[MOST_USES];
static int use_count;
static _Thread_local Timing *innermost;
static double mpi_start = NAN;
static Entry entries[SLOTS];
static int shape_count;
static struct {
    int64_t calls;
    double seconds;
} totals[2]; // forwarded, and handled
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char path[2 * PATH_MAX];
static pid_t owner;
static bool prints, is_the_program;

// The program may change its working directory, and its children inherit these tables.
__attribute__((constructor)) static void read_requests(void)
{
    const char *report = getenv(PGEMM_REPORT_VARIABLE), *printer = getenv(PGEMM_PRINT_VARIABLE);
    char folder[PATH_MAX] = "";
    if (launcher_rank() != 0)
        return;
    if (report && report[0] && report[0] != '/' && getcwd(folder, sizeof folder))
        snprintf(path, sizeof path, "%s/%s", folder, report);
    else if (report)
        snprintf(path, sizeof path, "%s", report);
    owner = getpid();
    prints = printer;
    is_the_program = printer && strtol(printer, NULL, 10) == owner;
}

bool tally_is_wanted(void)
{
    return prints || path[0];
}

void tally_start_clock(void)
{
    mpi_start = isnan(mpi_start) ? clock_now() : mpi_start;
}

void tally_begin(Timing *timing, const char *routine, bool is_driver)
{
    *timing = (Timing){routine, is_driver, clock_now(), 0, innermost};
    innermost = timing;
}

static void count_shape(const Shape *shape, double flops, double seconds)
{
    uint64_t slot =
        key_mix(key_mix((uint64_t)shape->m, (uint64_t)shape->n), (uint64_t)shape->k) % SLOTS;
    while (entries[slot].calls > 0 && memcmp(&entries[slot].shape, shape, sizeof *shape) != 0)
        slot = (slot + 1) % SLOTS;
    if (entries[slot].calls > 0 || shape_count < MOST_SHAPES) {
        shape_count += entries[slot].calls == 0;
        entries[slot] =
            (Entry){*shape, entries[slot].calls + 1, entries[slot].seconds + seconds, flops};
    }
}

// A driver that another one calls is looked through, so that its routines show under the first.
static const char *caller_of(const Timing *timing)
{
    const Timing *outer = timing->outer;
    while (outer && outer->outer && outer->is_driver)
        outer = outer->outer;
    return !outer ? NULL : outer->outer || timing->is_driver ? DEEPER : outer->routine;
}

static void count_use(Use added)
{
    Use *use = uses;
    while (use < uses + use_count && (use->routine != added.routine || use->caller != added.caller))
        use++;
    if (use == uses + MOST_USES)
        return;
    use_count += use == uses + use_count;
    *use = (Use){added.routine,
                 added.caller,
                 use->calls + 1,
                 use->handled + added.handled,
                 use->seconds + added.seconds,
                 use->gridmul_seconds + added.gridmul_seconds};
}

void tally_end(Timing *timing, const Shape *shape, double flops)
{
    double seconds = clock_now() - timing->begin;
    bool handled = shape && !shape->reason;
    double gridmul_seconds = handled ? seconds : timing->gridmul_seconds;
    innermost = timing->outer;
    if (innermost)
        innermost->gridmul_seconds += gridmul_seconds;
    pthread_mutex_lock(&lock);
    count_use((Use){timing->routine, caller_of(timing), 1, handled, seconds, gridmul_seconds});
    if (shape) {
        count_shape(shape, flops, seconds);
        totals[handled].calls++;
    }
    if (!innermost) {
        totals[true].seconds += gridmul_seconds;
        totals[false].seconds += seconds - gridmul_seconds;
    }
    pthread_mutex_unlock(&lock);
}

static json_t *row_named(json_t *rows, const char *routine)
{
    FOR_EACH (row, rows)
        if (text_is(row, "routine", routine))
            return row;
    json_t *row = append_object(rows);
    put_text(row, "routine", routine);
    return row;
}

static void add_use(json_t *rows, const Use *use)
{
    json_t *row = row_named(rows, use->routine);
    add_count(row, "calls", use->calls);
    add_count(row, "handled", use->handled);
    add_figure(row, "seconds", use->seconds);
    add_figure(row, "gridmul_seconds", use->gridmul_seconds);
}

static void describe_uses(json_t *record)
{
    json_t *routines = member_array(record, "routines"),
           *outermost = member_array(record, "called_by_program");
    for (const Use *use = uses; use < uses + use_count; use++) {
        add_use(routines, use);
        if (use->caller != DEEPER)
            add_use(use->caller ? member_array(row_named(outermost, use->caller), "beneath")
                                : outermost,
                    use);
    }
    sort_by_figure(routines, "seconds", true);
    sort_by_figure(outermost, "seconds", true);
    FOR_EACH (row, outermost)
        sort_by_figure(member_array(row, "beneath"), "seconds", true);
}

static void describe_entry(json_t *row, const Entry *entry)
{
    Shape shape = entry->shape;
    put_text(row, "routine", shape.routine);
    put_text(row, "transa", (char[]){(char)shape.transa, '\0'});
    put_text(row, "transb", (char[]){(char)shape.transb, '\0'});
    put_text(row, "side", (char[]){(char)shape.side, '\0'});
    put_text(row, "uplo", (char[]){(char)shape.uplo, '\0'});
    put_count(row, "m", shape.m);
    put_count(row, "n", shape.n);
    put_count(row, "k", shape.k);
    put_count(row, "calls", entry->calls);
    put_figure(row, "seconds", entry->seconds);
    put_figure(row, "gflops",
               entry->flops > 0 ? entry->flops * (double)entry->calls / entry->seconds / 1e9 : NAN);
    put_text(row, "ran_by", shape.reason ? "scalapack" : "gridmul");
    put_text(row, "reason", shape.reason);
}

static json_t *describe(void)
{
    json_t *record = json_object();
    int64_t listed = 0;
    put_text(record, "format", "gridmul-pgemm");
    put_count(record, "version", FORMAT_VERSION);
    member_array(record, "warnings");
    put(record, "command", own_command());
    host_describe(member_object(record, "machine"));
    put_count(record, "handled", totals[1].calls);
    put_count(record, "forwarded", totals[0].calls);
    put_figure(record, "handled_seconds", totals[1].seconds);
    put_figure(record, "forwarded_seconds", totals[0].seconds);
    put_figure(record, "wall_seconds", clock_now() - mpi_start);
    describe_uses(record);
    json_t *shapes = member_array(record, "shapes");
    for (const Entry *entry = entries; entry < entries + SLOTS; listed += entry++->calls)
        if (entry->calls > 0)
            describe_entry(append_object(shapes), entry);
    sort_by_figure(shapes, "seconds", true);
    put_count(record, "unlisted_calls", totals[0].calls + totals[1].calls - listed);
    return record;
}

// A script around the program has this library too, and must not replace the program's report.
__attribute__((destructor)) static void report(void)
{
    Status status = {0};
    if (!tally_is_wanted() || owner != getpid())
        return;
    Presence presence = scalapack_presence();
    if (use_count == 0 && presence == SCALAPACK_ABSENT) {
        if (is_the_program)
            fputs(
                "gridmul: warning: the program called no routine that the drop-in replaces; if its "
                "ScaLAPACK is static, link it again with -lgridmul-pgemm before that\n",
                stderr);
        return;
    }
    json_t *record = describe();
    if (presence == SCALAPACK_OPENED_BY_NAME)
        append_text(get(record, "warnings"), "%s", OPENED_BY_NAME);
    if (presence == SCALAPACK_OPENED_BY_NAME && prints)
        fprintf(stderr, "gridmul: warning: %s\n", OPENED_BY_NAME);
    if (prints)
        print_pgemm_routines(stderr, record);
    if (path[0] && !output_file_write(path, json_write_indented, record, &status))
        status_report(&status);
    json_decref(record);
}
