! What only Fortran does, on one rank. It is also built as a library, for C and Python to call.
subroutine exchange() bind(C)
    use, intrinsic :: iso_c_binding, only: c_ptr
    use mpi_f08
    implicit none
    integer, save :: out(12) = 7, in(12) = 0
    integer :: ierror
    type(MPI_Request) :: sends(3)
    type(MPI_Comm) :: copy
    type(MPI_Win) :: window
    type(c_ptr) :: memory

    ! MPI may give these one handle. They are awaited in another order than they began.
    call MPI_Isend(out, 1, MPI_INTEGER, 0, 1, MPI_COMM_WORLD, sends(1))
    call MPI_Isend(out, 2, MPI_INTEGER, 0, 2, MPI_COMM_WORLD, sends(2))
    call MPI_Isend(out, 3, MPI_INTEGER, 0, 3, MPI_COMM_WORLD, sends(3))
    call older_receive(1)
    call older_receive(2)
    call older_receive(3)
    call MPI_Wait(sends(2), MPI_STATUS_IGNORE) ! ends 2
    call MPI_Waitall(1, sends(3:3), MPI_STATUSES_IGNORE) ! ends 3
    call MPI_Wait(sends(1), MPI_STATUS_IGNORE) ! ends 1

    ! For a section, MPICH makes and frees a datatype of its own.
    call MPI_Sendrecv(out(1:12:3), 4, MPI_INTEGER, 0, 4, in, 12, MPI_INTEGER, 0, 4, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ! ends 4
    call MPI_Sendrecv(out(1:10:2), 5, MPI_INTEGER, 0, 5, in, 12, MPI_INTEGER, 0, 5, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ! ends 5
    call MPI_Sendrecv_replace(out, WIDE(6), MPI_INTEGER, 0, 6, 0, 6, MPI_COMM_WORLD, MPI_STATUS_IGNORE) ! ends 6

    call MPI_Comm_dup(MPI_COMM_WORLD, copy)
    call MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN)
    call MPI_Send(out, 1, MPI_INTEGER, 99, 7, copy, ierror)
    call MPI_Win_allocate(8_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, copy, memory, window)
    call MPI_Win_free(window)
    print '(i0, 1x, l1)', sum(in), ierror /= MPI_SUCCESS
end subroutine

subroutine older_receive(tag)
    use mpi
    implicit none
    integer :: tag, in(12), ierror
    call MPI_Recv(in, 12, MPI_INTEGER, 0, tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE, ierror)
    if (ierror /= MPI_SUCCESS) stop 1
end subroutine

#if !defined(LIBRARY)
program modern
    use mpi_f08
    implicit none
    integer :: provided
    interface
        subroutine exchange() bind(C)
        end subroutine
    end interface
    call MPI_Init_thread(MPI_THREAD_MULTIPLE, provided)
    if (provided /= MPI_THREAD_MULTIPLE) stop 1
    call exchange
    if (command_argument_count() > 0) call MPI_Abort(MPI_COMM_WORLD, 3)
    call MPI_Finalize
end program
#endif
