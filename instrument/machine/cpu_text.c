// The processor and its extensions, by name.
#include "instrument/machine/cpu.h"

#include <string.h>
#include <sys/utsname.h>

#include "instrument/base/system_file.h"
#include "instrument/base/text.h"

void extensions_text(unsigned extensions, char *text, size_t size)
{
    static const char *const NAMES[] = {"AVX", "FMA", "AVX2", "AVX-512"};
    snprintf(text, size, "%s", extensions ? "" : "none");
    for (int bit = 0; bit < COUNT_OF(NAMES); bit++)
        if (extensions >> bit & 1)
            text_append(text, size, "%s%s", text[0] ? " " : "", NAMES[bit]);
}

void cpu_model(char *text, size_t size)
{
    char info[2048];
    struct utsname system;
    system_file_read("/proc/cpuinfo", info, sizeof info);
    char *line = strstr(info, "model name"), *name = line ? strchr(line, ':') : NULL;
    if (name) {
        name[strcspn(name, "\n")] = '\0';
        snprintf(text, size, "%s", text_trim(name + 1));
    } else {
        snprintf(text, size, "%s", uname(&system) == 0 ? system.machine : "unknown");
    }
}
