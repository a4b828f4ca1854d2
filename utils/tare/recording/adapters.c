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

/* What the loader says of the libraries and symbols of each program in a command, with `first`
 * searched first. The one that matters often follows mpirun, env or numactl. */
static char *ask_loader(char *const *command, const char *first)
{
    enum {
        FIXED = 5,
        WORDS_MAX = 64
    };
    static char script[] =
        "PATH=$PATH:/usr/bin:/bin; first=$1; shift\n"
        "[ -z \"$first\" ] || export "
        "LD_LIBRARY_PATH=\"$first${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}\"\n"
        "for word; do\n"
        "  program=$(command -v -- \"$word\") && [ -f \"$program\" -a -x \"$program\" ] || "
        "continue\n"
        "  grep -qs __cyg_profile_func_enter \"$program\" && echo " INSTRUMENTED "\n"
        "  LC_ALL=C ldd ${first:+-r} \"$program\" 2>&1\n"
        "done";
    char *arguments[FIXED + WORDS_MAX + 1] = {"sh", "-c", script, "sh", (char *)first};
    posix_spawn_file_actions_t actions;
    char *text = NULL;
    size_t size = 0;
    int ends[2];
    pid_t pid;

    for (int i = 0; i < WORDS_MAX && command[i]; i++)
        arguments[FIXED + i] = command[i];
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
static char *lacking_in_libomp(char *const *command)
{
    OWNED *answer = ask_loader(command, GOMP_FOLDER);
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

static void load_openmp(struct adapters wishes, char *const *command, const char *libraries)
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
            tare_log("OpenMP events are absent: the program stays on libgomp, which has no OMPT");
    } else if (access(GOMP_FOLDER "/libgomp.so.1", R_OK) != 0) {
        if (gcc_built)
            tare_log("OpenMP events are absent: libgomp has no OMPT, and LLVM's libomp, which "
                     "could stand in for it, is not installed (Debian: libomp-dev)");
    } else if (gcc_built && (lacking = lacking_in_libomp(command))) {
        tare_log("OpenMP events are absent: the program stays on libgomp, since it needs more than "
                 "LLVM's "
                 "libomp has (%s)",
                 lacking);
    } else {
        prepend("LD_LIBRARY_PATH", GOMP_FOLDER);
    }
}

void adapters_load(struct adapters wishes, char *const *command)
{
    OWNED *libraries = ask_loader(command, "");

    if (!wishes.no_openmp)
        load_openmp(wishes, command, libraries);
    if (!wishes.no_mpi && access(MPI_WRAPPERS, R_OK) == 0)
        prepend("LD_PRELOAD", MPI_WRAPPERS);
    if (getenv("TARE_FUNCTIONS") || strstr(libraries, INSTRUMENTED))
        prepend("LD_PRELOAD", FUNCTION_HOOKS);
}
