// What a point was made with, beyond its config: the software, and the files that its command
// names. A point's record holds this as `made_with`, and counts only while that is still true.
#include "app/study/study.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "app/study/files.h"
#include "instrument/base/json.h"
#include "instrument/base/output_file.h"
#include "instrument/machine/mpi_library.h"

// Stands for the digest of a file that changed while the point ran, and so is one of its outputs.
#define WRITTEN "written"
#define MPI_VARIABLES "@(MPIR_CVAR|MPICH|OMPI_MCA|I_MPI|MV2|UCX|FI|HYDRA)_*"

enum { SECONDS_FOR_STAT = 120 };

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

// A sum, so that the order of the parts does not matter.
static void add_part(json_t *software, const char *key, const char *part)
{
    add_count(software, key, (int64_t)crc32_z(0, (const Bytef *)part, strlen(part)));
}

// The system's other libraries are left out: they change with every update, and differ between
// login and compute nodes.
static void add_executable(json_t *software, const char *key, const char *path)
{
    Words libraries = {0};
    add_part(software, key, file_digest(path).text);
    files_linked_to(path, &libraries);
    for (size_t i = 0; i < libraries.count; i++) {
        const char *library = libraries.items[i], *name = basename(library);
        if (matches("lib@(mpi|uc[pst].|fabric)*", name))
            add_part(software, "MPI", file_digest(library).text);
        else if (matches("*@(blas|blis|lapack|omp)*", name) || !matches("?(/usr)/lib*", library))
            add_part(software, key, file_digest(library).text);
    }
    words_free(&libraries);
}

static void add_profiler(json_t *software, const char *self)
{
    static const char *const PLACES[] = {"", "../lib/"};
    for (int i = 0; i < COUNT_OF(PLACES); i++) {
        char *path = text_format("%.*s%slibgridmul-profile.so", (int)(basename(self) - self), self,
                                 PLACES[i]);
        add_part(software, "gridmul", file_digest(path).text);
        free(path);
    }
}

static void add_launcher(json_t *software, const Study *study)
{
    Words launcher = study_launcher(study);
    char *path = file_find_program(launcher.items[0]);
    const char *plugin = study->srun_mpi ? study->srun_mpi : getenv("SLURM_MPI_TYPE");
    add_part(software, "launcher", study->config->sweep.launcher);
    add_part(software, "launcher", path ? file_digest(path).text : "");
    add_part(software, "launcher", plugin && study_uses_srun(study) ? plugin : "");
    free(path);
    words_free(&launcher);
}

json_t *study_software(const Study *study)
{
    json_t *software = json_object();
    Text self = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) > 0)
        add_executable(software, "gridmul", self);
    add_part(software, "MPI", mpi_library_name());
    for (char **entry = environ; *entry; entry++)
        if (matches(MPI_VARIABLES, *entry))
            add_part(software, "MPI_environment", *entry);
    add_launcher(software, study);
    char *program = study->program ? file_find_program(study->program[0]) : NULL;
    if (program) {
        add_profiler(software, self);
        add_executable(software, "program", program);
    }
    free(program);
    return software;
}

static void add_arguments(const Words *command, Words *names)
{
    for (size_t i = 1; i < command->count; i++) {
        // As in `env A=1 solver`.
        char *program = file_find_program(command->items[i]);
        files_named_in(command->items[i], names);
        if (program)
            files_named_in(program, names);
        free(program);
    }
}

static Words named_files(const Study *study, const Point *point)
{
    Words names = {0}, launcher = study_launcher(study), program = {0};
    if (study->program)
        point_add_options(study, point, &program);
    else if (study->config->run.calibration[0])
        words_add(&names, "%s", study->config->run.calibration);
    add_arguments(&launcher, &names);
    add_arguments(&program, &names);
    words_free(&launcher);
    words_free(&program);
    return names;
}

// A name may not be UTF-8, which a key must be.
static void put_file(json_t *made_with, const char *name, const char *digest)
{
    json_t *key = text_json(name);
    put_text(member_object(made_with, "files"), text_of(key), digest);
    json_decref(key);
}

static json_t *made_with_now(const Study *study, const Point *point)
{
    json_t *made_with = json_copy(study->software);
    Words names = named_files(study, point);
    for (size_t i = 0; i < names.count; i++) {
        Label digest = file_digest(names.items[i]);
        if (digest.text[0])
            put_file(made_with, names.items[i], digest.text);
    }
    words_free(&names);
    return made_with;
}

static const char *differing_file(const json_t *files, const json_t *then, const json_t *now)
{
    const char *name;
    json_t *unused;
    json_object_foreach ((json_t *)files, name, unused) {
        const char *digest = text_of(json_object_get(then, name));
        if (strcmp(digest, WRITTEN) != 0 &&
            strcmp(digest, text_of(json_object_get(now, name))) != 0)
            return name;
    }
    return NULL;
}

char *point_change(const Study *study, const Point *point, const json_t *record)
{
    static const char *const PARTS[][2] = {{"gridmul", "gridmul"},
                                           {"program", "the program"},
                                           {"MPI", "MPI"},
                                           {"MPI_environment", "an environment variable of MPI"},
                                           {"launcher", "the launcher"}};
    const json_t *then = get(record, "made_with");
    for (int i = 0; i < COUNT_OF(PARTS); i++)
        if (get_count(then, PARTS[i][0]) != get_count(study->software, PARTS[i][0]))
            return text_format("%s", PARTS[i][1]);
    json_t *now = made_with_now(study, point);
    const json_t *earlier = get(then, "files"), *present = get(now, "files");
    const char *name = differing_file(earlier, earlier, present);
    name = name ? name : differing_file(present, earlier, present);
    char *change = name ? text_format("the file %s", name) : NULL;
    json_decref(now);
    return change;
}

static void write_json(FILE *out, const void *value)
{
    json_dumpf(value, out, 0);
}

bool point_note_provenance(const Study *study, const Point *point, Status *status)
{
    char *path = point_path(study, point, "running", PROVENANCE_ENDING);
    json_t *made_with = made_with_now(study, point);
    bool written = output_file_write(path, write_json, made_with, status);
    json_decref(made_with);
    free(path);
    return written;
}

// A command, since a job may start and end long after its submission and before its collection.
Words point_stamp_command(const Study *study, const Point *point)
{
    Words names = named_files(study, point), command = {0};
    if (names.count > 0)
        words_add_split(&command, "stat --dereference --printf=\\n%n\\t%y\\n --");
    for (size_t i = 0; i < names.count; i++)
        words_add(&command, "%s", names.items[i]);
    words_free(&names);
    return command;
}

void point_stamp(const Study *study, const Point *point, const char *ending)
{
    Words command = point_stamp_command(study, point);
    char *path = point_path(study, point, "running", ending);
    if (command.count > 0)
        process_run(&command, path, SECONDS_FOR_STAT);
    free(path);
    words_free(&command);
}

static Label stamp_of(const char *stamps, const char *name)
{
    char *start = text_format("\n%s\t", name);
    const char *line = strstr(stamps, start), *stamp = line ? line + strlen(start) : "";
    free(start);
    return label("%.*s", (int)strcspn(stamp, "\n"), stamp);
}

static char *read_note(const Study *study, const Point *point, const char *ending)
{
    char *path = point_path(study, point, "running", ending), *text = process_read_log(path);
    free(path);
    return text;
}

json_t *point_provenance(const Study *study, const Point *point)
{
    char *noted = read_note(study, point, PROVENANCE_ENDING),
         *before = read_note(study, point, BEFORE_ENDING),
         *after = read_note(study, point, AFTER_ENDING);
    json_t *made_with = json_loads(noted, 0, NULL);
    Words names = named_files(study, point);
    for (size_t i = 0; i < names.count && made_with; i++)
        if (strcmp(stamp_of(before, names.items[i]).text, stamp_of(after, names.items[i]).text) !=
            0)
            put_file(made_with, names.items[i], WRITTEN);
    words_free(&names);
    free(noted);
    free(before);
    free(after);
    return made_with;
}
