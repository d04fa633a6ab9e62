! The rank spends its time writing a file, until the file that its argument names exists.
module results
  implicit none
  real(8) :: field(200000) = 1
contains
  subroutine save_field(unit)
    integer, intent(in) :: unit
    rewind (unit)
    write (unit) field
    flush (unit)
  end subroutine
end module

subroutine checkpoint(unit)
  use results
  integer, intent(in) :: unit
  call save_field(unit)
end subroutine

program output
  use mpi
  implicit none
  character(1000) :: flag
  logical :: over
  integer :: error, unit
  real(8) :: deadline
  call MPI_Init(error)
  call get_command_argument(1, flag)
  open (newunit=unit, status='scratch', access='stream')
  over = .false.
  deadline = MPI_Wtime() + 170
  do while (.not. over)
    call checkpoint(unit)
    inquire (file=flag, exist=over)
    if (MPI_Wtime() > deadline) exit
  end do
  call MPI_Finalize(error)
end program
