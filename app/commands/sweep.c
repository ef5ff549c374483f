#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "app/commands/commands.h"
#include "app/study/study.h"
#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/region.h"
#include "instrument/text/text_report.h"

enum { FLAG_DRY_RUN = 1, FLAG_SLURM = 2 };

static double predicted_total(const Study *study, const Point *point)
{
    // A point that does not fit is refused at once.
    return point->fits * point->prediction.time.total *
           (double)(study->config->run.repeat + study->config->run.warmup);
}

static void print_point(const Point *point)
{
    const Prediction *prediction = &point->prediction;
    printf("# %s: grid %d x %d x %d, memory %s per rank%s, predicted %s per multiply, %s moved, up "
           "to %s MPI messages a rank\n",
           point->name, point->planned.rows.size, point->planned.cols.size,
           point->planned.layers.size, label_bytes(point->memory_bytes).text,
           point->fits ? "" : " (too much for this node)",
           label_seconds(prediction->time.total).text,
           label_bytes(prediction->network_bytes + prediction->shared_bytes).text,
           label_fixed(prediction->time.messages, 0).text);
}

static void print_dry_run(Study *study, Status *status)
{
    double total = 0;
    for (const Point *point = study->points; point < study->points + study->count; point++) {
        Words command = point_command(study, point);
        if (study->program)
            printf("# %s\n", point->name);
        else
            print_point(point);
        words_quote(stdout, &command);
        putchar('\n');
        words_free(&command);
        total += predicted_total(study, point);
    }
    if (study->batch)
        slurm_submit(study, true, status);
    FOR_EACH (reason, study->skipped)
        print_line(stdout, "# Skipped %s", text_of(reason));
    if (study->program || isnan(total))
        printf("# %d points\n", study->count);
    else
        printf("# %d points, and a predicted %s of multiplying on nodes like this one\n",
               study->count, label_seconds(total).text);
}

static bool is_to_run(const Point *point)
{
    return !point_is_finished(point) && !point->queued;
}

static void run_point(Study *study, Point *point, Status *status)
{
    if (!point_prepare(study, point, status))
        return;
    char *log = point_path(study, point, "logs", ".log");
    Words command = point_command(study, point);
    point_stamp(study, point, BEFORE_ENDING);
    Outcome outcome = process_run(&command, log, study->config->sweep.timeout);
    point_stamp(study, point, AFTER_ENDING);
    if (!process_signal_caught())
        point_collect(study, point, &outcome, status);
    words_free(&command);
    free(log);
}

static void run_points(Study *study, Status *status)
{
    // Launching and filling the matrices, which the prediction leaves out.
    const double start_up_seconds = 0.2;
    double begin = clock_now(), done = 0, total = 0;
    for (const Point *point = study->points; point < study->points + study->count; point++)
        total += is_to_run(point) ? predicted_total(study, point) + start_up_seconds : 0;
    for (int i = 0; i < study->count && status->code == 0 && !process_signal_caught(); i++) {
        Point *point = &study->points[i];
        if (!is_to_run(point))
            continue;
        if (study->config->output.progress != OFF)
            fprintf(stderr, "gridmul: point %d of %d, %s%s\n", i + 1, study->count, point->name,
                    done > 0 ? label(", about %.0f s left",
                                     ceil((clock_now() - begin) * (total / done - 1)))
                                   .text
                             : "");
        run_point(study, point, status);
        done += predicted_total(study, point) + start_up_seconds;
    }
}

static void write_results(const Study *study, bool print, Status *status)
{
    json_t *record = study_record(study);
    if (study_write_results(study, record, status) && print)
        print_record(stdout, record);
    json_decref(record);
}

static void conclude(const Study *study, Status *status)
{
    int failed = 0, queued = 0;
    write_results(study, true, status);
    for (const Point *point = study->points; point < study->points + study->count; point++) {
        queued += point->queued;
        failed += is_to_run(point) && point->row;
    }
    if (queued > 0)
        printf("%d of %d points are in SLURM's queue; run this command again to collect them.\n",
               queued, study->count);
    if (process_signal_caught())
        status_set(
            status, EXIT_SIGNAL + process_signal_caught(),
            "interrupted; finished points are kept, and the same command goes on from there");
    if (failed > 0)
        status_set(
            status, EXIT_MACHINE,
            "%d of %d points have no result; see %.2000s/logs. The same command tries them again",
            failed, study->count, study->config->sweep.directory);
}

static void carry_out(Study *study, Status *status)
{
    int finished = 0;
    study->software = study_software(study);
    if (!study_open(study, status) || !slurm_collect(study, status) ||
        !study_load_points(study, status))
        return;
    for (int i = 0; i < study->count; i++)
        finished += point_is_finished(&study->points[i]);
    if (finished > 0)
        fprintf(stderr, "gridmul: %d of %d points are already finished\n", finished, study->count);
    process_catch_signals();
    // Now as well as later, so that even a kill leaves no table from another config.
    write_results(study, false, status);
    if (study->batch)
        slurm_submit(study, false, status);
    else
        run_points(study, status);
    conclude(study, status);
}

static Study study_in_hand;

static void sweep_work(Config *config, const CommandLine *arguments, Status *status)
{
    study_in_hand.config = config;
    study_in_hand.batch = arguments->flags & FLAG_SLURM;
    study_in_hand.skipped = json_array();
    placement_survey(&study_in_hand.here);
    if (study_make_points(&study_in_hand, status))
        (arguments->flags & FLAG_DRY_RUN ? print_dry_run : carry_out)(&study_in_hand, status);
    for (int i = 0; i < study_in_hand.count; i++)
        json_decref(study_in_hand.points[i].row);
    free(study_in_hand.points);
    json_decref(study_in_hand.skipped);
    json_decref(study_in_hand.software);
}

static int sweep_main(const Syntax *syntax, char **argv)
{
    char **word = argv;
    while (*word && strcmp(*word, "--") != 0)
        word++;
    study_in_hand.program = *word ? word + 1 : NULL;
    *word = NULL;
    return command_without_mpi(syntax, argv, sweep_work);
}

const Command SWEEP_COMMAND = {
    {"sweep", "sweep slurm matrix grid summa run output.progress", "--dry-run --slurm", 0, 0,
     CONFIG_FIRST_WORD},
    "gridmul sweep CONFIG [--dry-run] [--slurm] [--section.key=value ...] [-- PROGRAM ARGS]",
    "Run a scaling study of the multiply, or of any MPI program",
    sweep_main};
