// The fastest points' settings, as configs that are ready to run.
#include "app/study/study.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/base/output_file.h"
#include "instrument/base/text.h"
#include "instrument/record/record.h"
#include "instrument/text/study_text.h"

typedef struct {
    const json_t *run;
    const char *file;
    Label size;
} BestFile;

static void write_config(FILE *out, const void *contents)
{
    const BestFile *best = contents;
    json_t *config = get(best->run, "config");
    // These describe where it ran, not how.
    json_object_del(config, "output");
    json_object_del(get(config, "run"), "memory");
    fprintf(out, "; The study's fastest point%s, at %s GFlop/s.\n", best->size.text,
            label_number(get_figure(best->run, "multiply.gflops"), 4).text);
    if (best->size.text[0])
        fputs("; Another size may want other settings; " BEST_FOLDER "/ has each one's.\n", out);
    fprintf(out, "; mpirun -n %lld gridmul %s\n\n",
            (long long)get_count(best->run, "machine.ranks"), best->file);
    config_write_ini(out, config);
}

static void write_point(const Study *study, const json_t *record, const char *name,
                        const char *file, Status *status)
{
    // The record has a row for each point, in their order.
    FOR_EACH (row, get(record, "points")) {
        if (!text_is(row, "name", name))
            continue;
        char *source = point_path(study, &study->points[row_index], "points", ".json"),
             *path = study_path(study, file);
        json_t *run = record_load(source, status);
        if (run)
            output_file_write(path, write_config,
                              &(BestFile){run, file, study_for_size(record, row)}, status);
        json_decref(run);
        free(source);
        free(path);
    }
}

// A size that has left the study, or no longer has a point that passed, must lose its file.
static void clear_folder(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        if (name[0] == 'n' && strcmp(name + 1 + strspn(name + 1, "0123456789"), ".ini") == 0)
            unlinkat(dirfd(folder), name, 0);
    }
    closedir(folder);
    rmdir(path);
}

bool study_write_best(const Study *study, const json_t *record, Status *status)
{
    char *overall = study_path(study, "best.ini"), *folder = study_path(study, BEST_FOLDER);
    bool any = !study->program && get_text(record, "best")[0];
    clear_folder(folder);
    if (any)
        write_point(study, record, get_text(record, "best"), "best.ini", status);
    else
        unlink(overall);
    if (any && study_has_sizes(record)) {
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            status_set(status, EXIT_INPUT, "cannot make the folder %s: %s", folder,
                       strerror(errno));
        FOR_EACH (entry, status->code == 0 ? get(record, "best_by_size") : NULL)
            write_point(study, record, get_text(entry, "name"), get_text(entry, "file"), status);
    }
    free(overall);
    free(folder);
    return status->code == 0;
}
