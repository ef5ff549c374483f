#include "app/run/snapshot.h"

#include "instrument/base/report.h"
#include "instrument/html/page.h"
#include "instrument/machine/interrupt.h"
#include "instrument/record/record.h"

static void save(const Snapshot *snapshot, Status *status)
{
    const Config *config = snapshot->job->config;
    record_save(snapshot->record, config->output.json, config->output.html, status);
}

static void save_interrupted(int signal_number, void *context)
{
    const Snapshot *snapshot = context;
    Status status = {0};
    history_describe(snapshot->history, snapshot->record);
    record_mark_interrupted(snapshot->record, signal_number);
    save(snapshot, &status);
    status_report(&status);
}

static void replace_record(Snapshot *snapshot, json_t *record)
{
    interrupt_lock();
    json_decref(snapshot->record);
    snapshot->record = record;
    interrupt_unlock();
}

void snapshot_take(Snapshot *snapshot)
{
    if (!snapshot->job->is_root)
        return;
    replace_record(snapshot, json_deep_copy(snapshot->job->record));
    interrupt_set_saver(save_interrupted, snapshot);
}

void snapshot_save_final(Snapshot *snapshot, Status *status)
{
    replace_record(snapshot, json_incref(snapshot->job->record));
    interrupt_lock();
    if (!interrupt_has_saved())
        save(snapshot, status);
    interrupt_unlock();
}

void snapshot_close(Snapshot *snapshot, Job *job)
{
    job_settle(job);
    replace_record(snapshot, NULL);
}
