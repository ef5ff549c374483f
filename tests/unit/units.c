// Checks of pure functions against brute force or the C library. Usage: units NAME
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "app/doctor/examination.h"
#include "app/io/decimal.h"
#include "app/network/link_survey.h"
#include "comm/plan/cache.h"
#include "instrument/base/json.h"
#include "instrument/base/text.h"
#include "instrument/html/canvas.h"
#include "instrument/machine/cpu.h"
#include "instrument/machine/topology.h"
#include "instrument/profile/events.h"
#include "instrument/record/summary.h"
#include "instrument/region.h"
#include "kernels/micro/blis_library.h"

static int failures;

#define CHECK(condition) check(condition, #condition, __LINE__)
static void check(bool holds, const char *text, int line)
{
    if (!holds && failures++ < 10)
        printf("line %d: %s\n", line, text);
}

static uint64_t random_bits(void)
{
    static uint64_t count;
    return key_mix(2026, count++);
}

static int random_below(int limit)
{
    return (int)(random_bits() % (uint64_t)limit);
}

static void axes(void)
{
    for (int trial = 0; trial < 2000; trial++) {
        Axis axis = {random_below(5),
                     random_below(60),
                     1 + random_below(9),
                     1 + random_below(5),
                     0,
                     random_below(50),
                     trial % 2 * random_below(20)};
        axis.me = random_below(axis.owners);
        int64_t local = 0;
        for (int64_t i = 0; i < axis.extent; i++) {
            int owner = (int)(((i > axis.excess ? i - axis.excess : 0) + axis.shift) / axis.block %
                              axis.owners);
            CHECK(axis_owner(axis, axis.offset + i) == owner);
            CHECK(axis_count_below(axis, axis.offset + i) == local);
            if (owner == axis.me && local + 1 < axis_count(axis) && axis.owners > 1)
                CHECK((axis_run(axis, local, local + 2) == 2) ==
                      (axis_owner(axis, axis.offset + i + 1) == owner));
            if (owner == axis.me)
                CHECK(axis_global(axis, local++) == axis.offset + i);
        }
        CHECK(axis_count(axis) == local);
    }
    CHECK(axis_count((Axis){0, (int64_t)1 << 40, 64, 4, 3, 0, 0}) == (int64_t)1 << 38);
}

// Every entry of every operand is held by exactly one rank.
static void layouts(void)
{
    enum { SIDE = 12 };
    for (int trial = 0; trial < 900; trial++) {
        Grid grid = {.m = random_below(SIDE),
                     .n = random_below(SIDE),
                     .k = random_below(SIDE),
                     .cyclic_layers = trial & 1,
                     .scatters_rows = trial & 2};
        grid_set_sizes(&grid, 1 + random_below(3), 1 + random_below(3), 1 + random_below(3));
        grid.m_cycle = (Cycle){1 + random_below(4), random_below(9)};
        grid.n_cycle = (Cycle){1 + random_below(4), random_below(9)};
        grid.k_cycles[0] = grid.k_cycles[1] = (Cycle){1 + random_below(4), random_below(9)};
        Layout layout = grid_layout(&grid, trial % OPERANDS);
        int holders[SIDE][SIDE] = {{0}};
        for (int rank = 0; rank < grid.rows.size * grid.cols.size * grid.layers.size; rank++) {
            Part part = layout_part(&layout, rank);
            for (int64_t row = 0; row < axis_count(part.rows); row++)
                for (int64_t col = 0; col < axis_count(part.cols); col++)
                    holders[axis_global(part.rows, row)][axis_global(part.cols, col)]++;
        }
        for (int i = 0; i < SIDE * SIDE; i++)
            CHECK(holders[i / SIDE][i % SIDE] ==
                  (i / SIDE < layout.rows.extent && i % SIDE < layout.cols.extent));
    }
}

static Distribution random_distribution(int64_t extent, GridDim dim)
{
    int64_t block = (int64_t[]){8, 32, 200}[random_below(3)];
    return distribution_normal((Distribution){
        extent, {block, random_below(2) * random_below(300)}, 0, NO_DIM, dim, .slow = NO_DIM});
}

// A plan is the same whatever was planned before, and fits the problem's own sizes and layouts.
static void cached_plans(void)
{
    static PlanCache used, fresh;
    Machine machine = machine_here(FLOAT64, &(Limits){0});
    machine.ranks = 6;
    machine.ranks_per_node = 2;
    Problem problem = {FLOAT64,
                       .machine = &machine,
                       .has_layouts = true,
                       .memory = 1e9,
                       .settings = {AUTO, AUTO, AUTO, AUTO, AUTO, AUTO, AUTO, ON, AUTO, AUTO, 0},
                       .dims = {{2, 1}, {3, 2}, NO_DIM}};
    for (int trial = 0; trial < 600; trial++) {
        int64_t m = problem.m = 900 + random_below(200), n = problem.n = 900 + random_below(200);
        int64_t k = problem.k = 120 + random_below(9), sizes[][2] = {{m, k}, {k, n}, {m, n}};
        for (int operand = 0; operand < OPERANDS; operand++) {
            Layout *layout = &problem.layouts[operand];
            if (trial % 20 == 0)
                *layout = (Layout){random_distribution(0, problem.dims[0]),
                                   random_distribution(0, problem.dims[1])};
            layout->rows.extent = sizes[operand][0];
            layout->cols.extent = sizes[operand][1];
        }
        memset(&fresh, 0, sizeof fresh);
        const Plan *warm = &cache_plan(&used, &problem, &(uint64_t){1})->plan;
        const Plan *cold = &cache_plan(&fresh, &problem, &(uint64_t){1})->plan;
        CHECK(warm->grid.m == m && warm->panel == cold->panel && warm->band == cold->band);
        for (int operand = 0; operand < OPERANDS; operand++) {
            Layout layouts[] = {grid_layout(&warm->grid, operand),
                                grid_layout(&cold->grid, operand)};
            CHECK(layouts_match(&layouts[0], &layouts[1]));
            CHECK(warm->moves[operand] != layouts_match(&layouts[0], &problem.layouts[operand]));
        }
    }
}

static void decimals(void)
{
    static const char *const AWKWARD[] = {"9007199254740993",
                                          "0.000000000000000000001234567890123456789",
                                          "1e-400",
                                          "1e400",
                                          "-0.0",
                                          ".5",
                                          "5."};
    for (int trial = 0; trial < 300000; trial++) {
        char text[96] = "";
        double value,
            number = ldexp((double)(int64_t)random_bits(),
                           random_below(trial % 8 ? 140 : 2000) - (trial % 8 ? 130 : 1100));
        if (trial < COUNT_OF(AWKWARD))
            snprintf(text, sizeof text, "%s", AWKWARD[trial]);
        else
            snprintf(text, 80, trial % 2 ? "%.*e" : "%.*g", random_below(22), number);
        const char *end = decimal_parse(text, &value);
        CHECK(end && !*end && value == strtod(text, NULL) &&
              !signbit(value) == !signbit(strtod(text, NULL)));
    }
}

static void extensions(void)
{
    const unsigned avx2 = EXTENSION_AVX | EXTENSION_FMA | EXTENSION_AVX2,
                   all = avx2 | EXTENSION_AVX512;
    // A Xeon Gold 6148, under a kernel that saves the AVX registers and not those of AVX-512.
    CpuRegisters xeon = {0x7ffefbff, 0xd39ffffb, 0x7};
    CHECK(extensions_of(xeon).present == all && extensions_of(xeon).usable == avx2);
    xeon.xcr0 = 0x67;
    CHECK(extensions_of(xeon).usable == avx2);
    xeon.xcr0 = 0xe7;
    CHECK(extensions_of(xeon).usable == all);
    xeon.leaf1_ecx &= ~(1U << 27);
    CHECK(extensions_of(xeon).present == all && extensions_of(xeon).usable == 0);
    CHECK(extensions_of((CpuRegisters){0}).present == 0);
}

static int arch(const char *name)
{
    int id = 0;
    while (strcmp(blis_arch_name(id), name) != 0)
        id++;
    return id;
}

static void kernels(void)
{
    const unsigned avx2 = EXTENSION_AVX | EXTENSION_FMA | EXTENSION_AVX2,
                   all = avx2 | EXTENSION_AVX512;
    CHECK(kernel_choose(arch("generic"), NULL, all).id == arch("skx"));
    CHECK(kernel_choose(arch("zen3"), NULL, all).id == arch("skx"));
    CHECK(kernel_choose(arch("zen3"), NULL, avx2).id == arch("zen3"));
    CHECK(kernel_choose(arch("skx"), NULL, avx2).id == arch("haswell"));
    CHECK(kernel_choose(arch("haswell"), NULL, 0).id == arch("penryn"));
    CHECK(kernel_choose(arch("generic"), "Haswell", all).id == arch("haswell"));
    static const char *const UNRUNNABLE[] = {"skx", "0",  "",          "knl",
                                             "99",  "-1", "cortexa57", "nonsense"};
    for (int i = 0; i < COUNT_OF(UNRUNNABLE); i++) {
        KernelChoice choice = kernel_choose(arch("zen2"), UNRUNNABLE[i], avx2);
        CHECK(choice.id == arch("zen2") && choice.warning[0]);
    }
}

static void buckets(void)
{
    static const int64_t CASES[][2] = {{0, 0},
                                       {7, 7},
                                       {9, 8},
                                       {28, 28},
                                       {1000, 896},
                                       {1024, 1024},
                                       {((int64_t)15 << 32) + 5, (int64_t)14 << 32}};
    for (int i = 0; i < COUNT_OF(CASES); i++)
        CHECK(size_bucket(CASES[i][0]) == CASES[i][1]);
}

static void ticks(void)
{
    for (int trial = 0; trial < 1000; trial++) {
        double high = ldexp(1 + random_below(1000), random_below(60) - 40);
        Ruler ruler = ruler_make(SCALE_LINEAR, 0, high, 0, 1);
        double leading = round(ruler.step / pow(10, floor(log10(ruler.step) + 1e-9)));
        CHECK(ruler.high >= high * (1 - 1e-6) && ruler.high / ruler.step < 6.01 &&
              (leading == 1 || leading == 2 || leading == 5));
    }
}

static void odd_nodes(void)
{
    json_t *record = json_object(), *ranks = member_array(record, "ranks");
    for (int rank = 0; rank < 5; rank++)
        json_array_append_new(ranks,
                              json_pack("{ss sf s{ss}}", "host", label("n%d", rank).text,
                                        "kernel_gflops", rank == 3 ? 20.0 : 40.0, "node_facts",
                                        "kernel_release", rank == 0 ? "2.6" : "6.1"));
    put(record, "nodes", group_nodes(ranks));
    find_faults(record);
    const json_t *findings = get(record, "findings");
    CHECK(json_array_size(get(record, "nodes")) == 2 &&
          get_count(json_array_get(get(record, "nodes"), 0), "count") == 4);
    CHECK(json_array_size(findings) == 2);
    CHECK(strstr(get_text(json_array_get(findings, 0), "text"),
                 "n0: unlike the other nodes in kernel_release"));
    CHECK(strstr(get_text(json_array_get(findings, 1), "text"), "rank 3 on n3"));
    json_decref(record);
}

static void tournaments(void)
{
    for (int nodes = 2; nodes < 40; nodes++) {
        LinkSurvey survey = {.nodes = nodes, .rounds = survey_all_rounds(nodes)};
        for (int node = 0; node < nodes; node++) {
            uint64_t met = UINT64_C(1) << node;
            for (int round = 0; round < survey.rounds; round++) {
                int partner = survey_partner(&survey, round, node);
                CHECK(partner < 0 || survey_partner(&survey, round, partner) == node);
                met ^= partner < 0 ? 0 : UINT64_C(1) << partner;
            }
            CHECK(met == (UINT64_C(1) << nodes) - 1);
        }
    }
}

// A sample of a large machine has one slow port, and one slow cable between good nodes.
static void slow_links(void)
{
    enum { NODES = 1000, ROUNDS = 15 };
    static LinkFigures figures[NODES * ROUNDS];
    LinkSurvey survey = {NODES, ROUNDS, .figures = figures};
    for (int round = 0; round < ROUNDS; round++)
        for (int node = 0; node < NODES; node++) {
            bool slow = node == 777 || survey_partner(&survey, round, node) == 777 ||
                        (node == 5 && round == 3);
            *survey_figures(&survey, round, node) =
                (LinkFigures){(slow ? 5e7 : 1e8) * (90 + random_below(20)), 1e-6};
        }
    survey_settle(&survey);
    for (int node = 0; node < NODES; node++)
        CHECK(survey_node_is_slow(&survey, node) == (node == 777));
    CHECK(survey_link_is_slow(&survey, 3, 5) && !survey_link_is_slow(&survey, 4, 5));
}

// Two sockets, whose CPUs are numbered alternately, and whose hyperthreads come last.
static void sockets(void)
{
    unsetenv("HWLOC_COMPONENTS");
    setenv("HWLOC_SYNTHETIC", "pack:2 core:4 pu:2(indexes=0,8,2,10,4,12,6,14,1,9,3,11,5,13,7,15)",
           1);
    hwloc_topology_t topology = topology_load();
    hwloc_const_bitmap_t all = hwloc_topology_get_topology_cpuset(topology);
    CHECK(core_count(topology, all) == 8);
    for (int rank = 0; rank < 4; rank++) {
        hwloc_bitmap_t cpus = cpus_of_cores(topology, all, 2 * rank, 2);
        CHECK(hwloc_bitmap_to_ulong(cpus) == 0x505UL << (rank / 2 + 4 * (rank % 2)));
        hwloc_bitmap_free(cpus);
    }
    hwloc_topology_destroy(topology);
}

static void missing_stalls(void)
{
    json_t *record =
        json_loads("{\"profile\": {\"ranks\": [{\"counters\": {\"cycles\": 6, \"instructions\": 3, "
                   "\"backend_stall_cycles\": null}}]}}",
                   0, NULL);
    summary_add(record);
    CHECK(get_figure(record, "summary.cpi") == 2 &&
          json_is_null(get(record, "summary.memory_bound")));
    CHECK(strstr(get_text(record, "summary.memory_bound_note"), "stalls"));
    json_decref(record);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } UNITS[] = {{"axes", axes},
                 {"layouts", layouts},
                 {"cached-plans", cached_plans},
                 {"decimals", decimals},
                 {"extensions", extensions},
                 {"kernels", kernels},
                 {"buckets", buckets},
                 {"ticks", ticks},
                 {"odd-nodes", odd_nodes},
                 {"tournaments", tournaments},
                 {"slow-links", slow_links},
                 {"sockets", sockets},
                 {"missing-stalls", missing_stalls}};
    for (int i = 0; i < COUNT_OF(UNITS) && argc == 2; i++)
        if (strcmp(argv[1], UNITS[i].name) == 0) {
            UNITS[i].run();
            return failures > 0;
        }
    return 2;
}
