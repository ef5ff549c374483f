// The command that runs one point. The launcher binds ranks, and each rank then binds its threads.
#include "app/study/study.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "instrument/base/text.h"
#include "instrument/machine/launcher.h"
#include "instrument/machine/mpi_library.h"
#include "kernels/matrix/integers.h"

static bool launcher_is_auto(const Study *study)
{
    return strcmp(study->config->sweep.launcher, "auto") == 0;
}

static Words launcher_words(const Study *study)
{
    Words words = {0};
    const char *launcher = study->config->sweep.launcher;
    // The plain name may belong to another MPI than the one that gridmul was built with.
    if (!launcher_is_auto(study) && strcmp(launcher, "mpiexec") != 0 &&
        strcmp(launcher, "mpirun") != 0)
        words_add_split(&words, launcher);
    if (words.count == 0)
        words_add_split(&words, launcher_is_auto(study) && (study->batch || getenv("SLURM_JOB_ID"))
                                    ? "srun"
                                    : DEFAULT_MPIEXEC);
    return words;
}

bool study_uses_srun(const Study *study)
{
    Words launcher = launcher_words(study);
    bool srun = text_ends_with(launcher.items[0], "srun");
    words_free(&launcher);
    return srun;
}

static bool mentions(const Study *study, const char *option)
{
    return strstr(study->config->sweep.launcher, option) != NULL;
}

static void add_srun_options(const Study *study, const Point *point, bool open_mpi, Words *words)
{
    const char *allocated = getenv("SLURM_JOB_NUM_NODES");
    int64_t cores = study->config->slurm.cores_per_node,
            nodes = allocated ? strtol(allocated, NULL, 10) : 1;
    if (!mentions(study, "--mpi") && !getenv("SLURM_MPI_TYPE"))
        words_add(words, "--mpi=%s", open_mpi ? "pmix" : "pmi2");
    // A step takes all of the allocation's nodes unless told, even with fewer ranks than nodes.
    if (!study->batch && cores != AUTO)
        words_add(words, "--nodes=%lld", (long long)ceil_div(point->ranks, cores / point->threads));
    else if (!study->batch && point->ranks < nodes)
        words_add(words, "--nodes=%lld", (long long)point->ranks);
    words_add(words, "--ntasks=%lld", (long long)point->ranks);
    words_add(words, "--cpus-per-task=%lld", (long long)point->threads);
    words_add_split(words, "--kill-on-bad-exit --cpu-bind=cores");
}

static void add_mpiexec_options(const Study *study, const Point *point, bool open_mpi, Words *words)
{
    // Launchers count cores from the machine's first, whatever this process is confined to.
    bool binds = launcher_is_auto(study) &&
                 point->ranks * point->planned_threads <=
                     core_count(study->here.topology, study->here.cpus) &&
                 hwloc_bitmap_weight(study->here.cpus) == sysconf(_SC_NPROCESSORS_ONLN) &&
                 study->config->grid.bind;
    words_add(words, "-n");
    words_add(words, "%lld", (long long)point->ranks);
    if (binds)
        words_add_split(
            words, open_mpi
                       ? label("--map-by slot:PE=%d --bind-to core", point->planned_threads).text
                       : label("-bind-to core:%d", point->planned_threads).text);
    else if (open_mpi && launcher_is_auto(study))
        words_add_split(words, "--oversubscribe --bind-to none");
}

Words point_command(const Study *study, const Point *point)
{
    Words words = launcher_words(study);
    Text self = "";
    bool open_mpi = strstr(mpi_library_name(), "Open MPI");
    (study_uses_srun(study) ? add_srun_options : add_mpiexec_options)(study, point, open_mpi,
                                                                      &words);
    words_add(&words, "%s",
              readlink("/proc/self/exe", self, sizeof self - 1) > 0 ? self : "gridmul");
    words_add(&words, "run");
    point_add_options(study, point, &words);
    char *record = point_path(study, point, "running", ".json");
    words_add(&words, "--output.json=%s", record);
    free(record);
    return words;
}
