// The parts of each kind of page.
#ifndef INSTRUMENT_HTML_SECTIONS_H
#define INSTRUMENT_HTML_SECTIONS_H

#include "instrument/base/json.h"
#include "instrument/html/heat.h"
#include "instrument/html/plot.h"

// run_sections.c
void html_run_headlines(FILE *out, const json_t *record);
void html_run_sections(FILE *out, const json_t *record);

// profile_sections.c
void html_verdict(FILE *out, const json_t *record);
void html_profile_headlines(FILE *out, const json_t *record);
void html_time_split(FILE *out, const json_t *record);
void html_profile_sections(FILE *out, const json_t *record);

// source_sections.c
void html_last_states(FILE *out, const json_t *record);
void html_source_sections(FILE *out, const json_t *record);

// drop_in_sections.c
void html_drop_in(FILE *out, const json_t *record);
void html_gains(FILE *out, const json_t *gains);

// library_section.c
void html_libraries(FILE *out, const json_t *record);

// time_split.c
// Stacks the parts of `times`, which is a summary, a rank or a region, each times `factor`.
void add_time_split(Chart *chart, int category, const json_t *times, double factor);
const char *why_no_profile(const json_t *record);

// rank_charts.c
void html_timeline(FILE *out, const json_t *record);
void html_balance(FILE *out, const json_t *record);
void html_topology(FILE *out, const json_t *record);

// rank_table.c
// User and system time together, as the printed report has it.
double rank_cpu_seconds(const json_t *rank);
void html_slowest_rank(FILE *out, const json_t *record);
void html_rank_table(FILE *out, const json_t *record);

// study_charts.c
bool point_has_failed(const json_t *row);
Label point_grid(const json_t *row);
void html_study_scaling(FILE *out, const json_t *record);
void html_study_calls(FILE *out, const json_t *record);
void html_study_points(FILE *out, const json_t *record);

// bench_sections.c and study_sections.c
void html_bench(FILE *out, const json_t *record);
void html_study(FILE *out, const json_t *record);

#endif
