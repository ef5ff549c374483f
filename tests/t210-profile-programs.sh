#!/bin/sh
test_description="Profiles of other programs"
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/tests/lib/profiled.sh"

PROGRAM=$BUILD/tests/programs/behaviours
unshare -rT --monotonic 9 true 2>/dev/null && test_set_prereq TIME_NAMESPACES
test_have_prereq MPICH && ls /usr/lib/*/libscalapack-mpich.so >/dev/null 2>&1 && command -v "$MPICC" | grep -qE "^(/usr)?/bin/" &&
	test_set_prereq SCALAPACK

test_expect_success "point-to-point calls and bytes are exact" '
	profiled 3 "$PROGRAM" messages && holds ".format == \"gridmul-profile\" and .machine.ranks == 3" &&
	event Send 896 30 30000 && event Send 0 3 0 && event Waitany 896 30 30000 && event Isend 16 60 960 &&
	event Waitall 320 3 960 && event Start 32 9 288 && event Recv 32 9 288 && event Probe 0 9 0 && event Iprobe 0 21 0 &&
	traffic "[[0, 1, 10416], [1, 2, 10416], [2, 0, 10416]]" && holds "([.profile.events[].percent_mpi] | add) - 100 | fabs < 1e-6"
'

test_expect_success "collectives count their logical traffic, in world ranks" '
	profiled 3 "$PROGRAM" collectives && event Bcast 896 3 3000 && event Iallgather 16 3 48 && event Reduce 64 3 192 &&
	traffic "[[0, 1, 80], [0, 2, 16], [1, 0, 16], [1, 2, 16], [2, 0, 1016], [2, 1, 1080]]"
'

test_expect_success "one-sided and file calls, without the calls that MPI makes for them" '
	profiled 2 "$PROGRAM" remote && event Put 256 1 256 && event Get 64 1 64 && event Win_fence 0 4 0 &&
	event File_write_at_all 512 2 1024 && traffic "[[0, 1, 256], [1, 0, 64]]" && holds ".profile.events | length == 8"
'

test_expect_success "regions nest, and the program keeps its output and exit code" '
	profiled 2 "$PROGRAM" regions && test "$(cat out)" = "the program'"'"'s own output" && grep "^Verdict" err &&
	holds "[.profile.events[] | [.region, .calls]] | sort == [[\"<b>outer</b> & \\\"co\\\"\", 2], [\"inner\", 4], [\"main\", 2]]" &&
	mv err printed && alone report r.json && test_cmp printed out &&
	test_expect_code 7 profiled 2 "$PROGRAM" exit 7 &&
	refused 2 "cannot start ./absent" profiled 2 ./absent && refused 2 "no program" on 2 profile &&
	cp "$PROGRAM" copy && refused 2 "would replace ./copy" alone profile --output.json=copy -- ./copy exit
'

test_expect_success MPICH "large-count and persistent collectives" '
	profiled 2 "$PROGRAM" mpi-4 && event Alltoallv_c 64 2 128 && event Start 1024 4 4096 && traffic "[[0, 1, 2088], [1, 0, 48]]"
'

# A busy disk can make the file call itself the larger loss, so its verdict is not checked.
way=0
for how in "a barrier" "a message" "a wait" "a loop of tests" "probes of an intercommunicator" "a neighbourhood" "a file call"; do
	test_expect_success TWO_CORES "a late rank is imbalance in $how, and is named" '
		profiled 2 "$PROGRAM" late-rank $way &&
		holds ".profile.ranks | .[0].mpi_imbalance_seconds > 0.26 and .[1].caused_wait_seconds > 0.26" &&
		{ test "$how" = "a file call" || holds ".summary | .slow_rank == 1 and .levels.mpi_imbalance == \"HIGH\""; }
	'
	way=$((way + 1))
done

test_expect_success TWO_CORES,TIME_NAMESPACES,MPICH "clocks that differ are aligned" '
	set -- "$GRIDMUL" profile --output.json=r.json --output.trace=trace.json -- "$PROGRAM" late-rank 0 &&
	capture unshare -r "$MPIEXEC" -n 1 unshare -T --monotonic 5000 "$@" : -n 1 "$@" &&
	holds ".summary | .slow_rank == 1 and .mpi_imbalance_seconds > 0.1" &&
	holds "[.traceEvents[].ts // empty] | min > -1e5 and max < 1e8" trace.json
'

test_expect_success LIBGOMP "a slow thread is OpenMP imbalance, and serial work is serial time" '
	profiled 1 "$PROGRAM" slow-thread && holds ".summary | .cause == \"openmp_imbalance\" and .shares.openmp_imbalance > 0.4" &&
	profiled 1 "$PROGRAM" serial && holds ".summary | .cause == \"serial\" and .serial_seconds >= 0.3 and .openmp_seconds >= 0.1"
'

test_expect_success TWO_CORES,SLOW_LINK "a slow link is transfer, not imbalance" '
	capture "$ROOT/tests/lib/slow-link" 500 "$MPIEXEC" -n 2 "$GRIDMUL" profile --output.json=r.json -- "$PROGRAM" transfer &&
	holds ".summary | .cause == \"communication\" and .mpi_imbalance_seconds < 0.35 * .mpi_seconds"
'

test_expect_success "threads in MPI at once are all counted, and their time once" '
	profiled 2 "$PROGRAM" threads && event Sendrecv 8 1200 9600 &&
	holds "[.profile.ranks[] | .mpi_seconds <= .wall_seconds and .mpi_seconds <= .calls.MPI_Sendrecv + 1e-9] | all"
'

test_expect_success TWO_CORES "39 million calls take bounded memory, and the dropped detail is reported" '
	profiled 2 "$PROGRAM" many-calls 1 && few=$(jq .summary.peak_memory_bytes r.json) &&
	profiled 2 "$PROGRAM" many-calls 19500 && event Iprobe 0 39000000 0 && grep "dropped detail" err &&
	holds ".summary.peak_memory_bytes < $few + 8e6 and .profile.ranks[0].mpi_imbalance_seconds > 0.3"
'

for binding in mpi mpi_f08; do
	test_expect_success FORTRAN "Fortran with use $binding" '
		"$MPIFC" -g -ffpe-trap=invalid,zero -DBINDING=$binding "$ROOT/tests/programs/reduction.F90" -o fortran &&
		profiled 2 ./fortran && event Allreduce 80 6 480 && test "$(grep -c "8.0" out)" = 2 &&
		holds ".profile.sites | map([.function, .line, .calls]) == [[\"MAIN__\", 10, 6]]"
	'
done

test_expect_success SCALAPACK "ScaLAPACK's pdgemm" '
	"$MPICC" -D_GNU_SOURCE -I"$ROOT" "$ROOT/tests/bench/pdgemm_peer.c" -lscalapack-mpich -o pdgemm &&
	profiled 2 ./pdgemm 256 256 256 1 1 32 && grep "^seconds" out &&
	holds "[.profile.traffic[].bytes] | add >= 2 * 8 * 256 * 256" &&
	holds "any(.profile.sites[]; (.object | test(\"scalapack\")) and any(.callers[].stack; .[0].function == \"pdgemm_\" and .[-1].function == \"main\"))"
'

test_done
