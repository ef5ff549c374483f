#include "instrument/preload/outputs.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "instrument/base/json.h"
#include "instrument/base/output_file.h"
#include "instrument/code/objects.h"
#include "instrument/html/page.h"
#include "instrument/machine/host.h"
#include "instrument/machine/mpi_library.h"
#include "instrument/preload/settings.h"
#include "instrument/record/record.h"
#include "instrument/text/text_report.h"

static void number_path(char path[PATH_MAX], const char *plain, int number)
{
    const char *ending = strrchr(file_name_of(plain), '.');
    ending = ending ? ending : plain + strlen(plain);
    snprintf(path, PATH_MAX, "%.*s%s%s", (int)(ending - plain), plain,
             number > 1 && plain[0] ? label(".%d", number).text : "", ending);
}

static bool is_older(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec < b.tv_sec : a.tv_nsec < b.tv_nsec;
}

// Files are this job's if they are no older than its first.
static int free_number(void)
{
    const char *first = first_output_setting();
    Label identity = first_output_identity();
    struct stat own, other;
    char path[PATH_MAX];
    int number = 1;
    if (strcmp(identity.text, setting(SETTING_EARLIER, identity.text)) == 0 ||
        stat(first, &own) != 0)
        return number;
    do
        number_path(path, first, ++number);
    while (stat(path, &other) == 0 && !is_older(other.st_mtim, own.st_mtim));
    return number;
}

void outputs_choose(Outputs *outputs)
{
    int number = free_number();
    number_path(outputs->json, setting(SETTING_JSON, ""), number);
    number_path(outputs->html, setting(SETTING_HTML, ""), number);
    number_path(outputs->trace, setting(SETTING_TRACE, ""), number);
}

json_t *outputs_begin_record(const char *format, int ranks)
{
    static const char *const PATHS[][2] = {
        {"json", SETTING_JSON}, {"html", SETTING_HTML}, {"trace", SETTING_TRACE}};
    json_t *record = record_create(format);
    put(record, "command", own_command());
    json_t *output = member_object(member_object(record, "config"), "output");
    put_text(output, "profile", setting(SETTING_DETAIL, "summary"));
    for (int i = 0; i < COUNT_OF(PATHS); i++)
        put_text(output, PATHS[i][0], setting(PATHS[i][1], NULL));
    put_count(member_object(record, "machine"), "ranks", ranks);
    machine_describe(get(record, "machine"));
    return record;
}

void outputs_deliver(const Outputs *outputs, json_t *record)
{
    Status status = {0};
    record_save(record, outputs->json, outputs->html, &status);
    // A stream of its own, since a stopped thread may hold stderr's lock.
    FILE *out = fdopen(dup(STDERR_FILENO), "w");
    if (!out)
        return;
    print_record(out, record);
    FOR_EACH (warning, get(record, "warnings"))
        print_line(out, "gridmul: warning: %s", text_of(warning));
    if (strcmp(outputs->json, setting(SETTING_JSON, "")) != 0)
        print_line(out, "gridmul: an earlier program of this job has that record; this one is %s",
                   outputs->json);
    if (status.code != 0)
        print_line(out, ERROR_PREFIX "%s", status.message);
    fclose(out);
}
