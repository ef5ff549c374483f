#include "app/plan/problem.h"

#include <math.h>

#include "app/plan/operation_keys.h"
#include "comm/task/task.h"
#include "instrument/base/json.h"
#include "instrument/base/text.h"

enum { DEFAULT_SIZE = 1000 };

static const char *const SIZE_KEYS[SIZE_COUNT] = {"matrix.m", "matrix.n", "matrix.k"};

static bool is_transposed(const Config *config, int operand)
{
    return operand != OPERAND_C &&
           (operand == OPERAND_A ? config->matrix.transa : config->matrix.transb) != TRANS_NONE;
}

static void describe_file(char *text, size_t size, const Config *config, const MatrixFile *files,
                          int operand)
{
    text_append(text, size, "%c (%.1500s) is %lld x %lld%s", "ABC"[operand],
                config -> matrix.files[operand], (long long)files[operand].rows,
                (long long)files[operand].cols,
                is_transposed(config, operand) ? ", transposed" : "");
}

// The leader takes the size that either key gives, and the command line beats the file.
static bool tie_sizes(Config *config, const char **keys, Status *status)
{
    int64_t *sizes[SIZE_COUNT] = {&config->matrix.m, &config->matrix.n, &config->matrix.k};
    Tie tie = task_tie(task_of(config));
    int64_t *leader = sizes[tie.leader], follower = *sizes[tie.follower];
    int precedence = config_is_from_command_line(config, keys[tie.follower]) -
                     config_is_from_command_line(config, keys[tie.leader]);
    if (follower == AUTO || follower == *leader)
        return true;
    if (*leader != AUTO && precedence == 0)
        return status_fail(status, EXIT_INPUT,
                           "%s = %lld contradicts %s = %lld: a square matrix makes them equal in "
                           "%s; remove one of them",
                           config_place(config, keys[tie.follower]), (long long)follower,
                           keys[tie.leader], (long long)*leader,
                           task_operation(task_of(config))->name);
    if (*leader == AUTO || precedence > 0) {
        *leader = follower;
        keys[tie.leader] = keys[tie.follower];
    }
    return true;
}

// The command line beats the file, and within either m, n and k beat matrix.size.
static bool apply_size(Config *config, const MatrixFile *files, const char **keys, Status *status)
{
    int64_t *sizes[SIZE_COUNT] = {&config->matrix.m, &config->matrix.n, &config->matrix.k};
    for (int operand = 0; operand < OPERANDS; operand++)
        if (files[operand].format != FORMAT_NONE && config->matrix.size.count == SHARE_OF_MEMORY)
            return status_fail(
                status, EXIT_INPUT,
                "%s changes the sizes, which input files fix; remove one or the other",
                config_place(config, "matrix.size"));
    bool has_size = config->matrix.size.count != AUTO;
    for (int which = 0; which < SIZE_COUNT && has_size; which++)
        if (task_scales(task_of(config), which) &&
            config_is_from_command_line(config, "matrix.size") &&
            !config_is_from_command_line(config, SIZE_KEYS[which]))
            *sizes[which] = AUTO;
    if (!tie_sizes(config, keys, status))
        return false;
    for (int which = 0; which < SIZE_COUNT && has_size; which++)
        if (task_scales(task_of(config), which) && *sizes[which] == AUTO) {
            *sizes[which] = config->matrix.size.count;
            keys[which] = "matrix.size";
        }
    return true;
}

static int64_t size_in_file(const Config *config, const MatrixFile *files, int operand, int side)
{
    return side != is_transposed(config, operand) ? files[operand].cols : files[operand].rows;
}

static bool shapes_conform(const Config *config, const MatrixFile *files)
{
    int64_t sizes[SIZE_COUNT] = {config->matrix.m, config->matrix.n, config->matrix.k};
    for (int operand = 0; operand < OPERANDS; operand++)
        for (int side = 0; side < 2 && files[operand].format != FORMAT_NONE; side++) {
            int64_t *size = &sizes[task_size_of(task_of(config), operand, side)];
            if (*size != AUTO && *size != size_in_file(config, files, operand, side))
                return false;
            *size = size_in_file(config, files, operand, side);
        }
    return true;
}

static void turn_vectors(MatrixFile *files, unsigned which)
{
    for (int operand = 0; operand < OPERANDS; operand++)
        if (which >> operand & 1)
            matrix_file_turn(&files[operand]);
}

// Each 1-D array becomes a row or a column, if just one choice conforms.
static bool orient_vectors(const Config *config, MatrixFile *files, Status *status)
{
    unsigned vectors = 0, chosen = 0;
    int ways = 0;
    for (int operand = 0; operand < OPERANDS; operand++)
        vectors |= (unsigned)(files[operand].is_vector && files[operand].rows != 1) << operand;
    for (unsigned turned = 0; turned <= vectors && vectors; turned++) {
        if (turned & ~vectors)
            continue;
        turn_vectors(files, turned);
        if (shapes_conform(config, files)) {
            ways++;
            chosen = turned;
        }
        turn_vectors(files, turned);
    }
    turn_vectors(files, chosen);
    return ways <= 1 ||
           status_fail(
               status, EXIT_INPUT,
               "%s has 1 dimension, and could be a row or a column here; set matrix.m, n or "
               "k to decide, or reshape the array",
               config->matrix.files[__builtin_ctz(vectors)]);
}

static bool check_square(const Config *config, const MatrixFile *files, Status *status)
{
    Task task = task_of(config);
    for (int operand = 0; operand < OPERANDS; operand++)
        if (files[operand].rows != files[operand].cols &&
            task_size_of(task, operand, 0) == task_size_of(task, operand, 1))
            return status_fail(
                status, EXIT_INPUT, "%s needs a square %c, but %.1500s is %lld x %lld",
                task_operation(task)->name, "ABC"[operand], config -> matrix.files[operand],
                (long long)files[operand].rows, (long long)files[operand].cols);
    return true;
}

static bool resolve_sizes(Config *config, MatrixFile *files, Status *status)
{
    int64_t *sizes[SIZE_COUNT] = {&config->matrix.m, &config->matrix.n, &config->matrix.k};
    Task task = task_of(config);
    int source[SIZE_COUNT] = {-1, -1, -1};
    const char *keys[SIZE_COUNT] = {SIZE_KEYS[SIZE_M], SIZE_KEYS[SIZE_N], SIZE_KEYS[SIZE_K]};
    if (!check_square(config, files, status) || !apply_size(config, files, keys, status) ||
        !orient_vectors(config, files, status))
        return false;
    for (int operand = 0; operand < OPERANDS; operand++)
        for (int side = 0; side < 2 && files[operand].format != FORMAT_NONE; side++) {
            int which = task_size_of(task, operand, side);
            int64_t size = size_in_file(config, files, operand, side);
            if (*sizes[which] == AUTO) {
                *sizes[which] = size;
                source[which] = operand;
            }
            if (*sizes[which] == size)
                continue;
            char text[3400] = "";
            if (source[which] < 0)
                text_append(text, sizeof text, "%s = %lld", config_place(config, keys[which]),
                            (long long)*sizes[which]);
            else
                describe_file(text, sizeof text, config, files, source[which]);
            text_append(text, sizeof text, ", but ");
            describe_file(text, sizeof text, config, files, operand);
            return status_fail(status, EXIT_INPUT,
                               "shapes do not conform: %s, which makes %c = %lld; %s", text,
                               "mnk"[which], (long long)size,
                               source[which] < 0 ? "remove the key to take sizes from the files"
                               : operation_is_gemm(task_operation(task))
                                   ? "check the files, matrix.transa and matrix.transb"
                                   : "check the files against what matrix.operation takes");
        }
    for (int which = 0; which < SIZE_COUNT; which++)
        if (*sizes[which] == AUTO)
            *sizes[which] = task_scales(task, which) ? DEFAULT_SIZE : 1;
    *sizes[task_tie(task).follower] = *sizes[task_tie(task).leader];
    return true;
}

static ElementType needed_type(const Config *config, const MatrixFile *files)
{
    bool any = false, single = true;
    bool is_complex = cimag(config->matrix.alpha) != 0 || cimag(config->matrix.beta) != 0;
    for (const MatrixFile *file = files; file < files + OPERANDS; file++)
        if (file->format != FORMAT_NONE) {
            any = true;
            single &= ELEMENTS[file->type].single;
            is_complex |= ELEMENTS[file->type].reals == 2;
        }
    return element_type(any && single, is_complex);
}

static bool settle_scalar(const Config *config, const char *key, Scalar *value, Status *status)
{
    ElementType type = (ElementType)config->matrix.type;
    Scalar held = element_round(type, *value);
    if (ELEMENTS[type].reals == 1 && cimag(held) != 0)
        return status_fail(status, EXIT_INPUT,
                           "%s is complex, but matrix.type is %s; use a complex type",
                           config_place(config, key), ELEMENTS[type].name);
    if (!isfinite(cabs(held)) || (held == 0 && *value != 0))
        return status_fail(status, EXIT_INPUT,
                           "%s is outside the range of %s; use a wider matrix.type",
                           config_place(config, key), ELEMENTS[type].name);
    return true;
}

static bool resolve_type(Config *config, const MatrixFile *files, json_t *warnings, Status *status)
{
    if (config->matrix.type == AUTO)
        config->matrix.type = needed_type(config, files);
    const Element *element = &ELEMENTS[config->matrix.type];
    for (int operand = 0; operand < OPERANDS; operand++) {
        const Element *held = &ELEMENTS[files[operand].type];
        if (files[operand].format == FORMAT_NONE)
            continue;
        if (held->reals > element->reals)
            return status_fail(status, EXIT_INPUT,
                               "%s = %s would drop the imaginary parts of %.1500s; "
                               "use a complex type, or remove the key",
                               config_place(config, "matrix.type"), element->name,
                               config->matrix.files[operand]);
        if (element->single && !held->single)
            append_text(warnings, "%c (%s) is rounded to %s", "ABC"[operand],
                        config -> matrix.files[operand], element->name);
    }
    return settle_scalar(config, "matrix.alpha", &config->matrix.alpha, status) &&
           settle_scalar(config, "matrix.beta", &config->matrix.beta, status);
}

// Someone who keeps the product of their own files does not expect random numbers in it.
static void warn_of_random_operands(const Config *config, const MatrixFile *files, json_t *warnings)
{
    bool any = files[OPERAND_A].format != FORMAT_NONE || files[OPERAND_B].format != FORMAT_NONE ||
               files[OPERAND_C].format != FORMAT_NONE;
    for (int operand = 0; operand < OPERANDS && any && config->output.c[0]; operand++)
        if (files[operand].format == FORMAT_NONE &&
            task_size_of(task_of(config), operand, 0) != NO_SIZE &&
            (operand == OPERAND_C ? config->matrix.beta : config->matrix.alpha) != 0)
            append_text(warnings, "%c is random, since matrix.%c names no file", "ABC"[operand],
                        "abc"[operand]);
}

bool problem_resolve(Config *config, MatrixFile files[OPERANDS], json_t *warnings, Status *status)
{
    if (!operation_check_keys(config, warnings, status))
        return false;
    for (int operand = 0; operand < OPERANDS; operand++) {
        files[operand] = (MatrixFile){0};
        if (config->matrix.files[operand][0] &&
            !matrix_file_probe(config->matrix.files[operand], &files[operand], status))
            return false;
    }
    if (files[OPERAND_C].format != FORMAT_NONE && config->matrix.beta == 0 &&
        !config_is_given(config, "matrix.beta"))
        append_text(warnings, "matrix.c %s, since matrix.beta is 0; set beta = 1 to add to it",
                    operation_is_rank_update(task_operation(task_of(config)))
                        ? "gives only the other triangle"
                        : "has no effect");
    warn_of_random_operands(config, files, warnings);
    return resolve_sizes(config, files, status) && resolve_type(config, files, warnings, status) &&
           operation_check_symmetry(config, status);
}
