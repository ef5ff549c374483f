#!/bin/sh
test_description="The profile of gridmul's own runs"
. "$(dirname "$0")/lib/harness.sh"

test_expect_success "the summary's parts add up, and the full profile has every table" '
	sized 4 500 500 500 --grid.rows=2 --grid.cols=2 --output.profile=full --output.trace=trace.json &&
	for title in "Communication events" "collective time per rank" "Time by call" "Buffer size distribution" \
		"Traffic between ranks" "Min(rank)" "MPI imbalance:" "Serial time:" "Parallel efficiency:" "Peak memory: .*rank" "CPI:"; do
		grep "$title" out || return 1
	done &&
	test "$(grep -c ^Verdict: out)" = 1 &&
	holds "([.profile.events[].percent_mpi] | add) - 100 | fabs < 1e-6" &&
	holds "[.profile.ranks[] | (.mpi_seconds + .openmp_seconds + .serial_seconds - .wall_seconds | fabs) < 1e-9 and
		.mpi_imbalance_seconds <= .mpi_seconds and .serial_seconds >= 0] | all" &&
	holds ".summary | (.cpi == null) == (.counters.instructions.average == null) and (.cpi != null or .counters_note != null)" &&
	holds ".summary.counters.user_cpu_seconds | .min <= .average and .average <= .max" &&
	holds "[.profile.traffic[].shared // 0] | add == 2 * 8 * 500 * 500"
'

test_expect_success "the trace has ranks, threads, steps, calls and transfers" '
	holds "[.traceEvents[].pid] | unique == [0, 1, 2, 3]" trace.json &&
	holds "[.traceEvents[].cat // empty] | unique == [\"mpi\", \"region\", \"step\", \"thread\", \"transfer\"]" trace.json &&
	holds ".traceEvents | map(select(.ph == \"b\").id) == map(select(.ph == \"e\").id) and all(.dur // 0 | . >= 0)" trace.json
'

test_expect_success "off prints no summary, and records null rather than 0" '
	sized 2 50 50 50 --output.profile=off && ! grep -E "Summary|Verdict" out &&
	holds ".summary.mpi_seconds == null and .summary.wall_seconds > 0"
'

test_expect_success TWO_CORES "idling through the baseline is kept apart from the multiply" '
	sized 2 1200 1200 1200 --grid.threads=1 --run.sequential=on && grep "Root-only phases" out &&
	holds ".summary | .mpi_seconds > .judged.mpi_seconds and .cause != \"communication\" and .root_only_seconds > 0" &&
	holds ".profile.ranks[1].regions[] | select(.name == \"sequential\") | .mpi_imbalance_seconds > 0.9 * .mpi_seconds"
'

test_expect_success TWO_CORES "a slow rank is named with its host" '
	faulty "slow 1 0.4" 2 --grid.threads=1 --matrix.k=200 --output.json=r.json &&
	grep "^Verdict: .*rank 1 on $(hostname)" out && holds ".summary | .cause == \"slow_rank\" and .slow_rank == 1"
'

test_expect_success TWO_CORES "uneven blocks are blamed on the grid" '
	sized 2 1500 1500 1500 --grid.threads=1 --grid.rows=2 --grid.block=1300 && holds ".summary.cause == \"uneven_work\"" &&
	grep "^Advice: .*grid.block" out
'

test_expect_success TWO_CORES,SLOW_LINK "an exposed network is transfer, and the advice names a key" '
	capture "$ROOT/tests/lib/slow-link" 200 "$MPIEXEC" -n 2 "$GRIDMUL" --grid.threads=1 --grid.cols=2 --summa.overlap=off --output.json=r.json &&
	holds ".summary.cause == \"communication\"" && grep "^Advice: .*summa.overlap = on" out
'

test_expect_success "damaged and newer records are refused" '
	head -c 500 r.json >cut.json && refused 2 "cut.json:[0-9]+: .*damaged" alone report cut.json &&
	jq ".version = 2" r.json >newer.json && refused 2 "version 2, which is newer" alone report newer.json &&
	jq "del(.phases)" r.json >gutted.json && refused 2 "damaged.*phases" alone report gutted.json &&
	echo "[1]" >other.json && refused 2 "not a gridmul record" alone report other.json &&
	truncate -s 600M vast.json && refused 2 "at most 512 MiB" alone report vast.json
'

test_done
