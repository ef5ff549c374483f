#include "instrument/text/text_report.h"

#include "instrument/base/json.h"

static void print_bench(FILE *out, const json_t *record)
{
    print_bench_header(out, record);
    FOR_EACH (table, get(record, "benchmarks")) {
        print_bench_heading(out, record, table);
        FOR_EACH (row, get(table, "rows"))
            print_bench_row(out, table, row);
    }
    print_bench_findings(out, record);
}

void print_record(FILE *out, const json_t *record)
{
    if (text_is(record, "format", "gridmul-run")) {
        print_run_start(out, record);
        print_run_preparation(out, record);
        print_run_multiply(out, record);
        print_run_result(out, record);
        print_profile(out, record);
    } else if (text_is(record, "format", "gridmul-profile")) {
        print_profile(out, record);
        if (get_text(record, "point.reason")[0])
            print_line(out, "This point of a study failed: %s", get_text(record, "point.reason"));
    } else if (text_is(record, "format", "gridmul-plan")) {
        print_plan(out, record);
    } else if (text_is(record, "format", "gridmul-bench")) {
        print_bench(out, record);
    } else if (text_is(record, "format", "gridmul-doctor")) {
        print_doctor_nodes(out, record);
        print_doctor_findings(out, record);
    } else if (text_is(record, "format", "gridmul-pgemm")) {
        print_pgemm(out, record);
    } else if (text_is(record, "format", "gridmul-study")) {
        print_study(out, record);
    } else if (text_is(record, "format", "gridmul-profile-part")) {
        print_line(out, "This is one rank's part; name the job's output.json for the whole.");
    } else {
        print_line(out, "This point of a study has no result: %s",
                   get_text(record, "point.reason"));
    }
}

size_t record_print_warnings(const json_t *record, size_t first)
{
    fflush(stdout);
    FOR_EACH (warning, get(record, "warnings"))
        if (warning_index >= first)
            print_line(stderr, "gridmul: warning: %s", text_of(warning));
    return json_array_size(get(record, "warnings"));
}
