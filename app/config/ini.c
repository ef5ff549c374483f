// iniparser parses the file. It has no line numbers, lets a repeated key win in silence, and
// misreads some things that people type. So each heading and key first gets its line's number in
// front, and the lines that it would misread are respelt.
#include "app/config/ini.h"

#include <ctype.h>
#include <errno.h>
#include <iniparser.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "app/io/text_reader.h"
#include "instrument/base/text.h"

enum { LONGEST_VALUE = 800, MOST_ENTRIES = 2000 };
// Stands for a value that iniparser has no spelling for, before its number.
static const char SET_ASIDE = '\1';

typedef struct {
    TextReader reader;
    FILE *clean;
    int entries, settings;
    char *set_aside[MOST_ENTRIES + 1];
} Normaliser;

// No-break and zero-width spaces, which come with text pasted from the web.
static size_t blank_length(const char *text)
{
    static const char *const BLANKS[] = {
        " ", "\t", "\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x8b", "\xef\xbb\xbf", "\x1a"};
    for (int i = 0; i < COUNT_OF(BLANKS); i++)
        if (strncmp(text, BLANKS[i], strlen(BLANKS[i])) == 0)
            return strlen(BLANKS[i]);
    return 0;
}

static char *skip_blanks(char *text)
{
    while (blank_length(text))
        text += blank_length(text);
    return text;
}

static char *trim_blanks(char *text)
{
    char *end = text = skip_blanks(text);
    for (char *c = text; *c; c = skip_blanks(c))
        end = ++c;
    *end = '\0';
    return text;
}

static bool is_comment_or_end(char *text)
{
    text = skip_blanks(text);
    return !*text || *text == ';' || *text == '#';
}

// Within straight quotes, a doubled quote stands for itself. NULL when they do not close.
static char *unquote(char *value, const char *open, const char *close)
{
    size_t length = strlen(close);
    char *to = value;
    for (char *from = value + strlen(open); *from; *to++ = *from++) {
        if (strncmp(from, close, length) != 0)
            continue;
        if (length == 1 && from[1] == *close) {
            from++;
            continue;
        }
        bool ends = is_comment_or_end(from + length);
        *to = '\0';
        return ends ? value : NULL;
    }
    return NULL;
}

// In a path, only a mark that follows a space starts a comment.
static char *clean_value(char *value)
{
    static const char *const QUOTES[][2] = {{"\"", "\""},
                                            {"'", "'"},
                                            {"\xe2\x80\x9c", "\xe2\x80\x9d"},
                                            {"\xe2\x80\x98", "\xe2\x80\x99"}};
    char *start = skip_blanks(value);
    for (int i = 0; i < COUNT_OF(QUOTES); i++)
        if (strncmp(start, QUOTES[i][0], strlen(QUOTES[i][0])) == 0)
            return unquote(start, QUOTES[i][0], QUOTES[i][1]);
    for (char *c = value; *c;) {
        char *next = skip_blanks(c);
        if (next > c && is_comment_or_end(next))
            *c = '\0';
        else
            c = next + 1;
    }
    return trim_blanks(value);
}

static bool iniparser_reads_it(const char *value)
{
    size_t comment = strcspn(value, ";#");
    for (const char *c = value; *c; c++)
        if (!(*c == '\t' || (*c >= ' ' && *c <= '~')) || strchr("\"'\\", *c))
            return false;
    return strlen(value) <= LONGEST_VALUE &&
           (!value[comment] || (comment > 0 && isblank((unsigned char)value[comment - 1])));
}

static bool refuse_line(const Normaliser *state, const char *before, const char *text,
                        const char *after)
{
    return status_fail(state->reader.status, EXIT_INPUT, "%s:%lld: %s%.60s%s", state->reader.path,
                       (long long)state->reader.line, before, text, after);
}

// This comes before iniparser sees the name, since it takes a section with a colon for a key.
static bool check_section(const TextReader *reader, const char *name)
{
    const char *sections = RUN_SECTIONS " plan bench sweep slurm compare";
    char nearest[32];
    if (option_section_exists(name))
        return true;
    nearest_word(name, sections, nearest, sizeof nearest);
    return text_reader_require_utf8(reader, name) &&
           status_fail(reader->status, EXIT_INPUT, "%s:%lld: unknown section [%.60s]; %s %s%s",
                       reader->path, (long long)reader->line, name,
                       nearest[0] ? "did you mean" : "the sections are",
                       nearest[0] ? nearest : sections, nearest[0] ? "?" : "");
}

static bool respell_heading(Normaliser *state, char *line)
{
    char *close = strchr(line, ']');
    if (!close || !is_comment_or_end(close + 1))
        return text_reader_require_utf8(&state->reader, line) &&
               refuse_line(state, "a section heading stands alone on its line, as [matrix]", "",
                           "");
    *close = '\0';
    const char *name = trim_blanks(line + 1);
    return check_section(&state->reader, name) &&
           fprintf(state->clean, "[%lld %s]\n", (long long)state->reader.line, name) > 0;
}

static bool respell_setting(Normaliser *state, char *line)
{
    char *value = strpbrk(line, "=:");
    if (!value || value == line)
        return text_reader_require_utf8(&state->reader, line) &&
               refuse_line(state, "expected key = value, a [section] or a ; comment, but found '",
                           line, "'");
    *value++ = '\0';
    const char *key = trim_blanks(line);
    if (!text_reader_require_utf8(&state->reader, key))
        return false;
    state->settings++;
    fprintf(state->clean, "%lld %.80s = ", (long long)state->reader.line, key);
    if (iniparser_reads_it(value))
        return fprintf(state->clean, "%s\n", value) > 0;
    if (!(value = clean_value(value)))
        return refuse_line(state, "the quotes of ", key,
                           " must close, with only a comment after them");
    if (!text_reader_require_utf8(&state->reader, value))
        return false;
    if (strlen(value) <= LONGEST_VALUE && !strpbrk(value, "\"\\\1") && *value &&
        !isspace((unsigned char)*value) && !isspace((unsigned char)value[strlen(value) - 1]))
        return fprintf(state->clean, "\"%s\"\n", value) > 0;
    state->set_aside[state->entries] = text_format("%s", value);
    return fprintf(state->clean, "%c%d\n", SET_ASIDE, state->entries) > 0;
}

// There are far fewer keys than MOST_ENTRIES, so the entries up to that show what is wrong.
static bool normalise(Normaliser *state)
{
    Status *status = state->reader.status;
    fputs("[0]\n", state->clean);
    for (char *line; status->code == 0 && (line = text_reader_next(&state->reader));) {
        line = skip_blanks(line);
        if (state->reader.source.position > LARGEST_INI_BYTES)
            return status_fail(status, EXIT_INPUT,
                               "%s: a config file may have at most 4 MiB; is this the right file?",
                               state->reader.path);
        if (!is_comment_or_end(line) && ++state->entries <= MOST_ENTRIES)
            (line[0] == '[' ? respell_heading : respell_setting)(state, line);
    }
    return status->code == 0;
}

// Splits "12 rows" into the line's number, which it returns, and the name.
static int take_number(const char **name)
{
    char *rest;
    int line = (int)strtol(*name, &rest, 10);
    *name = rest + (*rest == ' ');
    return line;
}

static void apply_setting(Config *config, const char *section, const char *key, const char *value,
                          Status *status)
{
    char name[200], place[sizeof(Text) + 32];
    int line = take_number(&key);
    take_number(&section);
    bool qualified = strchr(key, '.') || !section[0];
    snprintf(name, sizeof name, "%s%s%s", qualified ? "" : section, qualified ? "" : ".", key);
    snprintf(place, sizeof place, "%s:%d: ", config->file, line);
    const Option *option = option_find(name, place, status);
    if (option && config->origin[option - OPTIONS] > 0)
        status_set(status, EXIT_INPUT,
                   "%s%s is repeated; it is already set on line %d, so remove one", place,
                   option->name, config->origin[option - OPTIONS]);
    if (!option || status->code != 0)
        return;
    // Outside a path, a comment needs no space before it.
    char *text =
        text_format("%.*s", (int)strcspn(value, option->kind == VALUE_TEXT ? "" : ";#"), value);
    config_set(config, option, text, line, status);
    free(text);
}

static void apply(Config *config, const dictionary *parsed, const Normaliser *state, Status *status)
{
    const char *keys[MOST_ENTRIES];
    int settings = 0;
    for (int index = 0; index < iniparser_getnsec(parsed) && status->code == 0; index++) {
        const char *section = iniparser_getsecname(parsed, index);
        int count = iniparser_getsecnkeys(parsed, section);
        if (!iniparser_getseckeys(parsed, section, keys))
            continue;
        for (int key = 0; key < count && status->code == 0; key++, settings++) {
            const char *value = iniparser_getstring(parsed, keys[key], "");
            apply_setting(config, section, keys[key] + strlen(section) + 1,
                          *value == SET_ASIDE ? state->set_aside[strtol(value + 1, NULL, 10)]
                                              : value,
                          status);
        }
    }
    if (state->entries > MOST_ENTRIES)
        status_set(status, EXIT_INPUT, "%s has more than %d headings and keys", config->file,
                   MOST_ENTRIES);
    if (settings != state->settings)
        status_set(status, EXIT_INPUT, "%s has %d keys, but iniparser could read only %d of them",
                   config->file, state->settings, settings);
    if (status->code == 0 && settings == 0)
        fprintf(stderr, "gridmul: warning: %s sets no key, so the defaults apply\n", config->file);
}

bool ini_read(Config *config, const char *path, Status *status)
{
    Normaliser state = {0};
    snprintf(config->file, sizeof config->file, "%s", path);
    if (!text_reader_open(&state.reader, path, status))
        return false;
    // iniparser 4.1 reads named files only.
    int descriptor = memfd_create("gridmul-config", MFD_CLOEXEC);
    state.clean = descriptor >= 0 ? fdopen(descriptor, "w") : NULL;
    dictionary *parsed = NULL;
    if (state.clean && normalise(&state) && fflush(state.clean) == 0)
        parsed = iniparser_load(label("/proc/self/fd/%d", descriptor).text);
    if (parsed) {
        apply(config, parsed, &state, status);
        iniparser_freedict(parsed);
    } else {
        status_set(status, EXIT_MACHINE, "cannot parse %s: %s", path, strerror(errno));
    }
    for (int entry = 0; entry <= MOST_ENTRIES; entry++)
        free(state.set_aside[entry]);
    if (state.clean)
        fclose(state.clean);
    text_reader_close(&state.reader);
    return status->code == 0;
}
