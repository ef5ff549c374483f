#include "instrument/record/migration.h"

#include <strings.h>

#include "instrument/base/json.h"

bool key_is_retired(const char *name)
{
    return strcasecmp(name, "summa.assist") == 0;
}

void migrate_record(json_t *record)
{
    json_object_del(get(record, "config.summa"), "assist");
    json_object_del(get(record, "multiply"), "assisted");
    json_object_del(get(record, "multiply"), "assist_obstacle");
    json_object_del(get(record, "multiply.step_totals.gemm"), "assisted");
    FOR_EACH (step, get(record, "steps"))
        json_object_del(get(step, "gemm"), "assisted");
}
