#include "adapters.h"

#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analysis/memory.h"
#include "base/log.h"

#define OMPT_TOOL TARE_LIBDIR "/libtare-ompt.so.1"
#define MPI_WRAPPERS TARE_LIBDIR "/libtare-mpi.so.1"
#define FUNCTION_HOOKS TARE_LIBDIR "/libtare-functions.so.1"
#define GOMP_FOLDER TARE_LIBDIR "/tare/gomp" /* its libgomp.so.1 is a link to LLVM's libomp */

#define INSTRUMENTED "with-instrumented-functions"

static void prepend(const char *variable, const char *path)
{
    const char *old = getenv(variable);
    OWNED *value = old && *old ? text_of("%s:%s", path, old) : text_of("%s", path);

    setenv(variable, value, 1);
}

/* What the loader says of a program's libraries and symbols, with `first` searched first. */
static char *ask_loader(const char *program, const char *first)
{
    static char script[] =
        "PATH=$PATH:/usr/bin:/bin; program=$(command -v -- \"$1\") || exit\n"
        "grep -qs __cyg_profile_func_enter \"$program\" && echo " INSTRUMENTED "\n"
        "[ -z \"$2\" ] || export LD_LIBRARY_PATH=\"$2${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"\n"
        "LC_ALL=C ldd ${2:+-r} \"$program\" 2>&1";
    char *arguments[] = {"sh", "-c", script, "sh", (char *)program, (char *)first, NULL};
    posix_spawn_file_actions_t actions;
    char *text = NULL;
    size_t size = 0;
    int ends[2];
    pid_t pid;

    if (pipe2(ends, O_CLOEXEC) != 0)
        return text_of("%s", "");
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    int error = posix_spawn(&pid, "/bin/sh", &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *answer = must(fdopen(ends[0], "r"));
    if (getdelim(&text, &size, '\0', answer) < 0) {
        free(text);
        text = text_of("%s", "");
    }
    fclose(answer);
    if (!error)
        waitpid(pid, NULL, 0);
    return text;
}

/* The first version or symbol that the program needs and libomp lacks, or NULL. */
static char *lacking_in_libomp(const char *program)
{
    OWNED *answer = ask_loader(program, GOMP_FOLDER);
    static const char *const signs[] = {"libgomp.so.1: version `", "undefined symbol: GOMP_",
                                        "undefined symbol: omp_", "undefined symbol: GOACC_"};

    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        const char *found = strstr(answer, signs[i]);
        if (found) {
            found = strstr(found, ": ") + 2;
            return text_of("%.*s", (int)strcspn(found, ",\t\n("), found);
        }
    }
    return NULL;
}

static void load_openmp(struct adapters wishes, const char *program, const char *libraries)
{
    bool gcc_built = strstr(libraries, "libgomp.so");
    OWNED *lacking = NULL;

    if (access(OMPT_TOOL, R_OK) != 0) {
        if (gcc_built || strstr(libraries, "omp.so"))
            tare_log("OpenMP events are absent: install libomp-dev, and build tare again");
        return;
    }
    prepend("OMP_TOOL_LIBRARIES", OMPT_TOOL);
    if (wishes.keep_libgomp) {
        if (gcc_built)
            tare_log("OpenMP events are absent: %s stays on libgomp, which has no OMPT", program);
    } else if (access(GOMP_FOLDER "/libgomp.so.1", R_OK) != 0) {
        if (gcc_built)
            tare_log("OpenMP events are absent: libgomp has no OMPT, and LLVM's libomp, which "
                     "could stand in for it, is not installed (Debian: libomp-dev)");
    } else if (gcc_built && (lacking = lacking_in_libomp(program))) {
        tare_log("OpenMP events are absent: %s stays on libgomp, since it needs more than LLVM's "
                 "libomp has (%s)",
                 program, lacking);
    } else {
        prepend("LD_LIBRARY_PATH", GOMP_FOLDER);
    }
}

static char *mpi_soname(const char *libraries)
{
    const char *found = strstr(libraries, "\tlibmpi.so");

    found = found ? found : strstr(libraries, "\tlibmpich.so");
    return found ? text_of("%.*s", (int)strcspn(found + 1, " \n"), found + 1) : NULL;
}

static bool is_launcher(const char *program)
{
    const char *name = basename(program);

    return strncmp(name, "mpirun", strlen("mpirun")) == 0 ||
           strncmp(name, "mpiexec", strlen("mpiexec")) == 0 || strcmp(name, "srun") == 0;
}

/* Wrappers that were built for another MPI would crash the program. */
static void load_mpi(struct adapters wishes, const char *program, const char *libraries)
{
    OWNED *theirs = mpi_soname(libraries);

    if (!theirs && !wishes.in_job && !is_launcher(program))
        return;
    OWNED *answer = ask_loader(MPI_WRAPPERS, "");
    OWNED *ours = mpi_soname(answer);
    if (ours && (!theirs || strcmp(ours, theirs) == 0))
        prepend("LD_PRELOAD", MPI_WRAPPERS);
    else if (theirs)
        tare_log("MPI events are absent: %s uses %s, and tare was built for %s; build tare with "
                 "that MPI's mpicc",
                 program, theirs, ours ? ours : "no MPI");
}

void adapters_load(struct adapters wishes, const char *command)
{
    OWNED *libraries = ask_loader(command, "");

    if (!wishes.no_openmp)
        load_openmp(wishes, command, libraries);
    if (!wishes.no_mpi)
        load_mpi(wishes, command, libraries);
    if (getenv("TARE_FUNCTIONS") || strstr(libraries, INSTRUMENTED))
        prepend("LD_PRELOAD", FUNCTION_HOOKS);
}
