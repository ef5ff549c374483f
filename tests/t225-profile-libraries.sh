#!/bin/sh
test_description="A profile gives the time under the libraries that the program calls"
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/tests/lib/profiled.sh"
. "$ROOT/tests/lib/scalapack.sh"

SOURCES=$ROOT/tests/programs/libraries
export SOURCES

# Whether the rows are the stages that the program timed, each within a fifth, which leaves room for a busy machine.
agrees_with_timer() {
	jq -s 'map(select(.function | startswith("stage"))) | group_by(.function) | map({(.[0].function): map(.seconds) | add}) | add' out >timer.json &&
		jq -c ".profile.libraries[]" r.json && holds "$(cat timer.json) as \$timer | .profile.libraries | map(select(.seconds > 0.05)) |
			(map(.function) | sort) == (\$timer | keys) and all(.[]; (.seconds / \$timer[.function] - 1 | fabs) < 0.2)"
}

# Usage: judged FILTER; unless this machine was so busy that the verdict says that instead.
judged() {
	holds ".summary | .cause == \"shared_cores\" or ($1)"
}

test_expect_success "stripped functions that jump, sleep, or have large or untabled frames agree with a timer" '
	"$MPICC" -O2 -I"$ROOT" -fPIC -shared -s "$SOURCES/stages.c" -o "libstages<b>.so" &&
	"$MPICC" -O2 -I"$ROOT" -s "$SOURCES/timed.c" "./libstages<b>.so" -o timed &&
	alone profile --output.json=r.json --output.html=page.html -- ./timed stage_jump own_sleep stage_kernel stage_large_frame stage_sleep &&
	agrees_with_timer && holds "all(.profile.libraries[]; .object == \"./libstages<b>.so\" and .mpi_seconds == 0)" && ! grep accelerate err
'

test_expect_success "the table is the first, in the text and on the page" '
	grep -E "^(Libraries|MPI calls|Hot functions)" err | head -n 1 | grep ^Libraries && grep "% .* stage_kernel (libstages<b>.so)$" err &&
	grep -o "<h2.*</h2>" page.html | head -n 1 | grep Libraries && grep "stage_kernel (libstages&lt;b&gt;.so)" page.html
'

test_expect_success "so do calls without a linkage table, from frames without optimisation; a pause is left out" '
	"$MPICC" -O0 -fno-plt -I"$ROOT" "$SOURCES/timed.c" "./libstages<b>.so" -o unoptimised &&
	profiled 1 ./unoptimised stage_kernel stage_jump pause stage_sleep && sed -i /stage_sleep/d out && agrees_with_timer
'

test_expect_success TWO_CORES "a function that dominates is the verdict, with the MPI time beneath it" '
	profiled 2 ./timed stage_exchange stage_exchange && agrees_with_timer &&
	holds "(.profile.libraries[0].mpi_seconds / .profile.calls[0].seconds - 1 | fabs) < 0.2" &&
	judged ".cause == \"library\"" && grep "^Verdict: .* under stage_exchange" err && ! grep -E "fewer or larger|less work" err
'

test_expect_success TWO_CORES "but the imbalance of the program itself stays its own" '
	profiled 2 ./timed late && judged ".cause == \"slow_rank\"" && grep "^Verdict: .* under stage_jump" err &&
	holds ".profile.libraries | map([.function, .mpi_seconds]) == [[\"stage_jump\", 0]]"
'

test_expect_success "without samples the table is unavailable" '
	capture setarch --uname-2.6 prlimit --sigpending=100 "$GRIDMUL" profile --output.json=r.json -- ./timed &&
	holds ".profile | has(\"libraries\") and .libraries == null" && grep "Time in libraries is unavailable: .*ulimit" err
'

test_expect_success "cores that another process shares are the verdict" '
	set -- taskset -c "$(taskset -cp $$ | sed "s/.*: //; s/[-,].*//")" &&
	{ "$@" timeout 20 sh -c "while :; do :; done" & } && test_when_finished "kill $!" &&
	capture "$@" "$GRIDMUL" profile --output.json=r.json -- ./timed stage_jump stage_jump && agrees_with_timer &&
	holds ".summary.cause == \"shared_cores\"" && grep "^Verdict: Cores were shared .* under stage_jump" err
'

test_expect_success SCALAPACK "a routine of the drop-in brings its share, and a command that runs" '
	"$MPICC" -O2 -g -D_GNU_SOURCE -I"$ROOT" "$SOURCES/lu.c" -lscalapack-$FLAVOUR -o "l u" && argument="\$(touch hit)'\''" &&
	on 2 profile --output.json=r.json --output.profile=full -- "./l u" "$argument" &&
	holds ".profile.libraries[0] | .function == \"pdgetrf_\" and (.object | test(\"scalapack\")) and .replaceable_seconds > 0.9 * .seconds and
		.saved_seconds > 0 and .saved_seconds < .seconds and .mpi_seconds > 0" &&
	grep " yes  *pdgetrf_" err && grep "^Advice: The drop-in would take over .* (pdgetrf_ .* saves about" err &&
	eval "set -- $(sed -n "s/^Advice: .*: mpirun -n 2 gridmul accelerate -- //p" err)" &&
	test $# = 2 && test "$1" = "./l u" && test "$2" = "$argument" && test ! -e hit
'

test_expect_success SCALAPACK "call sites that read alike are one row" '
	sed -n "/^Call sites/,/^$/p" err | awk "/pdgetrf_/ { \$2 = \$3 = \$4 = \$5 = \$6 = \"\"; print }" >labels &&
	test -s labels && test -z "$(sort labels | uniq -d)" &&
	holds "all(.profile.sites[]; [.callers[].stack | map([.function, .line, .object])] | length == (unique | length))"
'

test_expect_success SCALAPACK "a program that has the drop-in is not advised to try it" '
	capture env GRIDMUL_PGEMM_REPORT= "$GRIDMUL" accelerate -- "$GRIDMUL" profile -- "./l u" &&
	grep "% .* pdgetrf_" err && ! grep -E "Try:|nothing will be" err
'

test_expect_success SCALAPACK "calls that auto would leave alone promise nothing, as accelerate confirms" '
	"$MPICC" -O1 -D_GNU_SOURCE -I"$ROOT" "$ROOT/tests/bench/routine_peer.c" -o routines -lscalapack-$FLAVOUR -lm &&
	set -- ./routines 1 32 d 999 syevd:40 potri:60 &&
	on 2 profile --output.json=p.json -- "$@" && grep "^Advice: There is little to gain" err && ! grep "Try:" err &&
	holds "[.profile.libraries[].replaceable_seconds] | add == 0" p.json &&
	accelerated 2 env GRIDMUL_PGEMM=auto "$@" && holds ".handled == 0 and .forwarded > 1000"
'

test_expect_success SCALAPACK,AVX2 "kernels that move the frame pointer stay under the routine that called them" '
	kernels=Haswell && { ! grep -q avx512f /proc/cpuinfo || kernels=SkylakeX; } &&
	capture env OPENBLAS_CORETYPE=$kernels "$GRIDMUL" profile --output.json=r.json -- ./routines 1 32 d 1 sytrd:1800 && ! grep _start err &&
	holds "(.profile.libraries | .[0].function == \"pdsytrd_\" and .[0].seconds > 0.95 * (map(.seconds) | add)) and
		.profile.ranks[0].untraced_seconds < 0.1 * .summary.wall_seconds"
'

test_expect_success "time under ELPA brings the advice to try ScaLAPACK" '
	cp "libstages<b>.so" libelpa.so && "$MPICC" -O2 -I"$ROOT" "$SOURCES/timed.c" ./libelpa.so -o on_elpa &&
	alone profile -- ./on_elpa stage_kernel && grep "^Advice: ELPA takes .*PREFERRED_DIAG_LIBRARY SL.* accelerate -- ./on_elpa" err
'

test_expect_success "sites without lines say how to get them" '
	on 2 profile -- ./on_elpa late && grep "Compile it with -g" err &&
	on 2 profile -- "$TROUBLES" late 0 && ! grep "with -g" err
'

test_expect_success "in a profile that ends early, no part exceeds its whole" '
	! capture timeout 0.7 "$MPIEXEC" -n 2 "$GRIDMUL" profile --output.json=u.json -- ./timed stage_exchange stage_exchange stage_exchange stage_exchange stage_exchange &&
	eventually alone report u.json --output.json=r.json &&
	holds ".unfinished and ([.profile.libraries[].mpi_seconds] | add | . > 0) and
		([.profile.libraries[].mpi_seconds] | add) <= 1.000001 * ([.profile.ranks[].mpi_seconds] | add)"
'

test_done
