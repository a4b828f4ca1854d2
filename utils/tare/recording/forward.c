/* Hydra passes on the whole environment, and so does srun unless it has a list. Open MPI over ssh
 * passes on none. Its -x and mca_base_env_list exclude one another, so adding to either would end a
 * job that uses the other. Its daemons are started through env(1) instead, and the ranks inherit.
 */
#include "forward.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "analysis/memory.h"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_ours(const char *entry)
{
    static const char *const starts[] = {"TARE_",
                                         "LD_PRELOAD=", "OMP_TOOL_LIBRARIES=", "ASAN_OPTIONS="};

    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (starts_with(entry, starts[i]))
            return true;
    return false;
}

static bool is_plain(const char *entry)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
                                "_-+=.,:/@%";

    return !entry[strspn(entry, plain)];
}

/* These start the daemons with the environment, and with no shell that would take quotes off. */
static bool has_resource_manager(void)
{
    return getenv("SLURM_JOBID") || getenv("PBS_ENVIRONMENT") || getenv("LSB_JOBID");
}

/* A daemon that starts others gets the command between double quotes, where a shell reads these. */
static bool can_be_quoted(const char *entry)
{
    const char *shell = getenv("SHELL");

    if (shell && strstr(shell, "csh") && strchr(entry, '!'))
        return false;
    return !has_resource_manager() && !strpbrk(entry, "\"$`\\\n");
}

static void append(char **text, const char *more)
{
    char *longer = text_of("%s%s", *text, more);

    free(*text);
    *text = longer;
}

/* Open MPI splits the command at spaces and joins it again, so no two may be neighbours. */
static void append_quoted(char **text, const char *entry)
{
    append(text, "'");
    for (; *entry; entry++)
        append(text, *entry == '\'' ? "'\\''" : *entry == ' ' ? " ''" : (char[]){*entry, '\0'});
    append(text, "'");
}

/* The daemon stays the last word, before which Open MPI puts its --prefix. */
static void start_through(const char *env, const char *variable, const char *daemon)
{
    const char *agent = getenv(variable);

    agent = agent && *agent ? agent : daemon;
    const char *space = strrchr(agent, ' ');
    int head = space && strcmp(space + 1, daemon) == 0 ? (int)(space + 1 - agent) : 0;
    OWNED *value = text_of("%.*s%s %s", head, agent, env, agent + head);
    setenv(variable, value, 1);
}

static void forward_for_open_mpi(void)
{
    OWNED *env = text_of("env");

    for (char **entry = environ; *entry; entry++) {
        if (!is_ours(*entry) || !(is_plain(*entry) || can_be_quoted(*entry)))
            continue;
        append(&env, " ");
        (is_plain(*entry) ? append : append_quoted)(&env, *entry);
    }
    start_through(env, "OMPI_MCA_orte_launch_agent", "orted");
    start_through(env, "PRTE_MCA_prte_launch_agent", "prted");
}

/* `sbatch --export` leaves its list, or NONE, to each srun of the job. */
static void forward_for_srun(const char *variable)
{
    const char *given = getenv(variable);

    if (!given || !*given || strcasecmp(given, "ALL") == 0)
        return;
    OWNED *list = text_of("%s", strcasecmp(given, "NONE") == 0 ? "" : given);
    for (char **entry = environ; *entry; entry++) {
        OWNED *name = text_of("%s%.*s", *list ? "," : "", (int)strcspn(*entry, "="), *entry);
        if (is_ours(*entry))
            append(&list, name);
    }
    setenv(variable, list, 1);
}

void forward_variables(void)
{
    forward_for_open_mpi();
    forward_for_srun("SLURM_EXPORT_ENV");
    forward_for_srun("SRUN_EXPORT_ENV");
}
