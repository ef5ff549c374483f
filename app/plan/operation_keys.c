#include "app/plan/operation_keys.h"

#include "comm/task/task.h"
#include "instrument/base/json.h"
#include "instrument/base/text.h"

static bool refuse_key(const Config *config, const char *key, Status *status)
{
    return status_fail(status, EXIT_INPUT,
                       "%s does not apply to matrix.operation = %s; remove the key, or choose "
                       "another operation",
                       config_place(config, key), task_operation(task_of(config))->name);
}

static void warn_of_tuning(const Config *config, const MatrixOperation *operation, json_t *warnings)
{
    const struct {
        const char *setting;
        bool is_ignored;
    } settings[] = {
        {"grid.kblock", config->grid.kblock != AUTO && config->grid.kblock != config->grid.block},
        {"run.sequential = on", config->run.sequential == ON},
        {"summa.overlap = off", config->summa.overlap == OFF && operation->solves}};
    for (int i = 0; i < COUNT_OF(settings); i++)
        if (settings[i].is_ignored)
            append_text(warnings, "%s has no effect on %s", settings[i].setting, operation->name);
}

bool operation_check_keys(const Config *config, json_t *warnings, Status *status)
{
    Task task = task_of(config);
    const MatrixOperation *operation = task_operation(task);
    const struct {
        const char *name;
        unsigned needs;
        bool matters;
    } keys[] = {{"matrix.b", TAKES_B, config->matrix.files[OPERAND_B][0] != '\0'},
                {"matrix.c", TAKES_BETA, config->matrix.files[OPERAND_C][0] != '\0'},
                {"matrix.alpha", TAKES_ALPHA, config->matrix.alpha != 1},
                {"matrix.beta", TAKES_BETA, config->matrix.beta != 0},
                {"matrix.transa", TAKES_TRANSA, task.letters.transa != 'N'},
                {"matrix.transb", TAKES_TRANSB, task.letters.transb != 'N'},
                {"matrix.side", TAKES_SIDE, task.letters.side != 'L'},
                {"matrix.uplo", TAKES_UPLO, config_is_given(config, "matrix.uplo")},
                {"matrix.diag", TAKES_DIAG, task.letters.diag != 'N'}};
    for (int i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].matters && !(operation_takes(operation, keys[i].needs)))
            return refuse_key(config, keys[i].name, status);
    if (operation_is_gemm(operation))
        return true;
    if (config->summa.strassen > 0 || config->grid.layers > 1)
        return refuse_key(config, config->grid.layers > 1 ? "grid.layers" : "summa.strassen",
                          status);
    warn_of_tuning(config, operation, warnings);
    return true;
}

bool operation_check_symmetry(const Config *config, Status *status)
{
    Task task = task_of(config);
    const MatrixOperation *operation = task_operation(task);
    bool hermitian = ROUTINES[operation->result].form == FORM_HERMITIAN;
    if (!operation_is_rank_update(operation) || ELEMENTS[config->matrix.type].reals == 1)
        return true;
    if (task.letters.transa == (hermitian ? 'T' : 'C'))
        return status_fail(status, EXIT_INPUT, "%s must be n or %c for %s of a complex type",
                           config_place(config, "matrix.transa"), hermitian ? 'c' : 't',
                           operation->name);
    if (hermitian && (cimag(config->matrix.alpha) != 0 || cimag(config->matrix.beta) != 0))
        return status_fail(
            status, EXIT_INPUT, "%s must be real for %s, whose result is Hermitian",
            config_place(config, cimag(config->matrix.alpha) != 0 ? "matrix.alpha" : "matrix.beta"),
            operation->name);
    return true;
}
