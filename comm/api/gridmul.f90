! libgridmul for Fortran. Compile this file with your program, since a .mod suits one compiler only.
! gridmul.h describes each routine. Indices, offsets and ranks start at 0 here too.
module gridmul
    use, intrinsic :: iso_c_binding
    implicit none

    integer(c_int), parameter :: GRIDMUL_SUCCESS = 0, GRIDMUL_MACHINE_FAILED = 1, GRIDMUL_BAD_ARGUMENT = 2, &
                                 GRIDMUL_WRONG_RESULT = 3, GRIDMUL_BREAKDOWN = 4
    integer(c_int), parameter :: GRIDMUL_FLOAT32 = 0, GRIDMUL_FLOAT64 = 1, GRIDMUL_COMPLEX64 = 2, GRIDMUL_COMPLEX128 = 3
    integer(c_int), parameter :: GRIDMUL_SWAPPED = 1
    integer(c_int), parameter :: GRIDMUL_UNCHECKED = 0, GRIDMUL_PASSED = 1, GRIDMUL_FAILED = 2, GRIDMUL_SKIPPED = 3

    type, bind(c) :: gridmul_matrix
        integer(c_int) :: type
        integer(c_int64_t) :: rows, cols, block_rows, block_cols
        type(c_ptr) :: data = c_null_ptr
        integer(c_int64_t) :: ld = 0, row_offset = 0, col_offset = 0, first_block_rows = 0, first_block_cols = 0
        integer(c_int) :: first_row_owner = 0, first_col_owner = 0, dealing = 0
    end type

    type, bind(c) :: gridmul_step
        integer(c_int64_t) :: depth
        real(c_double) :: panel_seconds(2), blocked_seconds(2), product_seconds
    end type

    type, bind(c) :: gridmul_timings
        real(c_double) :: seconds, setup_seconds, moving_seconds, sum_seconds, verify_seconds
        type(gridmul_step) :: steps
        integer(c_int64_t) :: network_bytes, shared_bytes, workspace_bytes, slabs
        integer(c_int) :: rows, cols, layers, moved(3), shared
    end type

    type, bind(c) :: gridmul_verification
        integer(c_int) :: outcome, rank
        integer(c_int64_t) :: row, col
        real(c_double) :: residual, resolution
        type(c_ptr) :: reason
    end type

    type, bind(c) :: gridmul_link
        real(c_double) :: latency_seconds = 0, bytes_per_second = 0, core_seconds_per_byte = 0
    end type

    interface
        ! With mpi_f08, pass comm%mpi_val.
        integer(c_int) function gridmul_create(comm, rows, cols, context) bind(c, name="gridmul_create_fortran")
            import
            integer(c_int), value :: comm, rows, cols
            type(c_ptr), intent(out) :: context
        end function

        subroutine gridmul_destroy(context) bind(c)
            import
            type(c_ptr), value :: context
        end subroutine

        subroutine gridmul_release(context) bind(c)
            import
            type(c_ptr), value :: context
        end subroutine

        ! alpha and beta have the matrices' type and kind.
        integer(c_int) function gridmul_gemm(context, transa, transb, alpha, a, b, beta, c) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: transa, transb
            type(*), intent(in) :: alpha, beta
            type(gridmul_matrix), intent(in) :: a, b
            type(gridmul_matrix), intent(inout) :: c
        end function

        integer(c_int) function gridmul_prepare(context, transa, transb, alpha, a, b, beta, c) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: transa, transb
            type(*), intent(in) :: alpha, beta
            type(gridmul_matrix), intent(in) :: a, b, c
        end function

        integer(c_int) function gridmul_verify(context, transa, transb, alpha, a, b, beta, initial_c, c) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: transa, transb
            type(*), intent(in) :: alpha, beta
            type(gridmul_matrix), intent(in) :: a, b, initial_c, c
        end function

        integer(c_int) function gridmul_syrk(context, uplo, trans, alpha, a, beta, c) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: uplo, trans
            type(*), intent(in) :: alpha, beta
            type(gridmul_matrix), intent(in) :: a
            type(gridmul_matrix), intent(inout) :: c
        end function

        integer(c_int) function gridmul_herk(context, uplo, trans, alpha, a, beta, c) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: uplo, trans
            type(*), intent(in) :: alpha, beta
            type(gridmul_matrix), intent(in) :: a
            type(gridmul_matrix), intent(inout) :: c
        end function

        integer(c_int) function gridmul_syr2k(context, uplo, trans, alpha, a, b, beta, c) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: uplo, trans
            type(*), intent(in) :: alpha, beta
            type(gridmul_matrix), intent(in) :: a, b
            type(gridmul_matrix), intent(inout) :: c
        end function

        integer(c_int) function gridmul_her2k(context, uplo, trans, alpha, a, b, beta, c) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: uplo, trans
            type(*), intent(in) :: alpha, beta
            type(gridmul_matrix), intent(in) :: a, b
            type(gridmul_matrix), intent(inout) :: c
        end function

        integer(c_int) function gridmul_symm(context, side, uplo, alpha, a, b, beta, c) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: side, uplo
            type(*), intent(in) :: alpha, beta
            type(gridmul_matrix), intent(in) :: a, b
            type(gridmul_matrix), intent(inout) :: c
        end function

        integer(c_int) function gridmul_hemm(context, side, uplo, alpha, a, b, beta, c) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: side, uplo
            type(*), intent(in) :: alpha, beta
            type(gridmul_matrix), intent(in) :: a, b
            type(gridmul_matrix), intent(inout) :: c
        end function

        integer(c_int) function gridmul_trmm(context, side, uplo, trans, diag, alpha, a, b) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: side, uplo, trans, diag
            type(*), intent(in) :: alpha
            type(gridmul_matrix), intent(in) :: a
            type(gridmul_matrix), intent(inout) :: b
        end function

        integer(c_int) function gridmul_geadd(context, trans, alpha, a, beta, c) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: trans
            type(*), intent(in) :: alpha, beta
            type(gridmul_matrix), intent(in) :: a
            type(gridmul_matrix), intent(inout) :: c
        end function

        integer(c_int) function gridmul_trsm(context, side, uplo, trans, diag, alpha, a, b) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: side, uplo, trans, diag
            type(*), intent(in) :: alpha
            type(gridmul_matrix), intent(in) :: a
            type(gridmul_matrix), intent(inout) :: b
        end function

        integer(c_int) function gridmul_potrf(context, uplo, a) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: uplo
            type(gridmul_matrix), intent(inout) :: a
        end function

        integer(c_int) function gridmul_potrs(context, uplo, a, b) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: uplo
            type(gridmul_matrix), intent(in) :: a
            type(gridmul_matrix), intent(inout) :: b
        end function

        integer(c_int) function gridmul_getrf(context, a, pivots) bind(c)
            import
            type(c_ptr), value :: context
            type(gridmul_matrix), intent(inout) :: a
            integer(c_int64_t), intent(out) :: pivots(*)
        end function

        integer(c_int) function gridmul_getrs(context, trans, a, pivots, b) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: trans
            type(gridmul_matrix), intent(in) :: a
            type(gridmul_matrix), intent(inout) :: b
            integer(c_int64_t), intent(in) :: pivots(*)
        end function

        integer(c_int) function gridmul_gecon(context, a, factors, pivots, rcond, growth) bind(c)
            import
            type(c_ptr), value :: context
            type(gridmul_matrix), intent(in) :: a, factors
            integer(c_int64_t), intent(in) :: pivots(*)
            real(c_double), intent(out), optional :: rcond, growth
        end function

        integer(c_int) function gridmul_pocon(context, uplo, a, factor, rcond) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: uplo
            type(gridmul_matrix), intent(in) :: a, factor
            real(c_double), intent(out) :: rcond
        end function

        integer(c_int) function gridmul_heev(context, uplo, a, first, count, values, vectors) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: uplo
            type(gridmul_matrix), intent(inout) :: a
            integer(c_int64_t), value :: first, count
            type(*), intent(inout) :: values(*)
            type(gridmul_matrix), intent(inout), optional :: vectors
        end function

        integer(c_int) function gridmul_hegv(context, uplo, a, b, first, count, values, vectors) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: uplo
            type(gridmul_matrix), intent(inout) :: a, b
            integer(c_int64_t), value :: first, count
            type(*), intent(inout) :: values(*)
            type(gridmul_matrix), intent(inout), optional :: vectors
        end function

        integer(c_int) function gridmul_geqrf(context, a, tau) bind(c)
            import
            type(c_ptr), value :: context
            type(gridmul_matrix), intent(inout) :: a
            type(*), intent(inout) :: tau(*)
        end function

        integer(c_int) function gridmul_unmqr(context, side, trans, a, tau, c) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: side, trans
            type(gridmul_matrix), intent(in) :: a
            type(*), intent(in) :: tau(*)
            type(gridmul_matrix), intent(inout) :: c
        end function

        integer(c_int) function gridmul_ungqr(context, a, tau) bind(c)
            import
            type(c_ptr), value :: context
            type(gridmul_matrix), intent(inout) :: a
            type(*), intent(in) :: tau(*)
        end function

        integer(c_int) function gridmul_gels(context, trans, a, b) bind(c)
            import
            type(c_ptr), value :: context
            character(kind=c_char), value :: trans
            type(gridmul_matrix), intent(inout) :: a, b
        end function

        integer(c_int) function gridmul_gesvd(context, a, values, u, vt) bind(c)
            import
            type(c_ptr), value :: context
            type(gridmul_matrix), intent(inout) :: a
            type(*), intent(inout) :: values(*)
            type(gridmul_matrix), intent(inout), optional :: u, vt
        end function

        integer(c_int) function gridmul_set_rates(context, float64_flops_per_second, within_node, between_nodes) bind(c)
            import
            type(c_ptr), value :: context
            real(c_double), value :: float64_flops_per_second
            type(gridmul_link), value :: within_node, between_nodes
        end function

        integer(c_int) function gridmul_local_size(context, matrix, rows, cols) bind(c)
            import
            type(c_ptr), value :: context
            type(gridmul_matrix), intent(in) :: matrix
            integer(c_int64_t), intent(out) :: rows, cols
        end function

        integer(c_int) function gridmul_global_index(context, matrix, local_row, local_col, row, col) bind(c)
            import
            type(c_ptr), value :: context
            type(gridmul_matrix), intent(in) :: matrix
            integer(c_int64_t), value :: local_row, local_col
            integer(c_int64_t), intent(out) :: row, col
        end function

        integer(c_int) function gridmul_local_index(context, matrix, row, col, rank, local_row, local_col) bind(c)
            import
            type(c_ptr), value :: context
            type(gridmul_matrix), intent(in) :: matrix
            integer(c_int64_t), value :: row, col
            integer(c_int), intent(out) :: rank
            integer(c_int64_t), intent(out) :: local_row, local_col
        end function

        integer(c_int) function gridmul_spread(context, root, whole, ld, matrix) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: root
            type(*), intent(in) :: whole(*)
            integer(c_int64_t), value :: ld
            type(gridmul_matrix), intent(inout) :: matrix
        end function

        integer(c_int) function gridmul_gather(context, root, whole, ld, matrix) bind(c)
            import
            type(c_ptr), value :: context
            integer(c_int), value :: root
            type(*), intent(inout) :: whole(*)
            integer(c_int64_t), value :: ld
            type(gridmul_matrix), intent(in) :: matrix
        end function

        subroutine gridmul_last_timings(context, timings) bind(c)
            import
            type(c_ptr), value :: context
            type(gridmul_timings), intent(out) :: timings
        end subroutine

        subroutine gridmul_last_verification(context, verification) bind(c)
            import
            type(c_ptr), value :: context
            type(gridmul_verification), intent(out) :: verification
        end subroutine
    end interface

contains

    integer(c_int) function gridmul_set(context, key, value)
        type(c_ptr), intent(in) :: context
        character(*), intent(in) :: key, value
        interface
            integer(c_int) function set_in_c(context, key, value) bind(c, name="gridmul_set")
                import
                type(c_ptr), value :: context
                character(kind=c_char), intent(in) :: key(*), value(*)
            end function
        end interface
        gridmul_set = set_in_c(context, trim(key)//c_null_char, trim(value)//c_null_char)
    end function

    function gridmul_error(context) result(message)
        type(c_ptr), intent(in) :: context
        character(:), allocatable :: message
        character(kind=c_char), pointer :: letters(:)
        interface
            type(c_ptr) function error_in_c(context) bind(c, name="gridmul_error")
                import
                type(c_ptr), value :: context
            end function
            integer(c_size_t) function length_of(text) bind(c, name="strlen")
                import
                type(c_ptr), value :: text
            end function
        end interface
        call c_f_pointer(error_in_c(context), letters, [length_of(error_in_c(context))])
        allocate (character(size(letters)) :: message)
        message = transfer(letters, message)
    end function
end module
