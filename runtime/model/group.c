#include "model/group.h"

#include "base/memory.h"

#ifdef LAMINA_MPI
#include <mpi.h>
#include <omp.h>
#include <unistd.h>
#endif

struct lam_group {
    lam_share share;
    uint32_t local_rank;
    bool owns_mpi; /* the program had not started it */
#ifdef LAMINA_MPI
    MPI_Comm world; /* a copy, so that the program keeps its own messages and error handler */
#endif
};

/* srun sets this for its tasks alone; the script of sbatch and the shell of salloc lack it. */
static long count_slurm_tasks(void)
{
    const char *tasks = getenv("SLURM_STEP_NUM_TASKS");
    return tasks ? strtol(tasks, NULL, 10) : 1;
}

static long count_launched_processes(void)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"};
    for (size_t i = 0; i < LAM_COUNT(names); i++) {
        const char *size = getenv(names[i]);
        if (size)
            return strtol(size, NULL, 10);
    }
    return getenv("PMIX_RANK") ? count_slurm_tasks() : 1;
}

#ifdef LAMINA_MPI

/* MPI's own handler ends the job on any failure. */
static void combine(double *values, size_t count, lam_reduction reduction, void *user)
{
    enum { MAX_AT_ONCE = 1 << 27 };
    MPI_Op operation = reduction == LAM_REDUCE_SUM   ? MPI_SUM
                       : reduction == LAM_REDUCE_MIN ? MPI_MIN
                                                     : MPI_MAX;
    const lam_group *group = user;
    for (size_t first = 0; first < count; first += MAX_AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, values + first, (int)LAM_MIN(MAX_AT_ONCE, count - first),
                      MPI_DOUBLE, operation, group->world);
}

/* Processes that are bound to no cores of their own would each start a thread on every core. */
static void divide_cores(int processes)
{
    if (!getenv("OMP_NUM_THREADS") && omp_get_num_procs() == sysconf(_SC_NPROCESSORS_ONLN))
        omp_set_num_threads(LAM_MAX(1, omp_get_num_procs() / processes));
}

/* A program that started MPI itself may have asked for less than Lamina does. */
static bool check_thread_level(lam_error *err)
{
    int level, is_main;
    MPI_Query_thread(&level);
    MPI_Is_thread_main(&is_main);
    return level >= MPI_THREAD_SERIALIZED || is_main ||
           lam_fail(err, LAM_E_INPUT,
                    "MPI was started for one thread, and this is another; start it with "
                    "MPI_THREAD_SERIALIZED, or call Lamina from the thread that started it");
}

/* One thread at a time calls MPI, but it need not be the one that joined. */
static bool start_mpi(lam_group *group, lam_error *err)
{
    int is_started, has_ended, threading;
    MPI_Initialized(&is_started);
    MPI_Finalized(&has_ended);
    group->owns_mpi = !is_started;
    if (has_ended)
        return lam_fail(err, LAM_E_INPUT, "MPI cannot start twice; join the group only once");
    if (is_started)
        return check_thread_level(err);
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &threading) != MPI_SUCCESS)
        return lam_fail(err, LAM_E_DEVICE, "MPI did not start; check that mpirun works here");
    return threading >= MPI_THREAD_SERIALIZED ||
           lam_fail(err, LAM_E_DEVICE, "this MPI allows no threads; use one that does");
}

static bool connect_group(lam_group *group, lam_error *err)
{
    int rank, count, local_rank, local_count;
    if (!start_mpi(group, err))
        return false;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &count);
    /* Each would train alone, and all would write into one folder. */
    if (count == 1) {
        if (group->owns_mpi)
            MPI_Finalize();
        return lam_fail(err, LAM_E_INPUT,
                        "%ld processes were launched, but MPI sees only this one; use the mpirun "
                        "of the MPI that Lamina was built with",
                        count_launched_processes());
    }
    MPI_Comm machine;
    MPI_Comm_dup(MPI_COMM_WORLD, &group->world);
    MPI_Comm_set_errhandler(group->world, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_split_type(group->world, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &local_rank);
    MPI_Comm_size(machine, &local_count);
    MPI_Comm_free(&machine);
    divide_cores(local_count);
    group->share = (lam_share){(uint32_t)rank, (uint32_t)count, combine, group};
    group->local_rank = (uint32_t)local_rank;
    return true;
}

static void disconnect_group(lam_group *group, int exit_status)
{
    if (exit_status != 0)
        MPI_Abort(MPI_COMM_WORLD, exit_status);
    MPI_Comm_free(&group->world);
    if (group->owns_mpi)
        MPI_Finalize();
}

#else

static bool connect_group(lam_group *group, lam_error *err)
{
    (void)group;
    return lam_fail(err, LAM_E_INPUT,
                    "this Lamina was built without MPI; build it with -DLAMINA_MPI=ON, or run it "
                    "without mpirun");
}

static void disconnect_group(const lam_group *group, int exit_status)
{
    (void)group;
    (void)exit_status;
}

#endif

bool lam_group_join(lam_group **group, lam_error *err)
{
    *group = NULL;
    /* Starting MPI takes a third of a second, which a lone process is spared. */
    if (count_launched_processes() <= 1)
        return true;
    lam_group *made = lam_alloc(1, sizeof *made, err);
    if (!made || !connect_group(made, err)) {
        free(made);
        return false;
    }
    *group = made;
    return true;
}

/* Not an error, since the tasks may each have a config or a folder of their own. */
void lam_group_warn_if_apart(const lam_group *group, const lam_listener *listener)
{
    if (!group && count_slurm_tasks() > 1)
        lam_notify(listener, LAM_WARNING,
                   "srun started %ld tasks without MPI, so each trains alone and needs a folder "
                   "of its own; to train one map together, use srun --mpi=pmix, or mpirun",
                   count_slurm_tasks());
}

void lam_group_leave(lam_group **group, int exit_status)
{
    if (*group)
        disconnect_group(*group, exit_status);
    free(*group);
    *group = NULL;
}

uint32_t lam_group_rank(const lam_group *group)
{
    return group ? group->share.rank : 0;
}

uint32_t lam_group_local_rank(const lam_group *group)
{
    return group ? group->local_rank : 0;
}

lam_share lam_group_share(lam_group *group)
{
    return group ? group->share : (lam_share){0};
}
