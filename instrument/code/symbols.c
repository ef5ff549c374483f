#include "instrument/code/symbols.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <stdlib.h>
#include <string.h>

#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/text.h"
#include "instrument/code/linker.h"
#include "instrument/code/objects.h"

typedef struct {
    uint64_t begin, end;
    const char *name;
} Symbol;

typedef struct Object {
    char *path;
    Dwfl *session;
    Dwfl_Module *module; // NULL when the file cannot be read
    Symbol *symbols;     // sorted, since elfutils' own search is linear
    size_t symbol_count;
    json_t *known;
    struct Object *next;
} Object;

static Object *opened;

// Fortran's usual spelling, with one underscore, counts as the shortest of its kin.
static int alias_length(const char *name)
{
    int length = (int)strcspn(name, "@");
    return length > 1 && name[length - 1] == '_' && name[length - 2] != '_' ? length - 2 : length;
}

static int by_begin(const void *left, const void *right)
{
    const Symbol *a = left, *b = right;
    if (a->begin != b->begin)
        return a->begin > b->begin ? 1 : -1;
    // Of a function's aliases, the shortest comes last and is the one found.
    int shorter = alias_length(b->name) - alias_length(a->name);
    return shorter != 0 ? shorter : strcmp(a->name, b->name);
}

static void read_symbols(Object *object)
{
    int count = dwfl_module_getsymtab(object->module);
    object->symbols = allocate(count > 0 ? (size_t)count : 0, sizeof(Symbol));
    for (int i = 1; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(object->module, i, &symbol, &address, NULL, NULL, NULL);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0)
            object->symbols[object->symbol_count++] =
                (Symbol){address, address + symbol.st_size, name};
    }
    qsort(object->symbols, object->symbol_count, sizeof(Symbol), by_begin);
}

static Object *open_object(const char *path)
{
    // The standard search for debug files would also ask servers, and stall the job.
    static const Dwfl_Callbacks LOCAL_FILES = {.find_debuginfo = dwfl_build_id_find_debuginfo};
    Object *object = opened;
    while (object && strcmp(object->path, path) != 0)
        object = object->next;
    if (object)
        return object;
    object = allocate(1, sizeof *object);
    *object = (Object){text_format("%s", path), dwfl_begin(&LOCAL_FILES), .known = json_object(),
                       .next = opened};
    object->module = dwfl_report_elf(object->session, path, path, -1, 0, true);
    dwfl_report_end(object->session, NULL, NULL);
    read_symbols(object);
    return opened = object;
}

static const char *symbol_at(const Object *object, uint64_t offset)
{
    size_t low = 0, high = object->symbol_count;
    while (low < high)
        if (object->symbols[(low + high) / 2].begin <= offset)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    return low > 0 && offset < object->symbols[low - 1].end ? object->symbols[low - 1].name : NULL;
}

static char *demangled(const char *symbol)
{
    typedef char *(*Demangler)(const char *, char *, size_t *, int *);
    static Demangler demangle;
    static bool asked;
    if (!asked)
        demangle = (Demangler)linker_ask("libstdc++.so.6", "__cxa_demangle");
    asked = true;
    return demangle ? demangle(symbol, NULL, NULL, NULL) : NULL;
}

// As the source has it: without the compiler's suffixes for clones and parallel regions.
static json_t *function_name(const char *symbol)
{
    if (!symbol)
        return json_null();
    char *name = text_format("%.*s", (int)strcspn(symbol, ".@"), symbol), *plain = NULL;
    const char *in_module = strstr(name, "_MOD_");
    if (strncmp(name, "_Z", 2) == 0)
        plain = demangled(name);
    else if (strncmp(name, "__", 2) == 0 && in_module > name + 2)
        plain = text_format("%.*s::%s", (int)(in_module - name - 2), name + 2,
                            in_module + strlen("_MOD_"));
    json_t *text = text_json(plain ? plain : name);
    free(plain);
    free(name);
    return text;
}

// Clang writes no table of its units' ranges.
static Dwarf_Die *unit_at(const Object *object, uint64_t offset, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(object->module, offset, bias);
    if (unit && dwarf_haspc(unit, offset - *bias) > 0)
        return unit;
    for (unit = NULL; (unit = dwfl_module_nextcu(object->module, unit, bias));)
        if (dwarf_haspc(unit, offset - *bias) > 0)
            break;
    return unit;
}

static void put_source(json_t *frame, const char *file, int64_t line)
{
    put_text(frame, "file", line > 0 ? file : NULL);
    put(frame, "line", file && line > 0 ? json_integer(line) : NULL);
}

static json_t *look_up(const Object *object, uint64_t offset)
{
    Dwarf_Addr bias;
    Dwarf_Die *unit = unit_at(object, offset, &bias);
    Dwarf_Line *source = unit ? dwarf_getsrc_die(unit, offset - bias) : NULL;
    json_t *frame = json_object();
    int line = 0;
    dwarf_lineno(source, &line);
    put(frame, "function", function_name(symbol_at(object, offset)));
    put_source(frame, dwarf_linesrc(source, NULL, NULL), line);
    put_text(frame, "object", object->path[0] ? object->path : NULL);
    // Calls in a function without lines must read alike, so that they are summed.
    if (line <= 0 && object->path[0] && !symbol_at(object, offset))
        put_text(frame, "offset", label("0x%llx", (unsigned long long)offset).text);
    return frame;
}

static const char *name_of(Dwarf_Die *scope)
{
    Dwarf_Attribute attribute;
    const char *linked =
        dwarf_formstring(dwarf_attr_integrate(scope, DW_AT_linkage_name, &attribute));
    return linked ? linked : dwarf_diename(scope);
}

// Moves `frame` to where `scope` was inlined.
static void step_out(json_t *frame, Dwarf_Die *unit, Dwarf_Die *scope)
{
    Dwarf_Attribute attribute;
    Dwarf_Files *files = NULL;
    Dwarf_Word file = 0, line = 0;
    dwarf_getsrcfiles(unit, &files, NULL);
    dwarf_formudata(dwarf_attr(scope, DW_AT_call_file, &attribute), &file);
    dwarf_formudata(dwarf_attr(scope, DW_AT_call_line, &attribute), &line);
    put_source(frame, dwarf_filesrc(files, file, NULL, NULL), (int64_t)line);
}

// Modules, namespaces and the hosts of nested procedures hold code without covering it.
static bool add_inlined(json_t *frames, json_t *frame, Dwarf_Die *unit, Dwarf_Die *parent,
                        Dwarf_Addr address)
{
    Dwarf_Die scope;
    for (int ended = dwarf_child(parent, &scope); !ended; ended = dwarf_siblingof(&scope, &scope)) {
        int tag = dwarf_tag(&scope);
        bool covers = dwarf_haspc(&scope, address) > 0,
             holds = tag == DW_TAG_module || tag == DW_TAG_namespace || tag == DW_TAG_subprogram;
        bool found = (covers || holds) && add_inlined(frames, frame, unit, &scope, address);
        if (covers && tag == DW_TAG_inlined_subroutine) {
            json_t *inlined = append_object(frames);
            json_object_update(inlined, frame);
            put(inlined, "function", function_name(name_of(&scope)));
            step_out(frame, unit, &scope);
        }
        if (covers || found)
            return true;
    }
    return false;
}

static json_t *look_up_inlined(const Object *object, uint64_t offset)
{
    Dwarf_Addr bias;
    Dwarf_Die *unit = unit_at(object, offset, &bias);
    json_t *frames = json_array(), *frame = look_up(object, offset);
    if (unit)
        add_inlined(frames, frame, unit, unit, offset - bias);
    json_array_append_new(frames, frame);
    return frames;
}

static json_t *remembered(const json_t *objects, uint64_t address, char kind,
                          json_t *(*find)(const Object *, uint64_t))
{
    const json_t *holder = object_at(objects, address);
    Object *object = open_object(get_text(holder, "path"));
    uint64_t offset = holder ? address - (uint64_t)get_count(holder, "base") : 0;
    Label key = label("%c%llx", kind, (unsigned long long)offset);
    if (!json_object_get(object->known, key.text))
        put(object->known, key.text, find(object, offset));
    return json_object_get(object->known, key.text);
}

json_t *symbols_frame(const json_t *objects, uint64_t address)
{
    return remembered(objects, address, 'f', look_up);
}

json_t *symbols_inlined_frames(const json_t *objects, uint64_t address)
{
    return remembered(objects, address, 'i', look_up_inlined);
}

void symbols_release(void)
{
    for (Object *object; (object = opened); free(object)) {
        opened = object->next;
        dwfl_end(object->session);
        json_decref(object->known);
        free(object->symbols);
        free(object->path);
    }
}
