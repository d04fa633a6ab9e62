/* Three ranks, root 1. Arguments that do not count on a rank are rubbish there. With an argument: MPI_IN_PLACE. */
#include <mpi.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    static int give[64], get[64];
    int rank, counts[] = {1, 2, 3}, offsets[] = {0, 8, 16}, twos[] = {2, 2, 2};
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT}, rubbish = MPI_DATATYPE_NULL;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    int root = rank == 1, in_place = argc > 1, root_in_place = root && in_place;
    void *all = in_place ? MPI_IN_PLACE : give, *own = root_in_place ? MPI_IN_PLACE : give;
    MPI_Datatype all_type = in_place ? rubbish : MPI_INT, own_type = root_in_place ? rubbish : MPI_INT;
    MPI_Datatype root_type = root ? MPI_INT : rubbish;
    int *root_counts = root ? counts : (int *)8;
    MPI_Barrier(world);
    MPI_Bcast(give, 2, MPI_INT, 1, world);
    MPI_Reduce(own, get, 2, MPI_INT, MPI_SUM, 1, world);
    MPI_Allreduce(all, get, 2, MPI_INT, MPI_SUM, world);
    MPI_Scan(all, get, 2, MPI_INT, MPI_SUM, world);
    MPI_Exscan(all, get, 2, MPI_INT, MPI_SUM, world);
    MPI_Reduce_scatter_block(all, get, 2, MPI_INT, MPI_SUM, world);
    MPI_Reduce_scatter(all, get, counts, MPI_INT, MPI_SUM, world);
    MPI_Gather(own, 2, own_type, get, 2, root_type, 1, world);
    MPI_Gatherv(own, counts[rank], own_type, get, root_counts, offsets, root_type, 1, world);
    MPI_Scatter(get, 2, root_type, own, 2, own_type, 1, world);
    MPI_Scatterv(get, root_counts, offsets, root_type, own, counts[rank], own_type, 1, world);
    MPI_Allgather(all, 2, all_type, get, 2, MPI_INT, world);
    MPI_Allgatherv(all, counts[rank], all_type, get, counts, offsets, MPI_INT, world);
    MPI_Alltoall(all, 2, all_type, get, 2, MPI_INT, world);
    MPI_Alltoallv(all, in_place ? NULL : twos, offsets, all_type, get, twos, offsets, MPI_INT, world);
    MPI_Alltoallw(all, twos, offsets, types, get, twos, offsets, types, world);
    return MPI_Finalize();
}
