// The sums cost memory traffic, which can outweigh the flops saved. So the seven products of the
// innermost level go side by side, and share each reading of A and B and each update of C. Outer
// levels only make the quadrants sums of several terms. Large quadrants are done a section at a
// time, which bounds the memory for the seven results.
#include "kernels/strassen/strassen.h"

#include "instrument/region.h"
#include "kernels/matrix/integers.h"
#include "kernels/matrix/team.h"
#include "kernels/product/macrokernel.h"
#include "kernels/strassen/strassen_pack.h"

// Each base-7 digit of `product` and base-4 digit of `cell` belongs to one level.
static int sign_of(int product, int matrix, int cell, int levels)
{
    int sign = 1;
    for (int level = 0; level < levels; level++, product /= PRODUCTS, cell /= QUADRANTS)
        sign *= SIGNS[product % PRODUCTS][matrix][cell % QUADRANTS];
    return sign;
}

// Cells past the edge of `view` are cut short, and so count as padded with zeros.
static View cell_of(View view, int cell, int levels, int64_t rows, int64_t cols)
{
    int64_t row = 0, col = 0;
    for (int level = 0; level < levels; level++, cell /= QUADRANTS) {
        row |= (int64_t)(cell >> 1 & 1) << level;
        col |= (int64_t)(cell & 1) << level;
    }
    return view_block(view, row * rows, col * cols, rows, cols);
}

static ViewSum terms_of(View view, int product, int matrix, int levels, int64_t rows, int64_t cols,
                        int *cells)
{
    ViewSum sum = {.rows = rows, .cols = cols};
    for (int cell = 0; cell < 1 << 2 * levels; cell++) {
        int sign = sign_of(product, matrix, cell, levels);
        if (sign == 0)
            continue;
        cells[sum.count] = cell;
        sum.views[sum.count] = cell_of(view, cell, levels, rows, cols);
        sum.signs[sum.count++] = sign;
    }
    return sum;
}

typedef struct {
    int64_t rows, cols; // of an innermost quadrant of C
    int64_t section_rows, section_cols, run;
    int64_t offsets[MATRICES], steps[MATRICES]; // in the workspace, of seven of each
    int64_t end;
} Geometry;

// The workspace starts with each thread's scratch.
static Geometry geometry_of(const ProductSpec *spec)
{
    // Streams that are a power of two apart would compete for the same sets of the cache.
    enum { STAGGER = 9 * CACHE_LINE };
    int64_t parts = (int64_t)1 << spec->strassen, tile = spec->blocking.tile_rows;
    // Whole tiles down a quadrant keep the columns of C aligned.
    Geometry sizes = {.rows = round_up(ceil_div(spec->rows, parts), tile),
                      .cols = ceil_div(spec->cols, parts),
                      .run = min64(spec->blocking.depth, ceil_div(spec->longest_depth, parts)),
                      .end = spec->threads * strassen_scratch_bytes(spec)};
    sizes.section_rows = round_up(even_chunk(sizes.rows, spec->strassen_side), tile);
    sizes.section_cols = even_chunk(sizes.cols, spec->strassen_side);
    Slivers a = product_a_slivers(spec, NULL, sizes.run),
            b = product_b_slivers(spec, NULL, sizes.run);
    int64_t bytes[MATRICES] = {sizes.section_rows / a.width * a.sliver_step,
                               ceil_div(sizes.section_cols, b.width) * b.sliver_step,
                               view_padded_rows(spec->type, sizes.section_rows) *
                                   sizes.section_cols * ELEMENTS[spec->type].size};
    for (int matrix = 0; matrix < MATRICES; matrix++) {
        sizes.offsets[matrix] = sizes.end;
        sizes.steps[matrix] = round_up(bytes[matrix], CACHE_LINE) + STAGGER;
        sizes.end += PRODUCTS * sizes.steps[matrix];
    }
    return sizes;
}

int64_t strassen_workspace_bytes(const ProductSpec *spec)
{
    return spec->strassen > 0 ? geometry_of(spec).end : 0;
}

// One product of the outer levels, and the section of its quadrants that is being done.
typedef struct {
    Product *product;
    Geometry sizes;
    char *workspace;
    Scalar alpha;
    ViewSum terms[MATRICES];
    double betas[MAX_TERMS]; // of the terms of C
    int64_t row, col, rows, cols;
} Section;

// The same block of a quadrant of each term.
static ViewSum quadrant_block(const ViewSum *terms, int quadrant, int64_t row, int64_t col,
                              int64_t rows, int64_t cols)
{
    int64_t height = terms->rows / 2, width = terms->cols / 2;
    return view_sum_block(terms, (quadrant >> 1) * height + row, (quadrant & 1) * width + col, rows,
                          cols);
}

static char *place_of(const Section *section, int matrix, int product)
{
    return section->workspace + section->sizes.offsets[matrix] +
           product * section->sizes.steps[matrix];
}

static View result_of(const Section *section, int product)
{
    ElementType type = section->product->spec.type;
    View result = view_dense(place_of(section, OF_C, product), type, section->rows, section->cols);
    result.col_stride = view_padded_rows(type, section->sizes.section_rows);
    return result;
}

// Returns the first product's.
static Panel pack_operands(const Section *section, int matrix, int64_t k, int64_t depth)
{
    const ProductSpec *spec = &section->product->spec;
    bool of_a = matrix == OF_A;
    char *place = place_of(section, matrix, 0);
    int64_t extent = of_a ? section->rows : section->cols;
    Expansion expansion = {section->alpha, section->terms[OF_B].views[0].conjugate};
    StrassenPacking packing = {
        .matrix = matrix,
        .expansion = of_a && ELEMENTS[spec->type].reals == 2 ? &expansion : NULL,
        .to = (of_a ? product_a_slivers : product_b_slivers)(spec, place, depth),
        .product_step = section->sizes.steps[matrix],
        .scratch = section->workspace,
        .scratch_step = strassen_scratch_bytes(spec)};
    for (int quadrant = 0; quadrant < QUADRANTS; quadrant++)
        packing.quadrants[quadrant] =
            quadrant_block(&section->terms[matrix], quadrant, of_a ? section->row : section->col, k,
                           extent, depth);
    double begin = clock_now();
    strassen_pack(&packing, spec->threads);
    section->product->pack_seconds[matrix] += clock_now() - begin;
    return (Panel){view_dense(place, spec->type, extent, depth), packing.to};
}

static void update_quadrant(const Section *section, int quadrant, View patch, int64_t col)
{
    ViewSum results = {.rows = patch.rows, .cols = patch.cols};
    for (int product = 0; product < PRODUCTS; product++)
        if (SIGNS[product][OF_C][quadrant] != 0) {
            results.views[results.count] =
                view_block(result_of(section, product), 0, col, patch.rows, patch.cols);
            results.signs[results.count++] = SIGNS[product][OF_C][quadrant];
        }
    view_sum_evaluate(patch, &results);
    ViewSum targets = quadrant_block(&section->terms[OF_C], quadrant, section->row,
                                     section->col + col, patch.rows, patch.cols);
    view_sum_update(&targets, section->betas, patch);
}

// A column of the results stays in cache for all four quadrants.
static void update_share(void *context, int thread, int threads)
{
    const Section *section = context;
    const ProductSpec *spec = &section->product->spec;
    View patch = view_dense(section->workspace + thread * strassen_scratch_bytes(spec), spec->type,
                            section->rows, 1);
    int64_t end = split_start(section->cols, threads, thread + 1);
    for (int64_t col = split_start(section->cols, threads, thread); col < end; col++)
        for (int quadrant = 0; quadrant < QUADRANTS; quadrant++)
            update_quadrant(section, quadrant, patch, col);
}

// The micro-kernel has one output, so the products are summed over k before they go to C.
static void multiply_section(Section *section)
{
    int64_t depth = section->terms[OF_A].cols / 2;
    for (int64_t k = 0, run = even_chunk(depth, section->sizes.run); k < depth; k += run) {
        Work work = {.alpha = section->alpha, .beta = k > 0};
        work.a = pack_operands(section, OF_A, k, min64(run, depth - k));
        work.b = pack_operands(section, OF_B, k, min64(run, depth - k));
        for (int product = 0; product < PRODUCTS; product++) {
            work.a.slivers.data = place_of(section, OF_A, product);
            work.b.slivers.data = place_of(section, OF_B, product);
            work.c = result_of(section, product);
            macrokernel_run(section->product, &work);
        }
    }
    team_run("sum",
             team_size_for(PRODUCTS * section->sizes.steps[OF_C], section->product->spec.threads),
             update_share, section);
}

static void multiply_quadrants(Section *section)
{
    const Geometry *sizes = &section->sizes;
    for (section->col = 0; section->col < sizes->cols; section->col += sizes->section_cols)
        for (section->row = 0; section->row < sizes->rows; section->row += sizes->section_rows) {
            section->rows = min64(sizes->section_rows, sizes->rows - section->row);
            section->cols = min64(sizes->section_cols, sizes->cols - section->col);
            multiply_section(section);
        }
}

void strassen_run(Product *product, Scalar alpha, View a, View b, double beta, View c)
{
    const ProductSpec *spec = &product->spec;
    Section section = {.product = product,
                       .sizes = geometry_of(spec),
                       .workspace = product->workspace + macrokernel_workspace_bytes(spec),
                       .alpha = alpha};
    int levels = spec->strassen - 1, products = 1, cells[MAX_TERMS];
    int64_t rows = 2 * section.sizes.rows, cols = 2 * section.sizes.cols,
            depth = 2 * ceil_div(a.cols, (int64_t)1 << spec->strassen);
    bool scaled[1 << 2 * (MAX_STRASSEN_LEVELS - 1)] = {false};
    for (int level = 0; level < levels; level++)
        products *= PRODUCTS;
    for (int index = 0; index < products; index++) {
        section.terms[OF_A] = terms_of(a, index, OF_A, levels, rows, depth, cells);
        section.terms[OF_B] = terms_of(b, index, OF_B, levels, cols, depth, cells);
        section.terms[OF_C] = terms_of(c, index, OF_C, levels, rows, cols, cells);
        // Beta goes into the first product that reaches each cell of C.
        for (int term = 0; term < section.terms[OF_C].count; term++) {
            section.betas[term] = scaled[cells[term]] ? 1 : beta;
            scaled[cells[term]] = true;
        }
        multiply_quadrants(&section);
    }
}
