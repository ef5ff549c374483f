// Points as SLURM jobs: one array for each shape of ranks and threads. While a point is in the
// queue, running/ has its job's id in a .job file; its task leaves the exit code in an .exit file.
#include "app/study/study.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/base/output_file.h"
#include "instrument/base/system_file.h"
#include "instrument/base/text.h"

// SLURM's default MaxArraySize allows no more.
enum { LARGEST_ARRAY = 1000, SECONDS_FOR_SLURM = 120, TIMEOUT_EXIT = 124 };

typedef struct {
    const Study *study;
    Point *points[LARGEST_ARRAY];
    int count;
} Array;

// Returns what the command printed, or NULL with the status set. The caller frees it.
static char *ask_slurm(const Study *study, const Words *command, Status *status)
{
    char *log = study_path(study, "logs/slurm.log");
    Outcome outcome = process_run(command, log, SECONDS_FOR_SLURM);
    char *answer = process_read_log(log);
    free(log);
    if (outcome.code == 0)
        return answer;
    for (char *c = answer; (c = strchr(c, '\n'));)
        *c = ' ';
    const char *own = ERROR_PREFIX, *reason = text_trim(answer);
    status_set(status, EXIT_MACHINE,
               "%s failed: %.1000s; check that SLURM is there, and the [slurm] settings",
               command->items[0],
               reason + (strncmp(reason, own, strlen(own)) == 0 ? strlen(own) : 0));
    free(answer);
    return NULL;
}

// The ids of this user's waiting and running array tasks, as the keys of an object.
static json_t *queued_tasks(const Study *study, const char *cluster, Status *status)
{
    Words command = {0};
    words_add_split(&command, "squeue --noheader --all --array --format=%i");
    words_add(&command, "--user=%d", (int)getuid());
    if (cluster[0])
        words_add(&command, "--clusters=%s", cluster);
    char *answer = ask_slurm(study, &command, status), *rest = answer;
    json_t *tasks = json_object();
    for (char *line; (line = strsep(&rest, "\n"));)
        put_flag(tasks, text_trim(line), true);
    words_free(&command);
    free(answer);
    return tasks;
}

// `job` is an id, and perhaps a semicolon and its cluster.
static bool is_queued(const Study *study, char *job, json_t *queues, Status *status)
{
    char *rest = text_trim(job);
    const char *id = strsep(&rest, ";"), *cluster = rest ? rest : "";
    if (!json_object_get(queues, cluster))
        put(queues, cluster, queued_tasks(study, cluster, status));
    return json_object_get(json_object_get(queues, cluster), id) || status->code != 0;
}

bool slurm_collect(Study *study, Status *status)
{
    json_t *queues = json_object();
    study_refresh(study);
    for (Point *point = study->points; point < study->points + study->count && status->code == 0;
         point++) {
        char *job = point_path(study, point, "running", ".job"),
             *ending = point_path(study, point, "running", ".exit"), id[256];
        bool submitted = system_file_read(job, id, sizeof id);
        if (submitted && access(ending, F_OK) != 0)
            point->queued = is_queued(study, id, queues, status);
        if (submitted && !point->queued)
            study_refresh(study);
        // Read after the queue, since the task may have ended in between.
        double code = system_file_figure(ending, "");
        Outcome outcome = {isnan(code) ? 0 : (int)code, code == TIMEOUT_EXIT};
        if (submitted && !point->queued &&
            point_collect(study, point, isnan(code) ? NULL : &outcome, status)) {
            point->just_collected = true;
            unlink(job);
            unlink(ending);
        }
        free(job);
        free(ending);
    }
    json_decref(queues);
    return status->code == 0;
}

static void write_quoted_path(FILE *out, const char *before, char *path)
{
    fputs(before, out);
    text_write_shell_word(out, path);
    free(path);
}

static void write_stamping(FILE *out, const Study *study, const Point *point, const char *ending)
{
    Words command = point_stamp_command(study, point);
    if (command.count > 0) {
        words_quote(out, &command);
        write_quoted_path(out, " >", point_path(study, point, "running", ending));
        fputs("\n\t", out);
    }
    words_free(&command);
}

static void write_script(FILE *out, const void *contents)
{
    const Array *array = contents;
    double timeout = array->study->config->sweep.timeout;
    fputs("#!/bin/sh\ncase $SLURM_ARRAY_TASK_ID in\n", out);
    for (int task = 0; task < array->count; task++) {
        Words command = point_command(array->study, array->points[task]);
        fprintf(out, "%d)\n\t", task);
        write_stamping(out, array->study, array->points[task], BEFORE_ENDING);
        fputs(isfinite(timeout) ? label("timeout -k 10 %g ", timeout).text : "", out);
        words_quote(out, &command);
        write_quoted_path(out, " >", point_path(array->study, array->points[task], "logs", ".log"));
        write_quoted_path(out, " 2>&1\n\tcode=$? ending=",
                          point_path(array->study, array->points[task], "running", ".exit"));
        fputs("\n\t", out);
        write_stamping(out, array->study, array->points[task], AFTER_ENDING);
        fputs(";;\n", out);
        words_free(&command);
    }
    fputs("esac\necho \"$code\" >\"$ending.new\" && mv -- \"$ending.new\" \"$ending\"\nexit "
          "\"$code\"\n",
          out);
}

static Words sbatch_command(const Array *array, const char *script)
{
    const Config *config = array->study->config;
    const char *const settings[][2] = {{"partition", config->slurm.partition},
                                       {"account", config->slurm.account},
                                       {"time", config->slurm.time}};
    int64_t ranks = array->points[0]->ranks, threads = array->points[0]->planned_threads;
    Words words = {0};
    words_add_split(&words, "sbatch --parsable --job-name=gridmul --output=/dev/null");
    words_add(&words, "--array=0-%d", array->count - 1);
    words_add(&words, "--ntasks=%lld", (long long)ranks);
    words_add(&words, "--cpus-per-task=%lld", (long long)threads);
    point_add_nodes(array->study, array->points[0], &words);
    // SLURM's CPUs may be hyperthreads. It refuses this beside a hint.
    if (!strstr(config->slurm.options, "--hint"))
        words_add(&words, "--threads-per-core=1");
    for (int i = 0; i < COUNT_OF(settings); i++)
        if (settings[i][1][0])
            words_add(&words, "--%s=%s", settings[i][0], settings[i][1]);
    words_add_split(&words, config->slurm.options);
    words_add(&words, "%s%s", script[0] == '-' ? "./" : "", script);
    return words;
}

static void write_text(FILE *out, const void *text)
{
    fprintf(out, "%s\n", (const char *)text);
}

static void note_submission(const Array *array, char *answer, Status *status)
{
    // Warnings may come before the line with the id.
    char *text = text_trim(answer), *line = strrchr(text, '\n');
    char *cluster;
    long job = strtol(line ? line + 1 : text, &cluster, 10);
    for (int task = 0; task < array->count; task++) {
        char *path = point_path(array->study, array->points[task], "running", ".job");
        char *id = text_format("%ld_%d%.200s", job, task, *cluster == ';' ? cluster : "");
        output_file_write(path, write_text, id, status);
        free(id);
        free(path);
    }
    printf("Submitted job %ld: %d %s on %lld ranks of %d threads\n", job, array->count,
           array->count == 1 ? "point" : "points", (long long)array->points[0]->ranks,
           array->points[0]->planned_threads);
}

static void submit_array(const Array *array, bool dry_run, Status *status)
{
    char *script = point_path(array->study, array->points[0], "running", ".sh"), *answer = NULL;
    Words command = sbatch_command(array, script);
    for (int task = 0; task < array->count && !dry_run; task++)
        point_prepare(array->study, array->points[task], status);
    if (dry_run) {
        words_quote(stdout, &command);
        putchar('\n');
    } else if (status->code == 0 && output_file_write(script, write_script, array, status) &&
               (answer = ask_slurm(array->study, &command, status))) {
        note_submission(array, answer, status);
    }
    for (int task = 0; task < array->count; task++)
        array->points[task]->queued = status->code == 0;
    words_free(&command);
    free(script);
    free(answer);
}

// A failure that has only just been collected is reported first, and retried on the next call.
static bool awaits_submission(const Point *point)
{
    return !point_is_finished(point) && !point->queued && !point->just_collected;
}

bool slurm_submit(Study *study, bool dry_run, Status *status)
{
    Point *end = study->points + study->count;
    for (Point *first = study->points; first < end && status->code == 0; first++) {
        Array array = {.study = study};
        for (Point *point = first;
             point < end && array.count < LARGEST_ARRAY && awaits_submission(first); point++)
            if (awaits_submission(point) && point->ranks == first->ranks &&
                point->planned_threads == first->planned_threads)
                array.points[array.count++] = point;
        if (array.count > 0)
            submit_array(&array, dry_run, status);
    }
    return status->code == 0;
}
