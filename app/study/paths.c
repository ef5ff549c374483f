// Where a study keeps its files.
#include "app/study/study.h"

#include "instrument/base/text.h"

char *study_path(const Study *study, const char *name)
{
    return text_format("%s/%s", study->config->sweep.directory, name);
}

char *point_path(const Study *study, const Point *point, const char *folder, const char *ending)
{
    return text_format("%s/%s/%s%s", study->config->sweep.directory, folder, point->file, ending);
}
