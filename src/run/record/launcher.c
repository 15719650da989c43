#include "run/record/launcher.h"

#include <sys/socket.h>

#include "base/lines.h"
#include "base/map.h"

enum { LONGEST_COMMAND_LINE = 1 << 20 };

/** Variables of the environment. Launchers run inside each other, so only those of the innermost one count. */
static const struct launcher {
    const char *rank, *size;
    const char *job[3];
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_precondition_transports"}},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE", {"MPIRUN_ID"}},
    {"PMIX_RANK", NULL, {"PMIX_NAMESPACE"}},
    {"PMI_RANK", "PMI_SIZE", {"PMI_JOBID", "PALS_APID", "FLUX_JOB_ID"}},
    {"PMI_ID"},
    {"PALS_RANKID", NULL, {"PALS_APID"}},
    {"ALPS_APP_PE", NULL, {"ALPS_APP_ID"}},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", {"FLUX_JOB_ID"}},
    {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE", {"PMIX_NAMESPACE"}},
    // Slurm comes last, since under mpirun it numbers the node's daemon.
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID", "SLURM_STEP_ID", "SLURM_RESTART_COUNT"}},
};

static int64_t number_in(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    size_t digits = text ? strspn(text, "0123456789") : 0;
    return digits && digits <= 9 && !text[digits] ? strtol(text, NULL, 10) : -1;
}

static uint64_t mix_in(uint64_t hash, const char *text)
{
    for (; text && *text; text++)
        hash = pfl_hash(hash, (unsigned char)*text);
    return hash;
}

// MPICH's launcher puts no name of the job in the environment. But each node's proxy, which made the socket in PMI_FD,
// has the address of mpiexec on its command line.
static uint64_t find_hydra_job(void)
{
    struct ucred proxy;
    socklen_t size = sizeof proxy;
    if (getsockopt((int)number_in("PMI_FD"), SOL_SOCKET, SO_PEERCRED, &proxy, &size) != 0)
        return 0;
    SCOPED_BUFFER(path);
    SCOPED_BUFFER(line);
    pfl_error_free(
        pfl_read_file(pfl_buffer_set(&path, "/proc/%d/cmdline", proxy.pid), LONGEST_COMMAND_LINE, NULL, &line));
    static const char option[] = "--control-port";
    const char *found = memmem(pfl_buffer_cstr(&line), line.size, option, sizeof option);
    return found ? mix_in(0, found + sizeof option) : 0;
}

struct record_place record_find_place(void)
{
    const struct launcher *launcher = launchers, *slurm = &launchers[COUNT_OF(launchers) - 1];
    while (launcher < slurm && number_in(launcher->rank) < 0)
        launcher++;
    // A batch script has Slurm's rank too, outside any step.
    bool is_script = pfl_str_is(pfl_cstr(getenv("ENVIRONMENT")), "BATCH") && !getenv("SLURM_STEP_ID");
    if (number_in(launcher->rank) < 0 || (launcher == slurm && is_script))
        return (struct record_place){-1};
    struct record_place place = {number_in(launcher->rank), MAX(number_in(launcher->size), 0), find_hydra_job()};
    for (size_t i = 0; i < COUNT_OF(launcher->job) && launcher->job[i]; i++)
        place.job = mix_in(place.job, getenv(launcher->job[i]));
    return place;
}
