! The calls of patterns.c, through mpif.h (-DMPIF_H), the mpi module (-DMPI_MODULE) or mpi_f08, there without ierror.
#if defined(MPIF_H) || defined(MPI_MODULE)
#define HANDLE(kind) integer
#define STATUS(at) statuses(:, at)
#define FIELD(at, name) statuses(name, at)
#define IERROR , ierror
#else
#define HANDLE(kind) type(kind)
#define STATUS(at) statuses(at)
#define FIELD(at, name) statuses(at)%name
#define IERROR
#endif
#define WORLD MPI_COMM_WORLD
#define INTS MPI_INTEGER
#define OUT(tag) out, tag, INTS, next, tag, WORLD
#define IN(tag) in(1, tag), tag, INTS, previous, tag, WORLD

program patterns
#if defined(MPIF_H)
    implicit none
    include 'mpif.h'
    integer :: statuses(MPI_STATUS_SIZE, 8)
#elif defined(MPI_MODULE)
    use mpi
    implicit none
    integer :: statuses(MPI_STATUS_SIZE, 8)
#else
    use mpi_f08
    implicit none
    type(MPI_Status) :: statuses(8)
#endif
    integer, save :: out(32), in(32, 0:39) = 0, pool(4096)
    integer :: rank, next, previous, tag, at, ierror
    logical :: found
    HANDLE(MPI_Request) :: requests(12)

    call MPI_Init(ierror)
    call MPI_Comm_rank(WORLD, rank IERROR)
    call MPI_Buffer_attach(pool, 4 * size(pool) IERROR)
    next = mod(rank + 1, 3)
    previous = mod(rank + 2, 3)
    out = [(100 * rank + at, at = 0, 31)]
    call modes
    call persistent
    call probes
    call completions
    call communicators
    call collectives
    if (command_argument_count() > 0) call windows_and_files
    print '(i0, a, i0)', rank, ' got ', sum([((at + 1) * sum(in(:, at)), at = 0, 39)])
    call MPI_Finalize(ierror)

contains

    subroutine modes
        do tag = 1, 8
            call MPI_Irecv(IN(tag), requests(tag) IERROR)
        end do
        call MPI_Barrier(WORLD IERROR)
        call MPI_Send(OUT(1) IERROR)
        call MPI_Ssend(OUT(2) IERROR)
        call MPI_Bsend(OUT(3) IERROR)
        call MPI_Rsend(OUT(4) IERROR)
        call MPI_Isend(OUT(5), requests(9) IERROR)
        call MPI_Issend(OUT(6), requests(10) IERROR)
        call MPI_Ibsend(OUT(7), requests(11) IERROR)
        call MPI_Irsend(OUT(8), requests(12) IERROR)
        call MPI_Waitall(12, requests, MPI_STATUSES_IGNORE IERROR)
    end subroutine

    subroutine persistent
        integer :: round
        do tag = 9, 12
            call MPI_Recv_init(IN(tag), requests(tag - 8) IERROR)
        end do
        call MPI_Send_init(OUT(9), requests(5) IERROR)
        call MPI_Ssend_init(OUT(10), requests(6) IERROR)
        call MPI_Bsend_init(OUT(11), requests(7) IERROR)
        call MPI_Rsend_init(OUT(12), requests(8) IERROR)
        do round = 1, 2
            call MPI_Startall(4, requests IERROR)
            call MPI_Barrier(WORLD IERROR)
            do at = 5, 8
                call MPI_Start(requests(at) IERROR)
            end do
            call MPI_Waitall(8, requests, statuses IERROR)
        end do
        in(1, 0) = FIELD(4, MPI_TAG)
        do at = 1, 8
            call MPI_Request_free(requests(at) IERROR)
        end do
    end subroutine

    subroutine probes
        HANDLE(MPI_Message) :: message
        call MPI_Sendrecv(out, 13, INTS, next, 13, IN(13), MPI_STATUS_IGNORE IERROR)
        call MPI_Sendrecv_replace(in(1, 14), 14, INTS, next, 14, previous, 14, WORLD, STATUS(1) IERROR)
        do tag = 15, 18
            call MPI_Bsend(OUT(tag) IERROR)
        end do
        call MPI_Probe(MPI_ANY_SOURCE, 15, WORLD, STATUS(1) IERROR)
        call MPI_Recv(in(1, 15), 32, INTS, FIELD(1, MPI_SOURCE), MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE IERROR)
        do
            call MPI_Iprobe(previous, 16, WORLD, found, MPI_STATUS_IGNORE IERROR)
            if (found) exit
        end do
        call MPI_Recv(IN(16), STATUS(1) IERROR)
        call MPI_Mprobe(previous, 17, WORLD, message, MPI_STATUS_IGNORE IERROR)
        call MPI_Mrecv(in(1, 17), 32, INTS, message, MPI_STATUS_IGNORE IERROR)
        do
            call MPI_Improbe(MPI_ANY_SOURCE, 18, WORLD, found, message, STATUS(1) IERROR)
            if (found) exit
        end do
        call MPI_Imrecv(in(1, 18), 32, INTS, message, requests(1) IERROR)
        call MPI_Wait(requests(1), STATUS(1) IERROR)
        call MPI_Send(out, 1, INTS, MPI_PROC_NULL, 0, WORLD IERROR)
        call MPI_Irecv(IN(31), requests(1) IERROR)
        call MPI_Cancel(requests(1) IERROR)
        call MPI_Wait(requests(1), MPI_STATUS_IGNORE IERROR)
    end subroutine

    subroutine completions
        integer :: index, indices(2), done
        do tag = 19, 26
            requests(1) = MPI_REQUEST_NULL
            call MPI_Irecv(in(1, tag), 32, INTS, MPI_ANY_SOURCE, tag, WORLD, requests(2) IERROR)
            call MPI_Send(OUT(tag) IERROR)
            do while (requests(2) /= MPI_REQUEST_NULL)
                if (tag == 19) call MPI_Wait(requests(2), MPI_STATUS_IGNORE IERROR)
                if (tag == 20) call MPI_Test(requests(2), found, MPI_STATUS_IGNORE IERROR)
                if (tag == 21) call MPI_Waitany(2, requests, index, MPI_STATUS_IGNORE IERROR)
                if (tag == 22) call MPI_Testany(2, requests, index, found, STATUS(1) IERROR)
                if (tag == 23) call MPI_Waitall(2, requests, statuses IERROR)
                if (tag == 24) call MPI_Testall(2, requests, found, MPI_STATUSES_IGNORE IERROR)
                if (tag == 25) call MPI_Waitsome(2, requests, done, indices, MPI_STATUSES_IGNORE IERROR)
                if (tag == 26) call MPI_Testsome(2, requests, done, indices, statuses IERROR)
            end do
        end do
        in(2:3, 0) = [index, indices(1)] - 1
    end subroutine

    subroutine communicators
        HANDLE(MPI_Comm) :: part, ring
        integer :: other
        other = rank / 2
        call MPI_Comm_split(WORLD, mod(rank, 2), -rank, part IERROR)
        if (rank /= 1) call MPI_Sendrecv(out, 27, INTS, other, 27, in(1, 27), 27, INTS, other, 27, part, STATUS(1) IERROR)
        call MPI_Comm_free(part IERROR)
        call MPI_Cart_create(WORLD, 1, [3], [.true.], .false., ring IERROR)
        call MPI_Sendrecv(out, 28, INTS, next, 28, in(1, 28), 28, INTS, previous, 28, ring, MPI_STATUS_IGNORE IERROR)
        call MPI_Neighbor_allgather(out, 2, INTS, in(1, 29), 2, INTS, ring IERROR)
        call MPI_Comm_free(ring IERROR)
    end subroutine

    subroutine collectives
        call MPI_Bcast(in(1, 1), 5, INTS, 1, WORLD IERROR)
        call MPI_Allreduce(MPI_IN_PLACE, in(1, 2), 2, INTS, MPI_SUM, WORLD IERROR)
        if (rank == 0) then
            call MPI_Gather(MPI_IN_PLACE, 0, INTS, in(1, 30), 3, INTS, 0, WORLD IERROR)
            call MPI_Scatter(out, 4, INTS, MPI_IN_PLACE, 0, INTS, 0, WORLD IERROR)
        else
            call MPI_Gather(out(1), 3, INTS, in(1, 30), 3, INTS, 0, WORLD IERROR)
            call MPI_Scatter(out, 4, INTS, in(1, 32), 4, INTS, 0, WORLD IERROR)
        end if
        call MPI_Allgatherv(MPI_IN_PLACE, 0, INTS, in(1, 6), [1, 2, 3], [0, 1, 3], INTS, WORLD IERROR)
        call MPI_Ialltoall(MPI_IN_PLACE, 0, INTS, in(1, 7), 2, INTS, WORLD, requests(1) IERROR)
        call MPI_Wait(requests(1), MPI_STATUS_IGNORE IERROR)
    end subroutine

    subroutine windows_and_files
        HANDLE(MPI_Win) :: window
        HANDLE(MPI_File) :: file
        integer(MPI_ADDRESS_KIND), parameter :: one = 1
        integer(MPI_OFFSET_KIND) :: offset
        character(300) :: path
        call MPI_Win_create(in(1, 33), 128 * one, 4, MPI_INFO_NULL, WORLD, window IERROR)
        call MPI_Win_fence(0, window IERROR)
        call MPI_Put(out, 3, INTS, next, 0 * one, 3, INTS, window IERROR)
        call MPI_Get(in(1, 34), 4, INTS, next, 8 * one, 4, INTS, window IERROR)
        call MPI_Accumulate(out, 5, INTS, next, 16 * one, 5, INTS, MPI_SUM, window IERROR)
        call MPI_Win_fence(0, window IERROR)
        call MPI_Win_free(window IERROR)
        call get_command_argument(1, path)
        offset = 24 * rank
        call MPI_File_open(WORLD, path, MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file IERROR)
        call MPI_File_write_at_all(file, offset, out, 6, INTS, MPI_STATUS_IGNORE IERROR)
        call MPI_File_sync(file IERROR)
        call MPI_Barrier(WORLD IERROR)
        call MPI_File_sync(file IERROR)
        call MPI_File_read_at(file, offset, in(1, 35), 2, INTS, MPI_STATUS_IGNORE IERROR)
        call MPI_File_close(file IERROR)
    end subroutine
end program
