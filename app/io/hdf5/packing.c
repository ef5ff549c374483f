#include "app/io/hdf5/packing.h"

#include <math.h>
#include <strings.h>

typedef struct {
    Session *session;
    hid_t dataset, type;
    Packing *packing;
} Stored;

static bool refuse_attribute(const Stored *stored, const char *name)
{
    return session_refuse(stored->session,
                          "has an attribute %s, which changes what its values mean in a way that "
                          "gridmul cannot apply; save the values themselves, without it",
                          name);
}

// `wanted` is their count, or 0 for any. An attribute that is absent or refused gives none.
static Numbers take_numbers(const Stored *stored, const char *name, int wanted)
{
    Numbers numbers = attribute_numbers(stored->session, stored->dataset, name);
    if (numbers.count != 0 && (numbers.count < 0 || (wanted && numbers.count != wanted) ||
                               H5Tget_class(stored->type) == H5T_COMPOUND)) {
        refuse_attribute(stored, name);
        numbers.count = 0;
    }
    return numbers;
}

static double take_factor(const Stored *stored, const char *name, double otherwise)
{
    Numbers numbers = take_numbers(stored, name, 1);
    if (numbers.count > 0 && !isfinite(numbers.values[0]))
        refuse_attribute(stored, name);
    return numbers.count > 0 ? numbers.values[0] : otherwise;
}

static void take_signedness(const Stored *stored)
{
    if (H5Tget_class(stored->type) != H5T_INTEGER || !has_attribute(stored->dataset, "_Unsigned"))
        return;
    Label text = attribute_text(stored->session, stored->dataset, "_Unsigned");
    bool is_unsigned = strcasecmp(text.text, "true") == 0;
    if (!is_unsigned && strcasecmp(text.text, "false") != 0)
        refuse_attribute(stored, "_Unsigned");
    if (is_unsigned == (H5Tget_sign(stored->type) == H5T_SGN_NONE))
        return;
    // A double has lost the low bits of a 64-bit integer by the time that its sign is changed.
    if (!is_unsigned && H5Tget_size(stored->type) > 4)
        refuse_attribute(stored, "_Unsigned");
    stored->packing->period = ldexp(1, (int)H5Tget_precision(stored->type));
    stored->packing->lowest = is_unsigned ? 0 : -stored->packing->period / 2;
}

static double with_signedness(const Packing *packing, double value)
{
    if (value < packing->lowest)
        return value + packing->period;
    return value >= packing->lowest + packing->period ? value - packing->period : value;
}

// An attribute's number, as it would be if it were an entry.
static double as_entry(const Stored *stored, double value)
{
    bool single = H5Tget_class(stored->type) == H5T_FLOAT && H5Tget_size(stored->type) == 4;
    return single ? (float)value : with_signedness(stored->packing, value);
}

static void add_gap(Packing *packing, double low, double high, const char *reason)
{
    // A NaN that marks missing entries is read as the NaN that it is.
    if (low <= high)
        packing->gaps[packing->gap_count++] = (Gap){low, high, reason};
}

static void take_markers(const Stored *stored, const char *name)
{
    Numbers numbers = take_numbers(stored, name, 0);
    for (int i = 0; i < numbers.count; i++) {
        double marker = as_entry(stored, numbers.values[i]);
        add_gap(stored->packing, marker, marker, name);
    }
}

static void take_limits(const Stored *stored, const char *name, bool has_low, bool has_high)
{
    Packing *packing = stored->packing;
    Numbers numbers = take_numbers(stored, name, has_low + has_high);
    // Limits on packed integers that are floats themselves are in the units of the unpacked values.
    bool unpacked =
        packing->scales && numbers.are_floats && H5Tget_class(stored->type) == H5T_INTEGER;
    for (int i = 0; i < numbers.count; i++) {
        double limit = unpacked ? round((numbers.values[i] - packing->offset) / packing->scale)
                                : as_entry(stored, numbers.values[i]);
        if (isinf(limit))
            continue;
        if ((i == 0 && has_low) != (unpacked && packing->scale < 0))
            add_gap(packing, -INFINITY, nextafter(limit, -INFINITY), name);
        else
            add_gap(packing, nextafter(limit, INFINITY), INFINITY, name);
    }
}

// Without a _FillValue, netCDF marks entries that were never written with a default for the type.
// Bytes have none, since every one of their values is needed.
static void take_default_fill(const Stored *stored)
{
    Session *session = stored->session;
    hid_t dataset = stored->dataset, creation = session_keep(session, H5Dget_create_plist(dataset));
    bool netcdf = has_attribute(dataset, "_Netcdf4Coordinates") ||
                  has_attribute(dataset, "_Netcdf4Dimid") ||
                  H5Aexists_by_name(dataset, "/", "_NCProperties", H5P_DEFAULT) > 0;
    double fill = 0;
    if (netcdf && !has_attribute(dataset, "_FillValue") && H5Tget_size(stored->type) > 1 &&
        H5Tget_class(stored->type) != H5T_COMPOUND && stored->packing->period == 0 &&
        H5Pget_fill_value(creation, H5T_NATIVE_DOUBLE, &fill) >= 0 && fill != 0)
        add_gap(stored->packing, fill, fill, "netCDF's default _FillValue");
}

bool packing_read(Session *session, hid_t dataset, Packing *packing)
{
    // HDF-EOS, NeXus and FITS pack values too, and their formulas differ.
    static const char *const OTHER_SCALES[] = {"ScaleFactor", "scaling_factor", "BSCALE", "BZERO"};
    Stored stored = {session, dataset, session_keep(session, H5Dget_type(dataset)), packing};
    *packing = (Packing){0};
    for (int i = 0; i < COUNT_OF(OTHER_SCALES); i++)
        if (has_attribute(dataset, OTHER_SCALES[i]))
            return refuse_attribute(&stored, OTHER_SCALES[i]);
    packing->scale = take_factor(&stored, "scale_factor", 1);
    packing->offset = take_factor(&stored, "add_offset", 0);
    packing->scales = packing->scale != 1 || packing->offset != 0;
    take_signedness(&stored);
    take_markers(&stored, "_FillValue");
    take_markers(&stored, "missing_value");
    take_markers(&stored, "MissingValue");
    take_limits(&stored, "valid_min", true, false);
    take_limits(&stored, "valid_max", false, true);
    take_limits(&stored, "valid_range", true, true);
    take_default_fill(&stored);
    packing->applies = packing->scales || packing->period != 0 || packing->gap_count > 0;
    return session->status->code == 0;
}

const char *packing_apply(const Packing *packing, double *value)
{
    if (packing->period != 0)
        *value = with_signedness(packing, *value);
    for (const Gap *gap = packing->gaps; gap < packing->gaps + packing->gap_count; gap++)
        if (*value >= gap->low && *value <= gap->high)
            return gap->reason;
    if (packing->scales)
        *value = *value * packing->scale + packing->offset;
    return NULL;
}
