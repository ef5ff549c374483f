#!/bin/sh
test_description="A profiled program runs as it does alone"
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/tests/lib/profiled.sh"

OBSERVER=$BUILD/tests/programs/observer
PLUGINS=$ROOT/tests/programs/plugins
TROUBLED=$BUILD/tests/troubled_mpi.so
LLVM_RUNTIME=$(cc -print-file-name=libomp.so.5)
test -f "$LLVM_RUNTIME" && test_set_prereq LIBOMP

# Usage: as_alone RANKS PROGRAM ARGS
as_alone() {
	rm -f r.json
	capture "$MPIEXEC" -n "$@" && grep -v "UCX  *WARN" out >expected && test -s expected &&
		profiled "$@" && grep -v "UCX  *WARN" out >actual && test_cmp expected actual
}

# Usage: launch FOLDER RANK...; in the background, since these jobs take over ten seconds. A rank
# is `alone`, or else it is profiled, and the word is its TROUBLE.
launch() (
	mkdir "$1" && cd "$1" && shift || exit 1
	for rank; do
		shift
		if [ "$rank" = alone ]; then
			set -- "$@" : -n 1 env LD_PRELOAD="$YIELDING" "$OBSERVER" wildcards
		else
			set -- "$@" : -n 1 "$GRIDMUL" profile --output.json=r.json -- \
				sh -c "TROUBLE=$rank LD_PRELOAD=\$LD_PRELOAD:$TROUBLED:$YIELDING exec $OBSERVER wildcards"
		fi
	done
	shift
	{ capture "$MPIEXEC" "$@" >/dev/null; echo $? >code; } &
)

# Usage: ended FOLDER SUM MESSAGE
ended() {
	eventually test -s "$1/code" && cat "$1/out" "$1/err" && test "$(cat "$1/code")" = 0 && grep -x "theirs: $2" "$1/out" &&
		test "$(grep -c "only some ranks have the profiler" "$1/err")" = 1 && grep "$3" "$1/err"
}

launch last_lacks_it none alone
launch first_lacks_it alone none none
launch first_is_slow slow none
launch nameless nameless nameless,slow

# Usage: plugin NAME SOURCE RUNTIME FLAG...; a runtime of one letter is a renamed copy of libgomp.
plugin() {
	plugin_name=$1 plugin_source=$2 plugin_runtime=$3
	shift 3
	if [ ${#plugin_runtime} = 1 ]; then
		LC_ALL=C sed "s/libgomp\.so\.1/libgom$plugin_runtime.so.1/" "$(cc -print-file-name=libgomp.so.1)" >"libgom$plugin_runtime.so.1"
		plugin_runtime=./libgom$plugin_runtime.so.1
	fi
	cc -O2 -fPIC -fopenmp -D_GNU_SOURCE "$@" -c "$PLUGINS/$plugin_source.c" -o plugin.o &&
		cc -shared "$@" plugin.o "$plugin_runtime" -Wl,-rpath,"$PWD" -o "$plugin_name"
}

test_expect_success LIBGOMP "a plug-in with a renamed libgomp uses that, is timed, and no other is loaded" '
	"$MPICC" -D_GNU_SOURCE "$PLUGINS/host.c" -ldl -o host && plugin a plugin A &&
	as_alone 1 ./host now ./a call ./a sum && grep -x 25050 out && ! grep libgomp out &&
	holds ".profile.ranks[0] | .threads == 2 and .openmp_seconds > 0.019 and .openmp_imbalance_seconds > 0.002"
'

test_expect_success LIBGOMP "two runtimes stay apart, in tail calls and inside each other" '
	plugin b plugin B -fno-plt -Wl,-z,now,-z,relro,--hash-style=sysv && plugin c plugin C &&
	as_alone 1 ./host lazy ./a now ./b lazy ./c barrier ./a ./c call ./c orphan call ./b sum call ./c sum call ./a sum \
		around ./a ./b sum around ./b ./c orphan barrier ./b ./a barrier ./c ./b && test "$(grep -cx 25050 out)" = 4
'

test_expect_success LIBGOMP "a global runtime takes the calls that are not bound yet" '
	as_alone 1 ./host now ./a lazy ./c global ./b call ./a sum call ./c sum around ./b ./c sum around ./b ./a sum && grep -x 15050 out
'

test_expect_success LIBGOMP "a plug-in starts a team while it is being loaded" '
	plugin eager plugin E -DEAGER && as_alone 1 ./host now ./a lazy ./eager call ./eager at_load && grep -x 25050 out
'

test_expect_success LIBGOMP "plug-ins are closed with their runtimes, and others take their place" '
	set -- && for runtime in F G H I J K; do
		plugin $runtime serial $runtime && set -- "$@" lazy ./$runtime call ./$runtime sum close ./$runtime || return 1
	done &&
	as_alone 1 ./host "$@" now ./a call ./a sum && test "$(grep -cx 5050 out)" = 6 && holds ".profile.ranks[0].threads == 2"
'

test_expect_success LIBGOMP "a plug-in that uses a runtime only if there is one needs none" '
	cc -fPIC -shared "$PLUGINS/optional.c" -o optional && as_alone 1 ./host now ./optional call ./optional sum && test "$(cat out)" = 5050
'

test_expect_success LIBGOMP,LIBOMP "LLVM's runtime beside libgomp" '
	plugin llvm plugin "$LLVM_RUNTIME" && as_alone 1 ./host lazy ./a lazy ./llvm call ./llvm sum call ./a sum around ./llvm ./a sum &&
	test "$(grep -cx 25050 out)" = 3
'

test_expect_success LIBGOMP "every entry point of libgomp that starts a team is counted" '
	as_alone 1 "$BUILD/tests/programs/teams" && nm -D --defined-only "$(cc -print-file-name=libgomp.so.1)" |
		sed -n "/GOMP_parallel_end/d; s/.* \(GOMP_parallel[a-z_]*\|GOMP_teams_reg\)@.*/\1 5050/p" | sort >expected &&
	sort out >actual && test_cmp expected actual &&
	holds ".profile.ranks[0].regions[1:] | length == $(wc -l <out) and all(.openmp_seconds > 0.049 and .openmp_imbalance_seconds > 0.005)"
'

test_expect_success "no wrapper disturbs dlerror or errno" '
	as_alone 1 "$OBSERVER" errors && grep "fputs.*: 1" out
'

test_expect_success "a program that handles, blocks or awaits every signal gets only its own, and is sampled" '
	as_alone 1 "$OBSERVER" signals && test "$(grep ^handled out | xargs)" = "handled: 0 handled: 1" &&
	holds ".profile.functions[0] | .function == \"burn\" and .seconds > 0.2"
'

test_expect_success "bad arguments return the same errors, to the same handlers" '
	as_alone 2 "$OBSERVER" bad_calls && holds ".profile.calls | length > 0"
'

test_expect_success "a program may take every communicator" '
	as_alone 2 "$OBSERVER" communicators && event Barrier 0 2 0
'

test_expect_success "a message from inside MPI_Finalize arrives, and a receive that is left open does no harm" '
	as_alone 2 "$OBSERVER" farewell && grep -x "number: 2" out && event Recv 4 1 4
'

test_expect_success "MPI_Finalize in the destructor of a library is a proper end" '
	"$MPICC" -fPIC -shared "$PLUGINS/guard.c" -o libguard.so && echo "int start(void); int main(void) { return start(); }" >guarded.c &&
	cc guarded.c ./libguard.so -o guarded && as_alone 1 ./guarded && event Barrier 0 1 0 && ! grep -i unfinished err
'

test_expect_success "the first rank decides whether there is a trace" '
	set -- -n 1 "$GRIDMUL" profile &&
	capture "$MPIEXEC" "$@" --output.trace=first.json -- "$OBSERVER" wildcards : "$@" -- "$OBSERVER" wildcards &&
	holds "[.traceEvents[].pid] | unique == [0, 1]" first.json &&
	capture "$MPIEXEC" "$@" -- "$OBSERVER" wildcards : "$@" --output.trace=second.json -- "$OBSERVER" wildcards && grep ^Verdict err
'

test_expect_success MPICH "sessions work without MPI_Init, and beside it" '
	as_alone 2 "$OBSERVER" only_sessions && grep -x "sum: 2" out && as_alone 2 "$OBSERVER" sessions && event Allreduce 4 2 8
'

test_expect_success "a failure of one of the profiler's own MPI calls is reported" '
	launch question Group_translate_ranks Group_translate_ranks && launch message none Igather &&
	eventually test -s question/code && grep -x 0 question/code && grep -x "theirs: 3" question/out && grep "MPI would not describe" question/err &&
	eventually test -s message/code && ! grep -x 0 message/code && grep "own MPI_Igather failed" message/err
'

test_expect_success "when only some ranks have the profiler, one says so and the program runs" '
	ended last_lacks_it 3 "rank 1 has not joined" && ended first_lacks_it 6 "rank 0 has not joined"
'

test_expect_success "a rank that is too slow costs at most the profile" '
	ended first_is_slow 3 "runs without one" && ended nameless 3 "is waiting" && holds ".machine.ranks == 2" nameless/r.json
'

test_done
