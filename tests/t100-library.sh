#!/bin/sh
test_description="libgridmul, against NumPy and as a guest"
. "$(dirname "$0")/lib/harness.sh"

for seed in ${SEEDS:-1}; do
	for machine in "2 1" "4 2" "6 $((seed % 2 + 2))"; do
		test_expect_success "random layouts on ranks and nodes $machine, seed $seed" 'under_python $machine library layouts $seed 60'
	done
	test_expect_success "a product that is cut into slabs is right, and keeps to the limit, seed $seed" 'under_python 2 1 library slabs $seed 8'
	test_expect_success "a verdict depends on its arguments alone, and allows for subnormal entries, seed $seed" 'under_python 2 1 library verdicts $seed 12'
	test_expect_success "neither kernel reads past the end of a small matrix, seed $seed" 'under_python 1 1 library edges $seed 2000'
	test_expect_success "however operands are scaled, right results pass and wrong ones fail, seed $seed" 'under_python 2 1 library scales $seed 150'
done

while read -r name claim; do
	test_expect_success "$claim" 'capture "$MPIEXEC" -n 4 "$BUILD/tests/guest" $name'
done <<'END'
warm a warm call sets nothing up, also when it is smaller than the last
errors a bad argument on one rank is the same error on all, and changes nothing
memory too little memory is an error on all ranks, and a limit cuts the product into slabs
traps floating-point traps, flags and the binding stay as they were
END

test_expect_success "the libraries export gridmul_ names only, and cannot exit, print, fork or bind" '
	readelf -d "$BUILD/libgridmul.so" | grep "soname.*libgridmul.so.1" &&
	nm -D --defined-only "$BUILD/libgridmul.so" >names && nm -g --defined-only "$BUILD/libgridmul.a" | grep " " >>names &&
	test "$(grep -c " gridmul_gemm$" names)" = 2 && ! grep -v " gridmul_" names &&
	find "$BUILD/comm" "$BUILD/kernels" -name "*.o" ! -path "*/scalapack/*" | xargs nm -uA >needs && grep " MPI_Isend" needs &&
	sed -i "/team.o: .* sched_setaffinity$/d" needs &&
	! grep -wE "_?exit|MPI_Abort|f?puts|f?printf|fork|setenv|sched_setaffinity|sigaction|malloc|realloc|MPI_Comm_split" needs
'

test_done
