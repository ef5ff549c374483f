#include "instrument/html/contents.h"

#include <string.h>

#include "instrument/html/markup.h"

// As section_open writes it. Users' text is escaped, so every such tag is a section.
#define OPENING "<section><h2>"

static void write_links(FILE *out, const char *body)
{
    json_t *taken = json_object();
    fputs("<nav aria-label=\"Contents\">", out);
    for (const char *title = body; (title = strstr(title, OPENING));) {
        title += strlen(OPENING);
        fprintf(out, "<a href=\"#%s\">%.*s</a>\n", html_unique_name(title, '<', taken).text,
                (int)strcspn(title, "<"), title);
    }
    fputs("</nav>\n", out);
    json_decref(taken);
}

void html_with_contents(FILE *out, const char *body)
{
    json_t *taken = json_object();
    const char *rest = body;
    for (const char *section; (section = strstr(rest, OPENING));) {
        fwrite(rest, 1, (size_t)(section - rest), out);
        if (rest == body && strstr(section + 1, OPENING))
            write_links(out, section);
        rest = section + strlen(OPENING);
        fprintf(out, "<section id=\"%s\"><h2>", html_unique_name(rest, '<', taken).text);
    }
    fputs(rest, out);
    json_decref(taken);
}
