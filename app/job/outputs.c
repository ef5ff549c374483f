#include "app/job/outputs.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

#include "app/io/matrix_file.h"
#include "comm/task/task.h"
#include "instrument/base/output_file.h"
#include "instrument/base/text.h"

static const char *const OUTPUT_KEYS[] = {"output.c", "output.json", "output.html", "output.trace"};

static const char *path_of(const Config *config, int output)
{
    static MatrixFile result;
    matrix_file_destination(config->output.c, &result);
    return (const char *[]){result.path, config->output.json, config->output.html,
                            config->output.trace}[output];
}

static bool same_inode(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino && !S_ISCHR(first.st_mode);
}

static bool same_file(const char *a, const char *b)
{
    Text a_folder, b_folder;
    snprintf(a_folder, sizeof a_folder, "%s", a);
    snprintf(b_folder, sizeof b_folder, "%s", b);
    const char *a_name = strrchr(a, '/') ? strrchr(a, '/') + 1 : a;
    const char *b_name = strrchr(b, '/') ? strrchr(b, '/') + 1 : b;
    return a[0] && b[0] && strncmp(a, "/dev/null", sizeof "/dev/null") != 0 &&
           (same_inode(a, b) ||
            (strcmp(a_name, b_name) == 0 && same_inode(dirname(a_folder), dirname(b_folder))));
}

static bool spares(const Config *config, int output, const char *other, Status *status)
{
    return !same_file(path_of(config, output), other) ||
           status_fail(
               status, EXIT_INPUT,
               "%s would replace %.2000s, which this command also uses; choose another name",
               config_place(config, OUTPUT_KEYS[output]), other);
}

void outputs_leave_to_run(Config *config)
{
    if (!config_is_from_command_line(config, "output.json"))
        config->output.json[0] = '\0';
    if (!config_is_from_command_line(config, "output.html"))
        config->output.html[0] = '\0';
}

bool outputs_spare(const Config *config, const char *input, Status *status)
{
    for (int output = 0; output < COUNT_OF(OUTPUT_KEYS); output++)
        spares(config, output, input, status);
    return status->code == 0;
}

bool outputs_check(const Config *config, const char *selection, Status *status)
{
    for (int output = 0; output < COUNT_OF(OUTPUT_KEYS) && status->code == 0; output++) {
        const char *key = OUTPUT_KEYS[output], *path = path_of(config, output);
        if (!path[0] || !option_selected(option_find(key, "", status), selection))
            continue;
        MatrixFile file;
        matrix_file_destination(config->output.c, &file);
        if (output == 0 && !matrix_file_check_destination(&file, config_place(config, key), status))
            return false;
        output_file_check(path, config_place(config, key), status);
        spares(config, output, config->file, status);
        for (int earlier = 0; earlier < output; earlier++)
            spares(config, output, path_of(config, earlier), status);
        // The result may replace an operand, as in C = A B + C.
        for (int operand = 0; operand < OPERANDS && output > 0; operand++) {
            matrix_file_locate(config->matrix.files[operand], &file);
            spares(config, output, file.path, status);
        }
    }
    return status->code == 0;
}
