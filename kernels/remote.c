#include "kernels/remote.h"

#include <errno.h>
#include <sys/uio.h>

#include "kernels/integers.h"

enum { RUNS_IN_A_CALL = 256 };
// The kernel looks up and pins the pages of each run.
static const double SECONDS_FOR_A_RUN = 0.8e-6, BYTES_A_SECOND = 8e9;

typedef ssize_t (*Transfer)(pid_t process, const struct iovec *local, unsigned long local_count,
                            const struct iovec *remote, unsigned long remote_count,
                            unsigned long flags);

static Runs joined(Runs runs)
{
    return runs.step == runs.bytes ? (Runs){runs.data, 1, runs.count * runs.bytes, 0} : runs;
}

// Whole cache lines keep the copies aligned. Buffers and windows have room for the excess.
static int64_t sliver_bytes(const Factor *factor)
{
    return round_up(factor->view.cols * factor->slivers.column_step, CACHE_LINE);
}

Runs runs_of(const Factor *factor)
{
    const Slivers *slivers = &factor->slivers;
    if (slivers->data)
        return joined((Runs){slivers->data, ceil_div(factor->view.rows, slivers->width),
                             sliver_bytes(factor), slivers->sliver_step});
    View view = factor->view.row_stride == 1 ? factor->view : view_transpose(factor->view);
    int64_t size = ELEMENTS[view.type].size;
    return joined((Runs){view.data, view.cols, view.rows * size, view.col_stride * size});
}

Factor factor_moved(Factor factor, char *local)
{
    if (factor.slivers.data) {
        factor.slivers.data = local;
        factor.slivers.sliver_step = sliver_bytes(&factor);
        return factor;
    }
    factor.view.data = local;
    if (factor.view.row_stride == 1)
        factor.view.col_stride = factor.view.rows;
    else
        factor.view.row_stride = factor.view.cols;
    return factor;
}

double remote_cost(Runs runs)
{
    return (double)runs.count * (SECONDS_FOR_A_RUN + (double)runs.bytes / BYTES_A_SECOND);
}

static bool transfer_runs(Transfer transfer, pid_t process, Runs runs, char *local)
{
    struct iovec there[RUNS_IN_A_CALL];
    for (int64_t first = 0; first < runs.count; first += RUNS_IN_A_CALL) {
        int64_t count = min64(RUNS_IN_A_CALL, runs.count - first);
        for (int64_t run = 0; run < count; run++)
            there[run] = (struct iovec){runs.data + (first + run) * runs.step, (size_t)runs.bytes};
        struct iovec here = {local + first * runs.bytes, (size_t)(count * runs.bytes)};
        ssize_t moved = transfer(process, &here, 1, there, (unsigned long)count, 0);
        if (moved != count * runs.bytes) {
            errno = moved < 0 ? errno : EFAULT;
            return false;
        }
    }
    return true;
}

bool remote_read(pid_t process, Runs runs, char *local)
{
    return transfer_runs(process_vm_readv, process, runs, local);
}

bool remote_write(pid_t process, Runs runs, char *local)
{
    return transfer_runs(process_vm_writev, process, runs, local);
}
