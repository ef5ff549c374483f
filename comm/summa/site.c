#include "comm/summa/site.h"

#include "kernels/micro/families.h"
#include "kernels/micro/kernel_choice.h"

Microkernel site_use_kernel(Site *site, ElementType type)
{
    Microkernel kernel;
    site->has_microkernel = microkernel_query(type, &kernel);
    if (!site->has_microkernel)
        kernel = (Microkernel){.family = kernel_choice()->name, .rows = 8, .cols = 8};
    site->blocking = blocking_here(type, &kernel);
    site->flop_rate = family_rate(kernel.family) * (ELEMENTS[type].single ? 2 : 1);
    return kernel;
}
