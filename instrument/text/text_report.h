// Records as text. A run prints the same parts as it goes that `gridmul report` prints at once.
#ifndef INSTRUMENT_TEXT_TEXT_REPORT_H
#define INSTRUMENT_TEXT_TEXT_REPORT_H

#include <jansson.h>

#include "instrument/base/text.h"
#include "instrument/text/line.h"

// record_text.c
void print_record(FILE *out, const json_t *record);
// Prints the warnings from number `first` on to stderr, and returns how many there are.
size_t record_print_warnings(const json_t *record, size_t first);

// run_text.c
void print_run_problem(FILE *out, const json_t *record);
void print_run_grid(FILE *out, const json_t *record);
// The same, and for a long run what it is predicted to cost.
void print_run_start(FILE *out, const json_t *record);
void print_run_preparation(FILE *out, const json_t *record);
void print_run_multiply(FILE *out, const json_t *record);
void print_run_result(FILE *out, const json_t *record);
void print_plan(FILE *out, const json_t *record);

// profile_text.c. Prints as much as the record's output.profile asks for.
void print_profile(FILE *out, const json_t *record);
// source_tables.c
void print_source_tables(FILE *out, const json_t *record);
// profile_tables.c
void print_profile_tables(FILE *out, const json_t *record);

// bench_text.c
void print_bench_header(FILE *out, const json_t *record);
void print_bench_heading(FILE *out, const json_t *record, const json_t *table);
void print_bench_row(FILE *out, const json_t *table, const json_t *row);
void print_bench_findings(FILE *out, const json_t *record);

// doctor_text.c
void print_doctor_nodes(FILE *out, const json_t *record);
void print_doctor_findings(FILE *out, const json_t *record);

// pgemm_text.c
void print_pgemm_routines(FILE *out, const json_t *record);
// The letters of a call, as "LLN".
Label shape_options(const json_t *shape);
// The routines, and then the shapes of the calls.
void print_pgemm(FILE *out, const json_t *record);
// What gains_between has found.
void print_gains(FILE *out, const json_t *gains);

// study_text.c
void print_study(FILE *out, const json_t *study);

#endif
