// Records are jansson trees. These helpers keep two rules: a figure that is not finite is null,
// and reading a field that is missing or of another type gives NaN or "".
#ifndef INSTRUMENT_BASE_JSON_H
#define INSTRUMENT_BASE_JSON_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

// Makes jansson end the job when memory runs out, rather than drop fields.
void json_use_checked_memory(void);
// Parses a file, unless all the trees that are then open would take more than `bytes`.
json_t *json_load_within(FILE *in, int64_t bytes, json_error_t *error, bool *too_large);
// A FileWriter.
void json_write_indented(FILE *out, const void *value);

json_t *figure_json(double value);
// Bytes that are not UTF-8 become U+FFFD. NULL becomes null.
json_t *text_json(const char *text);

void put(json_t *object, const char *key, json_t *value);
void put_figure(json_t *object, const char *key, double value);
void put_count(json_t *object, const char *key, int64_t value);
// A whole number, or null for NaN.
void put_whole(json_t *object, const char *key, double value);
void put_text(json_t *object, const char *key, const char *text);
void put_flag(json_t *object, const char *key, bool value);
// A missing member counts as 0, and a null figure stays null.
void add_figure(json_t *object, const char *key, double amount);
void add_count(json_t *object, const char *key, int64_t amount);
// These return the member, making it if need be.
json_t *member_object(json_t *object, const char *key);
json_t *member_array(json_t *object, const char *key);
json_t *append_object(json_t *array);
__attribute__((format(printf, 2, 3))) void append_text(json_t *array, const char *format, ...);

// A path is keys joined by dots.
json_t *get(const json_t *object, const char *path);
double get_figure(const json_t *object, const char *path);
// 0 when missing.
int64_t get_count(const json_t *object, const char *path);
const char *get_text(const json_t *object, const char *path);
bool text_is(const json_t *object, const char *path, const char *text);
double figure_of(const json_t *value);
const char *text_of(const json_t *value);
// Any value as a person would write it. The caller frees the result.
char *value_text(const json_t *value);

// What a writer of records writes. The caller frees it.
char *text_written_by(void (*writer)(FILE *, const json_t *), const json_t *record);

// A new array of an object's values.
json_t *members_of(json_t *object);
// The value in an object that has the largest figure at `path`, if any is above 0.
json_t *largest_member(json_t *object, const char *path);
// Sorts an array of objects by a figure, keeping the order of ties.
void sort_by_figure(json_t *array, const char *path, bool descending);

// Declares `item` and visits each element. A missing array has none.
#define FOR_EACH(item, array)                                                                      \
    for (size_t item##_index = 0, item##_more = 1; item##_more; item##_more = 0)                   \
        for (json_t * item /* NOLINT */; (item = json_array_get(array, item##_index));             \
             item##_index++)

#endif
