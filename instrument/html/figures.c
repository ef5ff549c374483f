#include "instrument/html/figures.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "instrument/base/json.h"
#include "instrument/base/memory.h"
#include "instrument/base/output_file.h"
#include "instrument/base/text.h"
#include "instrument/html/markup.h"
#include "instrument/html/page.h"
#include "instrument/text/line.h"

#define OPENING "<svg "
#define CLOSING "</svg>"
#define TITLE "aria-label=\""

// Dark on white, as slides and papers expect.
static void write_chart(FILE *out, const void *chart)
{
    const char *rest = (const char *)chart + strlen(OPENING);
    fputs(OPENING "style=\"background:#fff;color:#1c2128\" ", out);
    fwrite(rest, 1, (size_t)(strstr(rest, CLOSING) - rest), out);
    fputs(CLOSING "\n", out);
}

// Users' text is escaped on the page, so every such tag is a chart.
bool figures_save(const json_t *record, const char *folder, Status *status)
{
    char *page;
    size_t length;
    FILE *memory = open_memstream(&page, &length);
    if (!memory)
        out_of_memory();
    html_write_page(memory, record);
    if (fclose(memory) != 0)
        out_of_memory();
    json_t *taken = json_object();
    if (!strstr(page, OPENING))
        status_set(status, EXIT_INPUT, "report.svg: this record's page has no charts");
    else if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        status_set(status, EXIT_INPUT, "report.svg: cannot make the folder %s: %s", folder,
                   strerror(errno));
    for (const char *chart = page; status->code == 0 && (chart = strstr(chart + 1, OPENING));) {
        Label name = html_unique_name(strstr(chart, TITLE) + strlen(TITLE), '"', taken);
        char *path = text_format("%s/%s.svg", folder, name.text);
        if (output_file_write(path, write_chart, chart, status))
            print_line(stderr, "gridmul: wrote %s", path);
        free(path);
    }
    json_decref(taken);
    free(page);
    return status->code == 0;
}
