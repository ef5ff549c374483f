// to = keep * to + weight * from, for views that may be stored either way round.
#ifndef KERNELS_MATRIX_UPDATE_H
#define KERNELS_MATRIX_UPDATE_H

#include "kernels/matrix/view.h"

// With a keep of 0, `to` is not read.
typedef struct {
    Scalar keep, weight;
    bool conjugates; // `from`; the views' own flags are not looked at
} Update;

static inline bool update_only_copies(const Update *update)
{
    return update->keep == 0 && update->weight == 1 && !update->conjugates;
}

void view_update(View to, const Update *update, View from);

#endif
