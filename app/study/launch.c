// The command that runs one point. The launcher binds ranks, and each rank then binds its threads.
#include "app/study/study.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "comm/task/toolkit.h"
#include "instrument/base/text.h"
#include "instrument/machine/launcher.h"
#include "instrument/machine/mpi_library.h"

static bool launcher_is_auto(const Study *study)
{
    return strcmp(study->config->sweep.launcher, "auto") == 0;
}

Words study_launcher(const Study *study)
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
    Words launcher = study_launcher(study);
    bool srun = text_ends_with(launcher.items[0], "srun");
    words_free(&launcher);
    return srun;
}

static bool mentions(const Study *study, const char *option)
{
    return strstr(study->config->sweep.launcher, option) != NULL;
}

const char *srun_mpi_type(const Study *study)
{
    const char *library = mpi_library_name();
    if (mentions(study, "--mpi") || getenv("SLURM_MPI_TYPE") || strcasestr(library, "cray"))
        return NULL;
    Words command = {0};
    words_add_split(&command, "scontrol show config");
    char *settings = process_output(&command), *line = strstr(settings, "MpiDefault");
    const char *type =
        line ? line + strlen("MpiDefault") + strspn(line + strlen("MpiDefault"), " =") : "";
    bool open_mpi = strstr(library, "Open MPI"),
         has_pmix = open_mpi || dlsym(RTLD_DEFAULT, "PMIx_Init");
    bool starts_it =
        strncmp(type, "cray", 4) == 0 || strncmp(type, has_pmix ? "pmix" : "pmi2", 4) == 0;
    words_free(&command);
    free(settings);
    return starts_it ? NULL : has_pmix ? "pmix" : "pmi2";
}

// SLURM would fill a node that has more CPUs than were asked for before it used the next.
void point_add_nodes(const Study *study, const Point *point, Words *words)
{
    int64_t cores = study->config->slurm.cores_per_node;
    if (cores == AUTO)
        return;
    int64_t nodes = ceil_div(point->ranks, max64(1, cores / point->planned_threads));
    words_add(words, "--nodes=%lld", (long long)nodes);
    words_add(words, "--ntasks-per-node=%lld", (long long)ceil_div(point->ranks, nodes));
}

static void add_srun_options(const Study *study, const Point *point, Words *words)
{
    const char *allocated = getenv("SLURM_JOB_NUM_NODES");
    if (study->srun_mpi)
        words_add(words, "--mpi=%s", study->srun_mpi);
    if (!study->batch)
        point_add_nodes(study, point, words);
    // A step takes all of the allocation's nodes unless told, even with fewer ranks than nodes.
    if (!study->batch && study->config->slurm.cores_per_node == AUTO && allocated &&
        point->ranks < strtol(allocated, NULL, 10))
        words_add(words, "--nodes=%lld", (long long)point->ranks);
    words_add(words, "--ntasks=%lld", (long long)point->ranks);
    words_add(words, "--cpus-per-task=%lld", (long long)point->threads);
    words_add_split(words, "--kill-on-bad-exit --cpu-bind=cores");
}

static void add_mpiexec_options(const Study *study, const Point *point, Words *words)
{
    bool open_mpi = strstr(mpi_library_name(), "Open MPI");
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
    Words words = study_launcher(study);
    Text self = "";
    char *record = point_path(study, point, "running", ".json");
    (study_uses_srun(study) ? add_srun_options : add_mpiexec_options)(study, point, &words);
    if (study->program)
        words_add_split(&words, label("env OMP_NUM_THREADS=%d", point->planned_threads).text);
    words_add(&words, "%s",
              readlink("/proc/self/exe", self, sizeof self - 1) > 0 ? self : "gridmul");
    words_add(&words, study->program ? "profile" : "run");
    words_add(&words, "--output.json=%s", record);
    if (study->program)
        words_add(&words, "--");
    point_add_options(study, point, &words);
    if (!study->program && point->threads == AUTO)
        words_add(&words, "--grid.threads=%d", point->planned_threads);
    free(record);
    return words;
}
