/* In MPI_Finalize, MPICH 4.0 flushes its UCX endpoints and then blocks in a barrier of the launcher. Over TCP a flush needs
 * an answer, which a rank in that barrier never gives: on a busy machine one job in ten hangs. This skips the flush. */
void *ucp_disconnect_nb(void *endpoint)
{
    (void)endpoint;
    return 0;
}
