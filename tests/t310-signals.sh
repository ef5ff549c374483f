#!/bin/sh
test_description="Crashes and signals"
. "$(dirname "$0")/lib/harness.sh"

test_expect_success "an illegal instruction in a library, during a broadcast" '
	! sabotaged illegal 3 bench bcast --bench.iterations=2 --output.json=r.json && test $capture_code != 124 &&
	grep "rank 1 on host $(hostname) crashed with SIGILL" err && grep "phase: Bcast" err &&
	grep "MPI call: MPI_Bcast, 32768 bytes" err && grep "library: .*saboteur.so" err &&
	grep "symbol: .*copy_with_missing_extension" err && grep "unusable extensions" err && grep "likely cure" err &&
	grep "gridmul(time_operation" err && test "$(grep -c "^ *16384 " out)" = 2 &&
	holds ".complete == false and .benchmarks[1].rows[-1].bytes == 16384"
'

test_expect_success "doctor meets the same fault" '
	! sabotaged illegal 3 doctor && grep "phase: collective check" err && grep "Extensions" out
'

for signal in SEGV:11 BUS:7 FPE:8; do
	test_expect_success "SIG${signal%:*} is explained and ends the job" '
		! faulty "${signal#*:} 1 multiply" 2 --matrix.k=9 && test $capture_code != 124 &&
		grep "rank 1 on host .* crashed with SIG${signal%:*}" err && grep "phase: multiply" err && grep backtrace err
	'
done

# Usage: interrupt SIGNAL PATTERN COMMAND...; signals the command once its stderr matches.
interrupt() {
	interrupt_signal=$1 interrupt_pattern=$2
	shift 2
	rm -rf err work && mkdir work && ls /dev/shm >shm-before
	timeout --foreground -k 5 "$LIMIT" env --default-signal=INT "$@" --output.progress=on --output.json=work/r.json \
		--output.c=work/c.npy >out 2>err </dev/null &
	eventually grep -q "$interrupt_pattern" err && sleep 1 && kill -s "$interrupt_signal" "$(pgrep -P $!)"
	wait $!
	interrupt_code=$?
	cat err
	no_new_segments && test "$(ls -A work)" = r.json && holds ".interrupted" work/r.json
}

for signal in TERM:143 INT:130; do
	test_expect_success "SIG${signal%:*} keeps the finished repetitions" '
		interrupt ${signal%:*} "s left" "$MPIEXEC" -n 2 "$GRIDMUL" --run.repeat=1000000 --matrix.k=300 &&
		{ ! test_have_prereq MPICH || test $interrupt_code = ${signal#*:}; } &&
		holds "(.multiply.samples | length) > 0 and .multiply.gflops > 0 and .verify.status == \"passed\" and .verify.repetitions == .multiply.repetitions" work/r.json &&
		alone report work/r.json --output.html=page.html && grep "interrupted" err
	'
done

test_expect_success "a multiply that would take minutes is cut short" '
	interrupt TERM "s left" env FAULT="slow 0 1000" "$BUILD/tests/gridmul-faulty" --grid.threads=1 &&
	test $interrupt_code = 143 &&
	holds ".multiply.samples == [] and .multiply.gflops == null" work/r.json
'

test_expect_success "a signal to one rank stops them all" '
	test_expect_code 143 faulty "15 1 multiply" 3 --run.repeat=1000 --matrix.k=9 --output.json=r.json &&
	holds ".interrupted and (.multiply.samples | length) == 1"
'

for case in "0 gather" "1 gather" "0 write"; do
	test_expect_success "after a late signal, to rank and in phase $case, message, record and exit code agree" '
		test_expect_code 143 faulty "15 $case" 2 --matrix.k=9 --output.c=c.npy --output.json=r.json &&
		test "$(grep -c "gridmul: interrupted by SIGTERM" err)" = 1 && holds ".interrupted and .verify.status == \"passed\""
	'
done

test_expect_success "a signal to a rank that waits for a busy root leaves a record" '
	rm r.json && mkfifo stuck.mtx && ! faulty "15 1 write" 2 --matrix.k=9 --output.c=stuck.mtx --output.json=r.json && test $capture_code != 124 &&
	test "$(grep -c "gridmul: interrupted by SIGTERM" err)" = 1 && holds ".interrupted and .verify.status == \"passed\""
'

# Usage: last-rank SIGNAL OPTION...; rank 2 gets the signal, in a multiply that takes the others minutes.
cat >last-rank <<'END'
#!/bin/sh
rank=${PMI_RANK:-$OMPI_COMM_WORLD_RANK} signal=$1
shift
FAULT="slow $rank 1000"
[ "$rank" != 2 ] || FAULT="$signal 2 multiply"
export FAULT
exec "$BUILD/tests/gridmul-faulty" --matrix.size=50 --output.json=r.json "$@"
END
chmod +x last-rank

for signal in 15 2; do
	test_expect_success "signal $signal to another rank than the root, in a long multiply, leaves a record" '
		rm -f r.json && ! capture "$MPIEXEC" -n 3 ./last-rank $signal && test $capture_code != 124 &&
		test "$(grep -c "gridmul: interrupted" err)" = 1 && holds ".interrupted and .signal == $signal and .multiply.samples == []"
	'
done

test_expect_success CLUSTER "so does one to a rank on another node" '
	rm -f r.json && test_expect_code 143 capture "$ROOT/tests/lib/cluster" 3 1 500 ./last-rank 15 &&
	holds ".interrupted and .signal == 15 and .machine.nodes == 3"
'

test_done
