#!/bin/sh
test_description="A profile names the line, the function and the cause"
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/tests/lib/profiled.sh"

MPICXX=$(echo "$MPICC" | sed s/mpicc/mpicxx/)
"$MPICXX" --version >/dev/null 2>&1 && test_set_prereq CXX
# Usage: near FILTER VALUE; within a fifth, which leaves room for a busy machine.
near() {
	holds "($1) / $2 - 1 | fabs < 0.2"
}

test_expect_success TWO_CORES "planted delays are found through a wrapper, and in an inlined function" '
	profiled 2 "$TROUBLES" delays &&
	holds ".profile.sites | map([.call, .function, (.file | endswith(\"troubles.c\")), .line, .object, .calls]) ==
		[[\"MPI_Barrier\", \"synchronise\", true, $(line wrapper), \"$TROUBLES\", 20], [\"MPI_Allreduce\", \"inlined_sum\", true, $(line inlined), \"$TROUBLES\", 10]]" &&
	holds "[.profile.sites[].callers[] | [.stack[0].function, .stack[0].line, .calls]] ==
		[[\"delays\", $(line delayed), 10], [\"delays\", $(line prompt), 10], [\"delays\", $(line host), 10]]" &&
	near ".profile.sites[0].callers[0].wait_seconds" 0.5 && near ".profile.sites[1].seconds" 0.2 &&
	near ".profile.calls[0] | select(.call == \"MPI_Barrier\" and .calls == 20 and .max_rank == 0).wait_seconds" 0.5 &&
	grep "MPI_Barrier .* synchronise (troubles.c:$(line wrapper)) < delays (troubles.c:$(line delayed)) < main" err
'

test_expect_success "without debug information there is the symbol, and without that the object" '
	strip -g -o symbols "$TROUBLES" && profiled 1 ./symbols delays &&
	holds "any(.profile.sites[]; .function == \"synchronise\" and .file == null and .line == null)" &&
	strip -o bare "$TROUBLES" && profiled 1 ./bare delays && holds "all(.profile.sites[]; .function == null and (.object | endswith(\"/bare\")))" &&
	offset=$(jq -r ".profile.sites[] | select(.call == \"MPI_Barrier\").offset" r.json) &&
	addr2line -e "$TROUBLES" "$offset" | grep "troubles.c:$(line wrapper)"
'

test_expect_success CXX "C++ in a shared library" '
	source=$ROOT/tests/programs/solver.cpp && "$MPICXX" -g -fPIC -shared "$source" -o libsolver.so &&
	"$MPICXX" -g -DMAIN "$source" ./libsolver.so -o solver && profiled 2 ./solver &&
	holds ".profile.sites[0] | [.function, .line, .callers[0].stack[0].line] == [\"physics::Solver::step(int)\", $(line site solver.cpp), $(line caller solver.cpp)]"
'

test_expect_success FORTRAN "Fortran has its modules, named regions and files" '
	"$MPIFC" -g "$ROOT/tests/programs/regions.f90" -o regions && profiled 1 ./regions &&
	holds ".profile.sites[0] | [.function, .line] == [\"halo::exchange\", $(line site regions.f90)]" &&
	holds ".profile.events[0].region == \"solve\" and any(.profile.system_sites[]; .function == \"MAIN__\" and .bytes == 8000)"
'

test_expect_success TWO_CORES "a late rank is said to be in its function" '
	profiled 2 "$TROUBLES" late 0 && grep "^Verdict: .*rank 1 .* it was in extra_work (troubles.c:$(line hot))" err &&
	holds ".profile.functions[:2] | map([.function, .object]) == [[\"common_work\", \"$TROUBLES\"], [\"extra_work\", \"$TROUBLES\"]]" &&
	near ".profile.functions[0].seconds" 0.8 && near ".profile.functions[1].seconds" 0.4 && holds ".summary.levels.serial == null" &&
	profiled 2 "$TROUBLES" late 1 && grep "^Verdict: .*it was in common_work.*Beyond .* extra_work" err
'

test_expect_success TWO_CORES "ranks that end at different times are imbalanced" '
	profiled 2 "$TROUBLES" uneven_end && holds ".summary | .cause == \"slow_rank\" and .slow_rank == 1" && grep "^Verdict: .*extra_work" err
'

test_expect_success TWO_CORES,LIBGOMP "serial work is named, though more time is parallel" '
	capture env OMP_WAIT_POLICY=passive "$GRIDMUL" profile --output.json=r.json -- "$TROUBLES" serial && grep "^Verdict: Serial-bound.* extra_work" err &&
	near ".profile.functions[0] | select(.function == \"common_work\").seconds" 0.4
'

test_expect_success "time in a library comes with its caller" '
	profiled 1 "$TROUBLES" library_work &&
	holds "first(.profile.functions[] | select(.object | test(\"/libm[.-]\"))).called_from | [.function, .line] == [\"library_work\", $(line library)]"
'

test_expect_success "an old kernel is sampled otherwise, or says why not" '
	capture setarch --uname-2.6 "$GRIDMUL" profile --output.json=r.json -- "$TROUBLES" late 0 &&
	holds "if .summary.counters.task_clock_nanoseconds.average then .profile.functions[0].function == \"common_work\"
		else .profile.functions == null and (.summary.sampling_note | test(\"paranoid\")) end"
'

test_expect_success LIBGOMP "threads that run tasks are not waiting" '
	profiled 1 "$TROUBLES" tasks && holds ".summary.shares.openmp_imbalance < 0.1"
'

test_expect_success LIBGOMP "ranks or threads on one CPU are oversubscribed" '
	set -- taskset -c "$(taskset -cp $$ | sed "s/.*: //; s/[-,].*//")" "$GRIDMUL" profile --output.json=r.json -- "$TROUBLES" busy &&
	capture "$MPIEXEC" -n 2 "$@" 1 && holds ".summary.cause == \"oversubscribed\"" &&
	capture "$@" 2 && holds ".summary.cause == \"oversubscribed\"" && capture "$@" 1 && holds ".machine.oversubscribed | not"
'

test_expect_success "short work between polls is computation, and the profiler owns up to its cost" '
	profiled 1 "$TROUBLES" polling && grep "MPI_Iprobe are so short" err &&
	holds "(.profile.functions[0] | select(.function == \"polling\").seconds) < 1.2 * .summary.computation_seconds"
'

test_expect_success "sleep is time off the CPU" '
	profiled 1 "$TROUBLES" sleeping && grep "^Verdict: Off the CPU.*sleep, called from sleeping (troubles.c:$(line sleep))" err &&
	near .summary.off_cpu_seconds 1 && holds ".summary.io_seconds == 0"
'

for writers in 1 2; do
	test_expect_success TWO_CORES "synchronous writes by $writers of two ranks are I/O" '
		profiled 2 "$TROUBLES" writing $writers && grep "^Verdict: I/O-bound.*writing (troubles.c:$(line write))" err &&
		holds ".summary | .io_seconds > 0.2 * $writers and .off_cpu_seconds < 0.1" &&
		holds ".profile.io[0] | .operation == \"write\" and .bytes == .calls * 1048576 and .bytes_per_second == .bytes / .seconds"
	'
done

test_expect_success TWO_CORES "the bytes of streams and of MPI-IO are exact" '
	bytes="[.profile.io[] | select(.bytes > 0) | [.interface, .operation, .bytes]] | sort" &&
	profiled 1 "$TROUBLES" streams && holds "$bytes == [[\"system\", \"read\", 1006], [\"system\", \"write\", 1006]]" &&
	profiled 2 "$TROUBLES" mpi_files && holds "$bytes == [[\"MPI-IO\", \"read\", 2000], [\"MPI-IO\", \"write\", 200 * 1048576]]" &&
	holds ".summary.cause == \"io\""
'

test_expect_success "memory that grows is pointed out" '
	profiled 1 "$TROUBLES" leaking && grep "^Advice: Memory grows" err && holds ".profile.ranks[0].memory.bytes | map(numbers) | max - min > 150e6"
'

test_expect_success "a paused profile counts neither calls nor time" '
	profiled 2 "$TROUBLES" paused && event Allreduce 4 8 32 && traffic "[[0, 1, 16], [1, 0, 16]]" && holds ".summary.wall_seconds < 0.4"
'

test_expect_success "system calls, errno, traps and attributes are as without the profiler" '
	profiled 2 "$TROUBLES" undisturbed && holds ".profile.functions | length > 0"
'

test_expect_success MPICH "a persistent collective outlives its arguments" '
	profiled 2 "$TROUBLES" persistent && event Start 16 2 32 && traffic "[[0, 1, 24], [1, 0, 24]]"
'

test_expect_success "another PMPI tool and AddressSanitizer work beside it" '
	set -- "$MPICC" -g -D_GNU_SOURCE -fopenmp "$ROOT/tests/programs/troubles.c" -lm &&
	"$@" "$BUILD/tests/other_tool.so" -o linked && "$@" "$ROOT/tests/lib/other_tool.c" -fsanitize=address -o sanitized &&
	for program in linked sanitized; do
		capture env ASAN_OPTIONS=detect_leaks=0 "$GRIDMUL" profile --output.json=r.json -- ./$program delays && grep "saw 1 start and 10 barriers" out &&
		holds "any(.profile.sites[]; .function == \"synchronise\" and .calls == 10)" || return 1
	done
'

test_expect_success "each program of a script keeps its record" '
	echo stale >r.2.json && echo stale >r.3.json && touch -d yesterday r.2.json r.3.json &&
	alone profile --output.json=r.json -- sh -c "\"\$TROUBLES\" streams && \"\$TROUBLES\" paused" &&
	holds ".command[1] == \"streams\"" && holds ".command[1] == \"paused\"" r.2.json && grep stale r.3.json
'

test_expect_success MPICH "MPI that is started otherwise gets the true reason" '
	library=$(ldd "$GRIDMUL" | awk "/libmpi(ch)?.so/ { print \$3 }") &&
	alone profile -- "$BUILD/tests/programs/unusual" sessions && grep "no profile.*Sessions" err &&
	alone profile -- "$BUILD/tests/programs/unusual" dlopen "$library" && grep "no profile.*dlopen" err
'

test_expect_success MPICH "every call of the MPI library is wrapped, or known to be local" '
	calls() { nm -D --defined-only "$1" | sed -n "s/.* [TW] MPI_\([A-Z]\(_\|[a-z]\)\)/\1/p"; } &&
	calls "$BUILD/libgridmul-profile.so" >wrapped && calls "$library" >all && grep -x Allreduce all &&
	! grep -vxFf wrapped all | sed "s/_c$//" | grep -vxEf "$ROOT/tests/lib/local-calls.txt"
'

test_done
