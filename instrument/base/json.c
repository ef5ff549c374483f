#include "instrument/base/json.h"

#include <limits.h>
#include <malloc.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/base/memory.h"
#include "instrument/base/text.h"

// What jansson holds, with the allocator's own word for each block, and the most that it may.
static atomic_llong held;
static long long most_held = LLONG_MAX;

static void *checked_malloc(size_t bytes)
{
    if ((long long)bytes > most_held - held) {
        most_held = 0;
        return NULL;
    }
    void *memory = reallocate(NULL, bytes, 1);
    held += (long long)(malloc_usable_size(memory) + sizeof(size_t));
    return memory;
}

static void counted_free(void *memory)
{
    held -= memory ? (long long)(malloc_usable_size(memory) + sizeof(size_t)) : 0;
    free(memory);
}

void json_use_checked_memory(void)
{
    json_set_alloc_funcs(checked_malloc, counted_free);
}

void json_write_indented(FILE *out, const void *value)
{
    json_dumpf(value, out, JSON_INDENT(1));
    fputc('\n', out);
}

json_t *json_load_within(FILE *in, int64_t bytes, json_error_t *error, bool *too_large)
{
    most_held = bytes;
    json_t *value = json_loadf(in, 0, error);
    *too_large = most_held == 0;
    most_held = LLONG_MAX;
    if (!*too_large)
        return value;
    json_decref(value);
    return NULL;
}

json_t *figure_json(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *text_json(const char *text)
{
    if (!text)
        return json_null();
    char *clean = allocate(3 * strlen(text) + 1, 1), *end = clean;
    while (*text) {
        int length = text_utf8_length(text);
        end = mempcpy(end, length ? text : "\xef\xbf\xbd", length ? (size_t)length : 3);
        text += length ? length : 1;
    }
    json_t *value = json_string(clean);
    free(clean);
    return value;
}

void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value ? value : json_null());
}

void put_figure(json_t *object, const char *key, double value)
{
    put(object, key, figure_json(value));
}

void put_count(json_t *object, const char *key, int64_t value)
{
    put(object, key, json_integer(value));
}

void put_whole(json_t *object, const char *key, double value)
{
    put(object, key, fabs(value) < 9e18 ? json_integer(llround(value)) : figure_json(value));
}

void put_text(json_t *object, const char *key, const char *text)
{
    put(object, key, text_json(text));
}

void put_flag(json_t *object, const char *key, bool value)
{
    put(object, key, json_boolean(value));
}

void add_figure(json_t *object, const char *key, double amount)
{
    const json_t *sum = json_object_get(object, key);
    put_figure(object, key, (sum ? figure_of(sum) : 0) + amount);
}

void add_count(json_t *object, const char *key, int64_t amount)
{
    uint64_t sum = (uint64_t)json_integer_value(json_object_get(object, key)) + (uint64_t)amount;
    put_count(object, key, (int64_t)sum);
}

json_t *member_object(json_t *object, const char *key)
{
    if (!json_is_object(json_object_get(object, key)))
        put(object, key, json_object());
    return json_object_get(object, key);
}

json_t *member_array(json_t *object, const char *key)
{
    if (!json_is_array(json_object_get(object, key)))
        put(object, key, json_array());
    return json_object_get(object, key);
}

json_t *append_object(json_t *array)
{
    json_t *object = json_object();
    return json_array_append_new(array, object) == 0 ? object : NULL;
}

void append_text(json_t *array, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = text_vformat(format, arguments);
    va_end(arguments);
    json_array_append_new(array, text_json(text));
    free(text);
}

json_t *get(const json_t *object, const char *path)
{
    char key[64];
    for (const char *dot; (dot = strchr(path, '.')); path = dot + 1) {
        size_t length = (size_t)(dot - path) % sizeof key;
        memcpy(key, path, length);
        key[length] = '\0';
        object = json_object_get(object, key);
    }
    return json_object_get(object, path);
}

double figure_of(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

const char *text_of(const json_t *value)
{
    return json_is_string(value) ? json_string_value(value) : "";
}

double get_figure(const json_t *object, const char *path)
{
    return figure_of(get(object, path));
}

int64_t get_count(const json_t *object, const char *path)
{
    return json_integer_value(get(object, path));
}

const char *get_text(const json_t *object, const char *path)
{
    return text_of(get(object, path));
}

bool text_is(const json_t *object, const char *path, const char *text)
{
    return strcmp(get_text(object, path), text) == 0;
}

char *value_text(const json_t *value)
{
    if (json_is_string(value))
        return text_format("%s", json_string_value(value));
    if (!value || json_is_null(value))
        return text_format("none");
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));
    if (!text)
        out_of_memory();
    return text;
}

json_t *members_of(json_t *object)
{
    json_t *list = json_array(), *value;
    const char *key;
    json_object_foreach (object, key, value)
        json_array_append(list, value);
    return list;
}

json_t *largest_member(json_t *object, const char *path)
{
    json_t *largest = NULL, *value;
    const char *key;
    json_object_foreach (object, key, value)
        if (get_figure(value, path) > fmax(0, get_figure(largest, path)))
            largest = value;
    return largest;
}

typedef struct {
    double figure;
    size_t position;
    json_t *item;
} SortEntry;

static int compare_entries(const void *left, const void *right)
{
    const SortEntry *a = left, *b = right;
    if (a->figure != b->figure)
        return a->figure < b->figure ? -1 : 1;
    return a->position < b->position ? -1 : 1;
}

void sort_by_figure(json_t *array, const char *path, bool descending)
{
    size_t count = json_array_size(array);
    SortEntry *entries = allocate(count, sizeof *entries);
    FOR_EACH (item, array) {
        double figure = (descending ? -1 : 1) * get_figure(item, path);
        entries[item_index] =
            (SortEntry){isnan(figure) ? INFINITY : figure, item_index, json_incref(item)};
    }
    qsort(entries, count, sizeof *entries, compare_entries);
    for (size_t i = 0; i < count; i++)
        json_array_set_new(array, i, entries[i].item);
    free(entries);
}

char *text_written_by(void (*writer)(FILE *, const json_t *), const json_t *record)
{
    char *text;
    size_t length;
    FILE *memory = open_memstream(&text, &length);
    if (!memory)
        out_of_memory();
    writer(memory, record);
    if (fclose(memory) != 0)
        out_of_memory();
    return text;
}
