#!/bin/sh
test_description="Scaling studies"
. "$(dirname "$0")/lib/harness.sh"

cat >study.ini <<'END'
[matrix]
m = 200
n = 200
k = 200
[sweep]
ranks = 1, 2
grid = 1x1, 2x1, 1x2
threads = 1
END

rows() {
	"$PYTHON" -c 'import csv, json, sys; json.dump(list(csv.DictReader(open(sys.argv[1]))), sys.stdout)' "$1/results.csv" >r.json
}

test_expect_success "a dry run lists points, costs and commands, and makes nothing" '
	alone sweep study.ini --dry-run && test "$(grep -c "^# r.*memory.*predicted" out)" = 3 &&
	grep "Skipped r1-g1x2" out && test "$(grep -c "gridmul.* run " out)" = 3 && test ! -e study
'

test_expect_success "a study has verified points, a table and its exports" '
	alone sweep study.ini && grep "^Baseline: r1-g1x1-t1-n200" out && grep "point 3 of 3" err && rows study &&
	holds "map([.ranks, .status]) == [[\"1\", \"passed\"], [\"2\", \"passed\"], [\"2\", \"passed\"]] and .[2].cols == \"2\"" &&
	holds "(.[0].seconds | tonumber) as \$t | all(.[]; (\$t / (.seconds | tonumber) - (.speedup | tonumber) | fabs) < 1e-9 and
		((.speedup | tonumber) / (.ranks | tonumber) - (.efficiency | tonumber) | fabs) < 1e-9)" &&
	jq -e -s "length == 3 and all(.[]; .verify.status == \"passed\")" study/points/*.json &&
	jq -e -s "map(select(.callpath == \"multiply\" and .metric == \"time\" and .value > 0).params.ranks) | length == 9" study/extrap.jsonl &&
	mv out printed && alone report study && test_cmp printed out
'

test_expect_success "best.ini runs the fastest point" '
	best=$(jq -c "max_by(.gflops | tonumber) | [.rows, .cols, .block] | map(tonumber)" r.json) &&
	on "$(sed -n "s/.*mpirun -n \([0-9]*\).*/\1/p" study/best.ini)" study/best.ini --output.json=r.json &&
	holds ".config.grid | [.rows, .cols, .block] == $best"
'

test_expect_success "running again skips finished points, and adds new ones" '
	cksum study/points/* >before && alone sweep study.ini --sweep.ranks=1,2,3 --sweep.grid=1x1,2x1,1x2,3x1 && test "$(grep -c "point . of" err)" = 1 &&
	cksum study/points/r[12]* >after && test_cmp before after
'

test_expect_success "a changed config sets the earlier points aside, and loses none" '
	alone sweep study.ini --matrix.seed=5 && grep "config has changed" err &&
	jq -e -s "length == 3 and all(.[]; .config.matrix.seed == 5)" study/points/*.json &&
	alone sweep study.ini && cksum study/points/* >after && test_cmp before after
'

test_expect_success TWO_CORES "each size has its own fastest point and settings, for as long as it is in the study" '
	set -- sweep --sweep.ranks=2 --sweep.grid=1x2,2x1 --sweep.threads=1 --sweep.directory=both &&
	alone "$@" --sweep.size=40,80 &&
	for winner in 1x2-t1-n40 2x1-t1-n80; do
		file=$(echo both/points/r2-g$winner.*) && jq ".multiply.gflops = 1000 + .config.matrix.n" "$file" >r.json && mv r.json "$file" || return 1
	done &&
	alone "$@" --sweep.size=40,80 && grep ^Fastest out >actual &&
	printf "Fastest: r2-g%s-t1-n%d for size %d, whose settings are in both/best/n%d.ini\n" 1x2 40 40 40 2x1 80 80 80 >expected && test_cmp expected actual &&
	grep -q "for size 40, on a 1x2 grid" both/report.html && grep -q "for size 80, on a 2x1 grid" both/report.html &&
	on 2 both/best/n40.ini --output.json=r.json && holds ".config | [.matrix.n, .grid.rows, .grid.cols] == [40, 1, 2]" &&
	grep "for size 80" both/best.ini && grep "^rows = 2" both/best.ini &&
	jq "del(.best_by_size)" both/study.json >earlier.json && alone report earlier.json &&
	grep "^Fastest: r2-g1x2-t1-n40 for size 40$" out && grep "^Fastest: r2-g2x1-t1-n80 for size 80, .*both/best.ini" out &&
	alone "$@" --sweep.size=40 && test ! -e both/best && grep "^rows = 1" both/best.ini
'

test_expect_success "weak scaling keeps memory per rank" '
	alone sweep --sweep.scaling=weak --sweep.size=100 --sweep.ranks=1,4 --sweep.threads=1 --sweep.directory=weak && rows weak &&
	holds "map([.m, .n, .k]) == [[\"100\", \"100\", \"100\"], [\"200\", \"200\", \"200\"]]"
'

cat >launcher <<END
#!/bin/sh
ranks=\$2
shift 3
[ "\${MENDED:-}" ] || case \$ranks in
2) echo "=1+1" && exit 5 ;;
3) exec sleep 100 ;;
4) export FAULT="plant 0 1" ;;
esac
exec $MPIEXEC -n \$ranks "$BUILD/tests/gridmul-faulty" "\$@"
END
chmod +x launcher

test_expect_success "failed, wrong and timed-out points stay visible and out of the speedups" '
	set -- sweep study.ini --sweep.ranks=2,3,4,5 --sweep.grid=auto --sweep.directory=mixed --sweep.timeout=4 &&
	refused 1 "3 of 4 points" alone "$@" --sweep.launcher=./launcher && rows mixed &&
	holds "map([.status, .speedup, .seconds == \"\"]) == [[\"failed\", \"\", true], [\"timeout\", \"\", true], [\"wrong\", \"\", true], [\"passed\", \"1.0\", false]]" &&
	holds "all(.[][]; test(\"^[=+@-]\") | not)" &&
	capture env MENDED=yes "$GRIDMUL" "$@" --sweep.launcher=./launcher --sweep.timeout=none && test "$(grep -c "point . of" err)" = 3
'

for signal in KILL TERM; do
	test_expect_success "SIG$signal loses only the point in flight" '
		set -- sweep study.ini --sweep.ranks=1,3 --sweep.grid=auto --sweep.directory=$signal && rm -f err &&
		{ "$GRIDMUL" "$@" --sweep.launcher=./launcher >out 2>err & } && sweep=$! &&
		eventually pgrep -x -P $sweep sleep >child && kill -s $signal $sweep && ! wait $sweep &&
		eventually sh -c "! grep -qs State:..[SR] /proc/$(cat child)/status && ! grep -qs \"State:.S\" /proc/$(cat child)/status" &&
		capture env MENDED=yes "$GRIDMUL" "$@" --sweep.launcher=./launcher && grep "1 of 2 points are already finished" err
	'
done

test_expect_success "names with spaces, quotes and dollars stay text" '
	odd="a b'"'"'\"\$(touch hacked);#" && numpy "np.save(\"plain.npy\", np.eye(200))" && mv plain.npy "$odd.npy" &&
	set -- sweep study.ini --sweep.ranks=1 --matrix.a="$odd.npy" --sweep.directory="$odd" &&
	alone "$@" && alone "$odd/best.ini" &&
	alone "$@" --dry-run && mv out commands && capture sh commands && grep "^Verified: passed" out && test ! -e hacked &&
	touch -d yesterday "$odd.npy" && alone "$@" && grep "config has changed" err
'

test_expect_success "names that a record cannot hold are refused at the start" '
	numpy "np.save(\"plain.npy\", np.eye(200))" && latin=$(printf "caf\351.npy") && broken=$(printf "a\nb.npy") &&
	cp plain.npy "$latin" && refused 2 "not UTF-8" alone sweep study.ini --matrix.a="$latin" &&
	cp plain.npy "$broken" && refused 2 "line break" alone sweep study.ini --matrix.a="$broken"
'

test_expect_success "threads stay the same, a grid runs once, and the config has the swept size" '
	alone sweep --sweep.size=64 --sweep.ranks=1,2 --sweep.grid=auto,2x1,1x2,1x1x2 --sweep.directory=plain && grep "Skipped r2-n64: it is the same as" out &&
	holds "(.points | length == 4 and (map(.threads) | unique | length) == 1) and .config.matrix.m == 64" plain/study.json
'

test_expect_success "an oversubscribed point is never the best" '
	alone sweep --sweep.size=8 --sweep.threads=$(($(nproc) + 1)) --sweep.directory=crowded &&
	holds ".best == null and .points[0].oversubscribed" crowded/study.json && test ! -e crowded/best.ini
'

cat >late-launcher <<END
#!/bin/sh
record=\$(printf '%s\n' "\$@" | sed -n 's/^--output.json=//p')
$MPIEXEC "\$@" && mv "\$record" unseen || exit
(sleep 1 && mv unseen "\$record") &
END
chmod +x late-launcher

test_expect_success "a record that shows late, as on NFS, still counts" '
	alone sweep --sweep.size=8 --sweep.launcher=./late-launcher --sweep.directory=late && holds ".points[0].status == \"passed\"" late/study.json
'

test_expect_success "srun keeps the site's MPI plugin if that can start this MPI" '
	mkdir site && printf "#!/bin/sh\necho \"MpiDefault = \$SITE\"\n" >site/scontrol && chmod +x site/scontrol &&
	set -- "$GRIDMUL" sweep --slurm --dry-run && capture env PATH="site:$PATH" SITE=cray_shasta "$@" && grep ^srun out && ! grep -e --mpi out &&
	capture env PATH="site:$PATH" SITE=none "$@" && grep -e "^srun --mpi=pmi" out && grep "^sbatch .*--threads-per-core=1" out
'

test_expect_success TWO_CORES "a program is studied, resumed and compared, and the call that grows is named" '
	cp "$BUILD/tests/programs/troubles" program && set -- sweep --sweep.ranks=1,2 --sweep.directory=own -- ./program late 0 &&
	alone "$@" && grep "^Grows with scale: MPI_Barrier, .* most in synchronise" out &&
	holds ".points | map([.ranks, .status]) == [[1, \"passed\"], [2, \"passed\"]] and (.[1].speedup * .[1].seconds / .[0].seconds - 1 | fabs) < 1e-9" own/study.json &&
	holds ".growth[0].added_seconds > 0.15" own/study.json && grep -q MPI_Barrier own/extrap.jsonl && test "$(wc -l <own/results.csv)" = 3 &&
	alone "$@" && grep "2 of 2 points are already finished" err && alone compare own own && grep ^r2 out &&
	touch -d yesterday program && alone "$@" && grep "config has changed" err
'

test_expect_success "a program's arguments are filled in and stay text, and its failures have their reasons" '
	alone sweep --sweep.size=3,4 --sweep.threads=2 --dry-run -- ./program "\$(touch hacked) n={size}x{threads}" && grep "OMP_NUM_THREADS=2 .*n=4x2.$" out &&
	refused 1 "2 of 3 points" alone sweep --sweep.size=0,3,4 --sweep.directory=exits -- "$BUILD/tests/programs/behaviours" exit "{size}" &&
	holds ".points | map(.status) == [\"passed\", \"failed\", \"failed\"] and (.[1].reason | test(\"exit code 3\"))" exits/study.json &&
	alone report exits/points/*n3*.json && grep "study failed: .*exit code 3" out &&
	alone sweep --sweep.size=1,2 --sweep.directory=sizes -- "$BUILD/tests/programs/behaviours" exit 0 "{size}" && grep "^Fastest: .*n1 for size 1$" out && grep "^Fastest: .*n2 for size 2$" out &&
	refused 1 "1 of 1 points" alone sweep --sweep.ranks=2 --sweep.timeout=2 --sweep.directory=hangs -- ./program deadlock && grep "timeout: .*deadlock" out &&
	refused 2 "cannot start ./absent" alone sweep -- ./absent && refused 2 "only to gridmul" alone sweep study.ini -- ./program
'

test_expect_success "impossible and oversized sweeps are refused" '
	refused 2 "no point that can exist" alone sweep --sweep.ranks=3 --sweep.grid=2x2 &&
	list=$(seq -s ", " 100) && refused 2 "limit is 10000" alone sweep --sweep.ranks="$list" --sweep.block="$list" --sweep.panel=1,2
'

test_done
