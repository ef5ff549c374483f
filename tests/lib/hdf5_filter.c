// An HDF5 filter plug-in that inverts every bit, so that data cannot be read right without it.
#include <H5PLextern.h>

static size_t invert(unsigned flags, size_t value_count, const unsigned values[], size_t bytes,
                     size_t *capacity, void **buffer)
{
    (void)flags, (void)value_count, (void)values, (void)capacity;
    for (size_t i = 0; i < bytes; i++)
        ((unsigned char *)*buffer)[i] ^= 0xff;
    return bytes;
}

H5PL_type_t H5PLget_plugin_type(void)
{
    return H5PL_TYPE_FILTER;
}

const void *H5PLget_plugin_info(void)
{
    // Numbers from 256 to 511 are set aside for tests.
    static const H5Z_class2_t FILTER = {H5Z_CLASS_T_VERS, 300, 1, 1, "invert", NULL, NULL, invert};
    return &FILTER;
}
