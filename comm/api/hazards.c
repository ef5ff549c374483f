#include "comm/api/hazards.h"

#include "kernels/matrix/inspect.h"

static Entries entries_of(const Matrix *matrix)
{
    Entries entries = {matrix->view, {matrix_stored(matrix), matrix->part}};
    return matrix->transposed
               ? (Entries){view_transpose(entries.view), mask_transposed(&entries.mask)}
               : entries;
}

Hazard hazard_find(const Matrix operands[OPERANDS], Demands demands, int threads)
{
    Entries output = entries_of(&operands[OPERAND_C]);
    Entries a = entries_of(&operands[OPERAND_A]), b = entries_of(&operands[OPERAND_B]);
    Hazard gravest = HAZARD_NONE;
    if (demands.outputs == (1U << OPERAND_A | 1U << OPERAND_B) && entries_share_memory(&a, &b))
        return HAZARD_OVERLAP;
    for (int operand = 0; operand < OPERANDS; operand++) {
        Entries entries = entries_of(&operands[operand]);
        if ((demands.inputs | demands.outputs) >> operand & 1 &&
            entries_share_memory(&entries, &output))
            return HAZARD_OVERLAP;
        if (demands.real_diagonals >> operand & 1 && !diagonal_is_real(&entries))
            gravest = HAZARD_COMPLEX_DIAGONAL;
        if (demands.finite >> operand & 1 && !gravest && !entries_are_finite(&entries, threads))
            gravest = HAZARD_NOT_FINITE;
    }
    return gravest;
}

const char *hazard_text(Hazard hazard)
{
    static const char *const TEXTS[HAZARDS] = {[HAZARD_NOT_FINITE] = "a matrix holds inf or NaN",
                                               [HAZARD_COMPLEX_DIAGONAL] =
                                                   "a factor's diagonal is not real",
                                               [HAZARD_OVERLAP] = "the output overlaps an input"};
    return TEXTS[hazard];
}
