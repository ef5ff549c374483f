! mpifort $(pkg-config --variable=fortran_module gridmul) multiply.f90 $(pkg-config --libs gridmul)
program multiply
    use mpi
    use gridmul
    implicit none
    integer(c_int64_t), parameter :: n = 500, block = 64
    real(c_double), allocatable, target :: whole(:, :), local_a(:, :), local_c(:, :)
    type(c_ptr) :: context
    type(gridmul_matrix) :: a, c
    integer(c_int64_t) :: rows, cols, i, j
    integer :: rank, ranks, error

    call MPI_Init(error)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
    call check(gridmul_create(MPI_COMM_WORLD, 1, ranks, context))
    call check(gridmul_set(context, "run.verify", "on"))

    a = gridmul_matrix(GRIDMUL_FLOAT64, n, n, block, block)
    call check(gridmul_local_size(context, a, rows, cols))
    allocate (local_a(rows, cols), local_c(rows, cols))
    a%ld = rows
    c = a
    a%data = c_loc(local_a)
    c%data = c_loc(local_c)

    allocate (whole(n, merge(n, 0_c_int64_t, rank == 0)))
    do concurrent(i=1:n, j=1:size(whole, 2))
        whole(i, j) = real(i + j - 2, c_double)
    end do
    call check(gridmul_spread(context, 0, whole, n, a))
    call check(gridmul_gemm(context, "T", "N", 1.0_c_double, a, a, 0.0_c_double, c))
    call check(gridmul_gather(context, 0, whole, n, c))
    if (rank == 0) print "(a, i0)", "C[0, 0] = ", nint(whole(1, 1))

    call gridmul_destroy(context)
    call MPI_Finalize(error)
contains
    subroutine check(code)
        integer(c_int), intent(in) :: code
        if (code /= GRIDMUL_SUCCESS) error stop gridmul_error(context)
    end subroutine
end program
