#!/bin/sh
test_description="Profiles of jobs that hang, abort, crash or are killed"
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/tests/lib/profiled.sh"

# Usage: stopped SIGNAL SECONDS RANKS TROUBLE...; signals each rank, that long after the start.
stopped() {
	stopped_signal=$1 stopped_seconds=$2 stopped_ranks=$3
	shift 3
	rm -rf started ids r.json*
	# shellcheck disable=SC2016 # each rank's shell expands it
	profiled "$stopped_ranks" sh -c 'echo $$ >>ids && exec "$TROUBLES" "$@"' - "$@" &
	eventually test -e started && sleep "$stopped_seconds" && xargs kill -s "$stopped_signal" <ids
	wait $!
}

test_expect_success "a deadlock is reported at SIGTERM, with who waits for whom" '
	! stopped TERM 1 3 deadlock 0 && grep "^Verdict: Deadlock: rank 0 waits for rank 1, which waits for rank 2, which waits for rank 0" err &&
	grep "rank 2 .* in MPI_Recv, called from deadlock (troubles.c:$(line stuck)).*waits for rank 0, tag 7" err &&
	holds ".unfinished | .deadlock == [0, 1, 2] and .saved_ranks == 3 and (.reason | test(\"SIGTERM\"))" && event Barrier 0 3 0 &&
	holds ".summary | .mpi_seconds > 0.9 and .mpi_imbalance_seconds == null" && test ! -e r.json.unfinished
'

way=1
for how in "loops of tests" "a receive and a barrier" "a receive and MPI_Finalize"; do
	test_expect_success TWO_CORES "a deadlock between $how" '
		! stopped TERM 0.8 2 deadlock $way && holds ".unfinished.deadlock == [0, 1] and (.profile.ranks | map(.state.waits_for) == [[1], [0]])"
	'
	way=$((way + 1))
done

test_expect_success "after SIGKILL, report puts together what the ranks had saved" '
	! stopped KILL 2 2 deadlock 0 && alone report r.json --output.html=page.html && grep "^Verdict: Deadlock" out && grep "waits for rank 1" page.html &&
	profiled 2 "$TROUBLES" streams && test ! -e r.json.unfinished && alone report r.json && ! grep -i unfinished out
'

test_expect_success "a rank that is only slow is no deadlock, and is found in its function" '
	! stopped TERM 1 2 ending 0 && holds ".summary.cause == \"unfinished\" and .profile.functions[0].function == \"extra_work\"" &&
	grep "rank 1 .* outside MPI in extra_work.*last call was MPI_Barrier" err && grep "rank 0 .*waits for rank 1" err
'

test_expect_success "MPI_Abort keeps its code, and names its line" '
	test_expect_code 5 profiled 3 "$TROUBLES" ending 1 && grep "rank 1 called MPI_Abort with code 5" err &&
	holds ".profile.ranks | map(.state.line) == [$(line abandoned), $(line abort), $(line abandoned)]" && grep "ranks 0, 2 .*waits for rank 1" err
'

test_expect_success "a crash names its line, and still ends by its signal" '
	! profiled 2 "$TROUBLES" ending 2 && grep "rank 1 .* crashed in ending (troubles.c:$(line crash))" err &&
	holds ".unfinished | .rank == 1 and .saved_ranks == 2 and (.reason | test(\"SIGSEGV\"))" && grep -E "signal 11|Segmentation" out err
'

test_expect_success "an error that MPI makes fatal names its line, and the program sees MPI's own handler" '
	! profiled 2 "$TROUBLES" ending 4 && grep -i "rank 1 had the MPI error .*invalid rank" err &&
	holds ".profile.ranks | map(.state.line) == [$(line abandoned), $(line nobody)]"
'

test_expect_success "an exit without MPI_Finalize is reported, also with no record asked for" '
	mkdir empty && (cd empty && on 2 profile -- "$TROUBLES" ending 3 || :) &&
	grep "rank 1 ended without MPI_Finalize" empty/err && test "$(cd empty && echo *)" = "err out started"
'

test_expect_success "a program that handles SIGTERM itself finishes as usual" '
	stopped TERM 0 2 graceful && holds ".unfinished == null and .summary.mpi_imbalance_seconds >= 0"
'

test_done
