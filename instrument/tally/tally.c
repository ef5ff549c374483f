#include "instrument/tally/tally.h"

#include <dlfcn.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/base/output_file.h"
#include "instrument/base/report.h"
#include "instrument/base/version.h"
#include "instrument/machine/launcher.h"
#include "instrument/region.h"
#include "instrument/text/text_report.h"

enum { SLOTS = 8192, MOST_SHAPES = SLOTS / 2 };

typedef struct {
    Shape shape;
    int64_t calls;
    double seconds, flops;
} Entry;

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

void tally_call(Shape shape, double flops, double seconds)
{
    uint64_t slot =
        key_mix(key_mix((uint64_t)shape.m, (uint64_t)shape.n), (uint64_t)shape.k) % SLOTS;
    pthread_mutex_lock(&lock);
    while (entries[slot].calls > 0 && memcmp(&entries[slot].shape, &shape, sizeof shape) != 0)
        slot = (slot + 1) % SLOTS;
    if (entries[slot].calls > 0 || shape_count < MOST_SHAPES) {
        shape_count += entries[slot].calls == 0;
        entries[slot] =
            (Entry){shape, entries[slot].calls + 1, entries[slot].seconds + seconds, flops};
    }
    totals[!shape.reason].calls++;
    totals[!shape.reason].seconds += seconds;
    pthread_mutex_unlock(&lock);
}

static void describe_entry(json_t *row, const Entry *entry)
{
    Shape shape = entry->shape;
    put_text(row, "routine", shape.routine);
    put_text(row, "transa", (char[]){(char)shape.transa, '\0'});
    put_text(row, "transb", (char[]){(char)shape.transb, '\0'});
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
    put_count(record, "handled", totals[1].calls);
    put_count(record, "forwarded", totals[0].calls);
    put_figure(record, "handled_seconds", totals[1].seconds);
    put_figure(record, "forwarded_seconds", totals[0].seconds);
    json_t *shapes = member_array(record, "shapes");
    for (const Entry *entry = entries; entry < entries + SLOTS; listed += entry++->calls)
        if (entry->calls > 0)
            describe_entry(append_object(shapes), entry);
    sort_by_figure(shapes, "seconds", true);
    put_count(record, "unlisted_calls", totals[0].calls + totals[1].calls - listed);
    return record;
}

static void write_record(FILE *out, const void *record)
{
    json_dumpf(record, out, JSON_INDENT(1));
    fputc('\n', out);
}

// A script around the program has this library too, and must not replace the program's report.
__attribute__((destructor)) static void report(void)
{
    Status status = {0};
    if (!tally_is_wanted() || owner != getpid())
        return;
    if (totals[0].calls + totals[1].calls == 0 && !dlsym(RTLD_NEXT, "pdgemm_")) {
        if (is_the_program)
            fputs("gridmul: warning: the program has no shared ScaLAPACK of its own to take calls "
                  "from; "
                  "link a static one again, with -lgridmul-pgemm before it\n",
                  stderr);
        return;
    }
    json_t *record = describe();
    if (prints)
        print_pgemm(stderr, record);
    if (path[0] && !output_file_write(path, write_record, record, &status))
        status_report(&status);
    json_decref(record);
}
