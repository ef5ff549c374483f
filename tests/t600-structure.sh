#!/bin/sh
test_description="The direction of includes, and docs that match the program"
. "$(dirname "$0")/lib/harness.sh"

# Usage: includes_only FOLDER PATTERN [FOLDER_LEFT_OUT]
includes_only() {
	grep -rh --exclude-dir="${3:-}" '^#include "' "$ROOT/$1" >includes && test -s includes && ! grep -vE "#include \"($1/|$2)" includes
}

test_expect_success "includes point one way" '
	includes_only instrument "comm/scalapack/table.h" &&
	includes_only instrument/base "instrument/region.h" &&
	includes_only kernels "instrument/(region|base/system_file|machine/cpu).h" &&
	includes_only comm "kernels/|instrument/(region|base/(option|parse|status|system_file|version)|machine/limits).h" scalapack &&
	includes_only comm/scalapack "comm/api/(arguments|gridmul|routines).h|kernels/matrix/|instrument/" core &&
	includes_only comm/ranks "kernels/|instrument/" &&
	includes_only comm/layout "comm/ranks/|kernels/|instrument/" &&
	includes_only comm/panels "comm/(ranks|layout)/|kernels/|instrument/" &&
	includes_only comm/plan "comm/(ranks|layout|panels)/|kernels/|instrument/" &&
	includes_only comm/summa "comm/(ranks|layout|panels|plan)/|comm/api/gridmul.h|kernels/|instrument/" &&
	includes_only comm/factor "comm/(ranks|layout|plan|summa)/|comm/api/gridmul.h|kernels/|instrument/" &&
	includes_only comm/eigen "comm/(ranks|layout|plan|summa|factor)/|kernels/|instrument/" &&
	includes_only comm/api "comm/(ranks|layout|panels|plan|summa|factor|eigen)/|kernels/|instrument/"
'

# Pairs of files, without their endings, where the first includes or calls the second. A call to the
# C library is none, though the profiler wraps it.
dependencies() {
	(cd "$ROOT" && grep -r '^#include "' app comm kernels instrument --include="*.[ch]") | sed 's/\.[ch]:#include "/ /; s/\.[a-z]*"$//' &&
		(cd "$ROOT" && find app comm kernels instrument -name "*.c" ! -path "*/silent/*") | sed 's/c$/o/' | (cd "$BUILD" && xargs ls 2>/dev/null | xargs nm -A -g) |
		awk '{ sub(/\.o:.*/, "", $1) } $2 == "U" { wants[$1 " " $3] } $2 != "U" && ($1 !~ /system_calls/ || $3 ~ /^system_call/) { home[$3] = $1 }
			END { for (pair in wants) { split(pair, part); if (part[2] in home) print part[1], home[part[2]] } }'
}

test_expect_success "no files depend on each other in a circle" '
	dependencies >pairs && grep -x "comm/api/products comm/summa/level3" pairs && tsort pairs >/dev/null
'

test_expect_success "the executable sees the library through three headers, and leaves all planning to it" '
	includes_only app "comm/api/gridmul.h|comm/task/(task|toolkit).h|instrument/" &&
	nm -u "$BUILD"/app/*/*.o >calls && grep " task_plan$" calls &&
	! grep -E " (plan_search|candidate_|cost_|predict_(move|multiply|sweep)|traffic_link|sweep_|executor_|engine_|summa_|level3_|call_(routine|predict))" calls
'

test_expect_success "only the executor knows its stage, and only the drop-in has ScaLAPACK's conventions" '
	test "$(cd "$ROOT" && grep -rlE "[>.]stage\b" comm)" = comm/summa/executor.c &&
	test "$(cd "$ROOT" && grep -rl "[>.]adapter = &" app comm)" = comm/scalapack/core/handle.c &&
	test "$(cd "$ROOT" && grep -rlw pdpotrf app comm kernels instrument)" = comm/scalapack/table.h
'

test_expect_success "kernels know no MPI, and two files know BLIS" '
	test_expect_code 1 grep -rn "mpi\.h" "$ROOT/kernels" && test "$(grep -rlw MPI_COMM_WORLD "$ROOT/comm")" = "$ROOT/comm/api/context.c" &&
	test "$(cd "$ROOT" && grep -rl "<blis.h>" app comm kernels instrument | sort | xargs)" = "kernels/micro/blis_kernel.c kernels/micro/blis_library.c"
'

test_expect_success "the folders of instrument include each other one way" '
	(cd "$ROOT/instrument" && grep -r "^#include" .) | sed -n "s|^\./\([^/]*\)/.*\"instrument/\([^/]*\)/.*|\1 \2|p" | sort -u >folders &&
	grep -x "html record" folders && tsort folders >/dev/null
'

test_expect_success "the preload library exports wrappers only" '
	nm -D --defined-only "$BUILD/libgridmul-profile.so" >symbols && grep -q " MPI_Allreduce" symbols &&
	libc=$(ldd "$GRIDMUL" | awk "/libc.so/ { print \$3 }") && nm -D --defined-only "$libc" | sed "s/.* //; s/@.*//" >in_libc &&
	! sed "s/.* //" symbols | grep -vE "^(P?MPI|mpi|GOMP)_|^p[sdcz][a-z2]+_$" | grep -vxFf in_libc
'

test_expect_success "docs/configuration.md has the table of options; make docs renews it" '
	sh "$ROOT/docs/options.sh" "$GRIDMUL" >expected && test "$(wc -l <expected)" -gt 50 &&
	grep "^| \`[a-z]*\.[a-z_]*\` | " "$ROOT/docs/configuration.md" >actual && test_cmp expected actual
'

test_expect_success "every shipped config is valid" '
	for config in "$ROOT"/configs/*.ini; do alone plan "$config" --ranks=4 || return 1; done
'

test_done
