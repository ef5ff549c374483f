! A named region, a call from a module, and a file.
module halo
  implicit none
  include 'mpif.h'
contains
  subroutine exchange()
    integer :: error
    call MPI_Barrier(MPI_COMM_WORLD, error) ! site
  end subroutine exchange
end module halo

program regions
  use halo
  integer :: error
  call MPI_Init(error)
  call MPI_Pcontrol(1, 'solve')
  call exchange()
  call MPI_Pcontrol(-1, 'solve'//char(0))
  open (10, file='fortran.dat', access='stream')
  write (10) spread(1.0d0, 1, 1000)
  close (10)
  call MPI_Finalize(error)
end program regions
