// A libFuzzer target for the reader that READER names: ini, npy, mtx or record. What a reader
// accepts also goes on to the code that uses it.
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "app/config/ini.h"
#include "app/io/matrix_file.h"
#include "app/plan/run_plan.h"
#include "instrument/base/text.h"
#include "instrument/html/page.h"
#include "instrument/record/record.h"
#include "instrument/text/text_report.h"

static FILE *nowhere;

static void try_config(const char *path)
{
    Config *config = config_create();
    Status status = {0};
    RunPlan plan;
    if (ini_read(config, path, &status)) {
        json_t *settings = config_to_json(config, RUN_SECTIONS " sweep slurm bench");
        Blocking blocking =
            blocking_choose(FLOAT64, &(Microkernel){.rows = 16, .cols = 14}, 48 << 10, 1 << 20);
        Link link = {.latency = 1e-6, .bandwidth = 1e9};
        Machine machine = {.ranks = 6,
                           .ranks_per_node = 3,
                           .threads = 1,
                           .has_microkernel = true,
                           .same_kernel_everywhere = true,
                           .blocking = blocking,
                           .flop_rate = 1e10,
                           .within_node = link,
                           .between_nodes = link,
                           .node_memory = 1e10,
                           .rank_memory = 1e10,
                           .shared_memory = 1e10};
        config_write_ini(nowhere, settings);
        json_decref(settings);
        config->matrix.type = FLOAT64;
        if (config->matrix.m >= 0 && config->matrix.n >= 0 && config->matrix.k >= 0 &&
            plan_make(config, &machine, &plan, &status))
            plan_check_memory(config, &machine, &plan, &status);
    }
    free(config);
}

static void try_matrix(const char *path)
{
    MatrixFile file = {0};
    Status status = {0};
    if (!matrix_file_probe(path, &file, &status) || file.rows > 300 || file.cols > 300)
        return;
    Part parts[] = {{axis_whole(file.rows), axis_whole(file.cols)},
                    {{0, file.rows, 2, 3, 1, 0, 0}, {0, file.cols, 1, 2, 0, 0, 0}}};
    for (int i = 0; i < COUNT_OF(parts); i++) {
        // From the heap and exact in size, so that the sanitizer sees a stray write.
        Matrix matrix = {.part = parts[i],
                         .view = view_dense(NULL, file.type, axis_count(parts[i].rows),
                                            axis_count(parts[i].cols))};
        matrix.view.data = calloc((size_t)view_bytes(matrix.view) + 1, 1);
        matrix_file_read(&file, &matrix, 1, &status);
        free(matrix.view.data);
    }
}

static void try_record(const char *path)
{
    json_t *record = record_load(path, &(Status){0});
    if (record) {
        print_record(nowhere, record);
        print_profile_tables(nowhere, record);
        html_write_page(nowhere, record);
    }
    json_decref(record);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *reader = getenv("READER");
    int descriptor = memfd_create("input", 0);
    Label path = label("/proc/self/fd/%d", descriptor);
    nowhere = nowhere ? nowhere : fopen("/dev/null", "w");
    if (!reader || write(descriptor, data, size) != (ssize_t)size)
        abort();
    if (strcmp(reader, "ini") == 0)
        try_config(path.text);
    else if (strcmp(reader, "record") == 0)
        try_record(path.text);
    else
        try_matrix(path.text);
    close(descriptor);
    return 0;
}
