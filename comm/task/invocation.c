// Runs a planned task, as calls of the library's routines.
#include "comm/task/invocation.h"

void task_configure(gridmul_context *context, const TaskPlan *plan, int threads, const int *names)
{
    context->options.settings = plan->settings;
    context->options.settings.threads = threads;
    context->options.memory = (int64_t)plan->memory;
    if (!plan->summa.shared)
        context->options.settings.transport = TRANSPORT_MPI;
    gridmul_set_rates(context, plan->float64_rate, plan->within_node, plan->between_nodes);
    context->plan = plan->summa;
    context->has_plan = operation_is_gemm(task_operation(plan->task));
    context->world.names = names;
}

Arguments invocation_arguments(const Invocation *with, bool factors)
{
    Letters letters = with->plan->task.letters;
    return (Arguments){letters.transa,
                       letters.transb,
                       with->alpha,
                       with->beta,
                       &with->of[OPERAND_A],
                       &with->of[OPERAND_B],
                       &with->of[factors ? OPERAND_A : OPERAND_C],
                       .side = letters.side,
                       letters.uplo,
                       letters.diag,
                       .pivots = with->pivots};
}

static int invoke(const Invocation *with, bool factors, Purpose purpose,
                  const gridmul_matrix *initial_c)
{
    const MatrixOperation *operation = task_operation(with->plan->task);
    Arguments arguments = invocation_arguments(with, factors);
    arguments.purpose = purpose;
    arguments.initial_c = initial_c;
    return call_routine(with->context, factors ? operation->factor : operation->result, &arguments);
}

int task_prepare(const Invocation *with)
{
    int code = invoke(with, false, TO_PREPARE, NULL);
    bool factors = operation_factors(task_operation(with->plan->task));
    return code == GRIDMUL_SUCCESS && factors ? invoke(with, true, TO_PREPARE, NULL) : code;
}

int task_run(const Invocation *with, Spent *spent)
{
    const Account *account = &with->context->account;
    const gridmul_step *steps = &account->total.steps;
    int code = GRIDMUL_SUCCESS;
    *spent = (Spent){0};
    for (int factors = operation_factors(task_operation(with->plan->task));
         factors >= 0 && code == GRIDMUL_SUCCESS; factors--) {
        code = invoke(with, factors, TO_RUN, NULL);
        spent->panel_seconds += account->panel_seconds;
        spent->swap_seconds += account->swap_seconds;
        spent->product_seconds += steps->product_seconds;
        spent->blocked_seconds += steps->blocked_seconds[0] + steps->blocked_seconds[1];
        spent->moving_seconds += account->total.moving_seconds;
        spent->network_bytes += account->total.network_bytes;
        spent->shared_bytes += account->total.shared_bytes;
    }
    return code;
}

int task_verify(const Invocation *with, const gridmul_matrix *initial_c)
{
    with->context->verification_seed++;
    return invoke(with, false, TO_VERIFY, initial_c);
}

Residual task_residual(const Invocation *with, char *memory)
{
    gridmul_context *context = with->context;
    const MatrixOperation *operation = task_operation(with->plan->task);
    Letters letters = with->plan->task.letters;
    Matrix of[OPERANDS];
    for (int operand = 0; operand < OPERANDS; operand++)
        arguments_matrix(context, NULL, "", (char)(operand == OPERAND_A ? letters.transa : 'N'),
                         &with->of[operand], true, &of[operand]);
    if (operation_takes(operation, TAKES_UPLO))
        of[OPERAND_A] = matrix_as(
            &of[OPERAND_A], letters.diag == 'U' ? FORM_UNIT : ROUTINES[operation->result].form,
            (letters.uplo == 'L') != of[OPERAND_A].transposed ? LOWER : UPPER);
    // From the right, the system is the transposed one.
    for (int operand = 0; operand < OPERANDS && letters.side == 'R'; operand++)
        of[operand] = matrix_transposed(&of[operand]);
    return residual_measure(&(Verifier){&context->world, (int)context->options.settings.threads,
                                        ++context->verification_seed, memory},
                            &(System){of[OPERAND_A], of[OPERAND_C], of[OPERAND_B],
                                      element_load(with->plan->summa.type, with->alpha)});
}
