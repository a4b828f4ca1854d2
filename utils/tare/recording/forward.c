/* Hydra passes on the whole environment, and so does srun unless it has a list. Open MPI over ssh
 * passes on only its own variables. */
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

/* These start Open MPI's daemons with the environment, and with no shell that would take quotes
 * off. */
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
    for (; *entry; entry++) {
        if (*entry == '\'')
            append(text, "'\\''");
        else if (*entry == ' ')
            append(text, " ''");
        else
            append(text, (char[]){*entry, '\0'});
    }
    append(text, "'");
}

/* Its -x and mca_base_env_list exclude one another, so adding to either would end a job that uses
 * the other. The daemons are started through env(1) instead, and the ranks inherit from them. */
static void forward_for_open_mpi_4(void)
{
    static const char variable[] = "OMPI_MCA_orte_launch_agent";
    const char *given = getenv(variable), *agent = given && *given ? given : "orted";
    const char *space = strrchr(agent, ' ');
    /* The daemon stays the last word, before which Open MPI puts its --prefix. */
    int head = space && strcmp(space + 1, "orted") == 0 ? (int)(space + 1 - agent) : 0;
    OWNED *command = text_of("%.*senv ", head, agent);

    for (char **entry = environ; *entry; entry++) {
        if (!is_ours(*entry))
            continue;
        if (is_plain(*entry))
            append(&command, *entry);
        else if (can_be_quoted(*entry))
            append_quoted(&command, *entry);
        else
            continue;
        append(&command, " ");
    }
    append(&command, agent + head);
    setenv(variable, command, 1);
}

static void list_ours_after(const char *variable, const char *others)
{
    OWNED *list = text_of("%s", others);

    for (char **entry = environ; *entry; entry++) {
        OWNED *name = text_of("%s%.*s", *list ? "," : "", (int)strcspn(*entry, "="), *entry);
        if (is_ours(*entry))
            append(&list, name);
    }
    setenv(variable, list, 1);
}

/* Setting the list replaces its default. */
static void forward_for_open_mpi_5(void)
{
    static const char variable[] = "PMIX_MCA_pmdl_ompi_include_envars";
    const char *given = getenv(variable);

    list_ours_after(variable, given ? given : "OMPI_*,OPAL_*");
}

/* `sbatch --export` leaves its list, or NONE, to each srun of the job. */
static void forward_for_srun(const char *variable)
{
    const char *given = getenv(variable);

    if (given && *given && strcasecmp(given, "ALL") != 0)
        list_ours_after(variable, strcasecmp(given, "NONE") == 0 ? "" : given);
}

void forward_variables(void)
{
    forward_for_open_mpi_4();
    forward_for_open_mpi_5();
    forward_for_srun("SLURM_EXPORT_ENV");
    forward_for_srun("SRUN_EXPORT_ENV");
}
