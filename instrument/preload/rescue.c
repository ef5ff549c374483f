#include "instrument/preload/rescue.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/code/unwinder.h"
#include "instrument/html/page.h"
#include "instrument/machine/host.h"
#include "instrument/pmpi/whereabouts.h"
#include "instrument/preload/outputs.h"
#include "instrument/preload/sampler.h"
#include "instrument/preload/settings.h"
#include "instrument/preload/system_calls.h"
#include "instrument/profile/ledger.h"
#include "instrument/profile/parts.h"
#include "instrument/profile/profile.h"
#include "instrument/profile/sites.h"
#include "instrument/region.h"

// What all ranks together may ask of the file system in a second.
enum { LOOKS_A_SECOND = 400, SAVES_A_SECOND = 20 };
enum { MOST_RANKS_ASSEMBLED = 512 };
static const double LONG_WAIT_SECONDS = 0.6, LONGEST_INTERVAL = 60;

static char *folder, *flag;
static Label job;
static int my_rank, ranks;
static bool saves_unasked, has_answered;
static double looked_at, saved_at, save_cost;

void rescue_start(const Exchange *exchange)
{
    const char *record = setting(SETTING_JSON, "");
    struct stat facts;
    uint64_t key = key_mix(key_mix(machine_identity(), (uint64_t)getpid()), (uint64_t)time(NULL));
    exchange_reduce(exchange, &key, 1, MPI_UINT64_T, MPI_BXOR);
    job = label("%016llx", (unsigned long long)key);
    my_rank = exchange->rank;
    ranks = exchange->size;
    saves_unasked = record[0] && (stat(record, &facts) != 0 || S_ISREG(facts.st_mode));
    char *here = getcwd(NULL, 0);
    folder = saves_unasked ? text_format("%s" PARTS_ENDING, record)
                           : text_format("%s/gridmul-profile.json" PARTS_ENDING, here ? here : ".");
    flag = text_format("%s/%s.flag", folder, job.text);
    saved_at = clock_now();
    free(here);
}

static json_t *describe_running(const Capture *capture, double now)
{
    int site = system_call_in_progress();
    uintptr_t sampled = sampler_latest_address(now);
    if (capture)
        return json_pack("[II]", (json_int_t)capture->registers.address,
                         (json_int_t)unwinder_follow(capture).caller);
    if (site >= 0)
        return json_pack("{ss so}", "call", site_numbered(site)->routine->name, "addresses",
                         site_addresses(site_numbered(site)));
    return sampled ? json_pack("[Ii]", (json_int_t)sampled, 0) : NULL;
}

static json_t *describe_rank(const Ending *ending)
{
    // A thread that has crashed, or is held in a signal handler, may never give up the lock.
    bool locked;
    for (double since = clock_now(); !(locked = ledger_try_lock());)
        if (ending && clock_now() - since > 0.1)
            break;
    double now = clock_now();
    json_t *rank = profile_so_far(), *state = whereabouts_describe(now);
    const Capture *capture = ending ? ending->capture : NULL;
    put(rank, "state", state = state ? state : json_object());
    if (capture || !json_is_true(get(state, "in_mpi")))
        put(state, "running", describe_running(capture, now));
    put_flag(state, "crashed", capture != NULL);
    put_flag(state, "at_the_end", has_answered);
    put(rank, "communicators", peers_describe());
    if (locked)
        ledger_unlock();
    return rank;
}

static void save_part(const Ending *ending)
{
    static json_t *heading;
    double begin = clock_now();
    heading = heading ? heading : outputs_begin_record(PART_FORMAT, ranks);
    json_t *part = json_copy(heading);
    char *path = part_path(folder, job.text, my_rank), *mark = text_format("%s.last", path);
    put(part, "rank", describe_rank(ending));
    if (ending) {
        struct timespec now;
        clock_gettime(CLOCK_REALTIME, &now);
        json_t *facts = member_object(part, "ending");
        put(facts, "reason",
            ending->own ? json_sprintf("rank %d %s", my_rank, ending->reason)
                        : json_string(ending->reason));
        put_whole(facts, "rank", ending->own ? (double)my_rank : NAN);
        put_figure(facts, "time", (double)now.tv_sec + 1e-9 * (double)now.tv_nsec);
    }
    mkdir(folder, 0777);
    if (record_save(part, path, "", &(Status){0}) && has_answered)
        close(open(mark, O_CREAT | O_WRONLY | O_CLOEXEC, 0666));
    json_decref(part);
    free(path);
    free(mark);
    saved_at = clock_now();
    save_cost = saved_at - begin;
}

static double look_interval(void)
{
    return fmax(0.1, (double)ranks / LOOKS_A_SECOND);
}

// Ever more seldom, and once in each long wait, which may be a deadlock.
static bool save_is_due(double now)
{
    double rested = now - saved_at, stuck_since = INFINITY;
    if (rested < fmax(200 * save_cost, (double)ranks / SAVES_A_SECOND))
        return false;
    if (ledger_try_lock()) {
        stuck_since = whereabouts_stuck_since(now);
        ledger_unlock();
    }
    return rested > fmin(LONGEST_INTERVAL, fmax(1, saved_at - ledger.begin)) ||
           (now - stuck_since > LONG_WAIT_SECONDS && saved_at - stuck_since < LONG_WAIT_SECONDS);
}

void rescue_keep_up(double now)
{
    if (has_answered || now - looked_at < look_interval())
        return;
    looked_at = now;
    has_answered = access(flag, F_OK) == 0;
    if (has_answered || (saves_unasked && save_is_due(now)))
        save_part(NULL);
}

static bool all_answer_by(double deadline)
{
    int rank = 0;
    while (rank < ranks && clock_now() < deadline) {
        char *mark = text_format("%s/%s.%d.last", folder, job.text, rank);
        if (access(mark, F_OK) == 0)
            rank++;
        else
            usleep(10000);
        free(mark);
    }
    return rank == ranks;
}

static void assemble(double deadline)
{
    static Outputs outputs;
    bool complete = all_answer_by(deadline);
    json_t *record = ranks <= MOST_RANKS_ASSEMBLED
                         ? parts_assemble(folder, job.text, my_rank, &(Status){0})
                         : NULL;
    if (record) {
        outputs_choose(&outputs);
        outputs_deliver(&outputs, record);
    }
    if (record && complete)
        parts_remove(folder);
    else
        dprintf(STDERR_FILENO, "gridmul: for what the ranks have saved, run gridmul report %.*s\n",
                (int)(strlen(folder) - strlen(PARTS_ENDING)), folder);
    json_decref(record);
    unlink(flag);
}

void rescue_now(const Ending *ending)
{
    double patience = fmin(10, 0.5 + 2 * look_interval()), deadline = clock_now() + patience;
    if (!has_answered) {
        has_answered = true;
        mkdir(folder, 0777);
        int raised = open(flag, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);
        if (raised < 0 && errno != EEXIST)
            dprintf(STDERR_FILENO, "gridmul: warning: no profile: cannot write in %s: %m\n",
                    folder);
        save_part(ending);
        if (close(raised) == 0)
            assemble(deadline);
    }
    // A launcher kills every rank as soon as one has ended.
    while (access(flag, F_OK) == 0 && clock_now() < deadline + 5)
        usleep(10000);
}

void rescue_discard(void)
{
    parts_remove(folder);
}
