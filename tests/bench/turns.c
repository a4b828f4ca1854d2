#include "bench/turns.h"

#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    TURNS_OF_A_PROCESS = 50
};

static void require(bool condition, const struct program *program)
{
    if (!condition) {
        fprintf(stderr, "'%s' failed\n", program->command);
        exit(2);
    }
}

static void start(struct program *program)
{
    int in[2], out[2];

    require(!pipe2(in, O_CLOEXEC) && !pipe2(out, O_CLOEXEC), program);
    program->group = fork();
    if (program->group == 0) {
        setpgid(0, 0);
        dup2(in[0], STDIN_FILENO);
        dup2(out[1], STDOUT_FILENO);
        _exit(execl("/bin/sh", "sh", "-c", program->command, NULL));
    }
    close(in[0]);
    close(out[1]);
    program->in = fdopen(in[1], "w");
    program->out = fdopen(out[0], "r");
    program->turns = 0;
}

void program_finish(struct program *program)
{
    int status;

    kill(-program->group, SIGCONT);
    fclose(program->in);
    fclose(program->out);
    require(waitpid(program->group, &status, 0) > 0 && !status, program);
    program->group = 0;
}

/* New processes from time to time, since each has its own luck with memory. */
double take_turn(void *argument)
{
    struct program *program = argument;
    char line[64];

    if (program->group && program->turns == TURNS_OF_A_PROCESS)
        program_finish(program);
    if (!program->group)
        start(program);
    kill(-program->group, SIGCONT);
    require(fputc('\n', program->in) != EOF && !fflush(program->in) &&
                fgets(line, sizeof line, program->out),
            program);
    kill(-program->group, SIGSTOP);
    program->turns++;
    return strtod(line, NULL);
}

double percent_added(const struct contender *contender, const struct contender *base)
{
    double own = 0, plain = 0, squares = 0;

    for (int i = 0; i < base->rounds; i++) {
        own += contender->costs[i];
        plain += base->costs[i];
    }
    for (int i = 0; i < base->rounds; i++)
        squares += pow(contender->costs[i] - own / plain * base->costs[i], 2);
    printf("  %-44s %+11.2f%%  95%%: +/- %.2f\n", contender->name, 100 * (own / plain - 1),
           196 * sqrt(squares) / plain);
    return 100 * (own / plain - 1);
}

long cells_for(double step_ms, int steps)
{
    double cells = 10000;
    char command[128];

    for (int attempt = 0; attempt < 6; attempt++) {
        snprintf(command, sizeof command,
                 "yes '' | head -n 15 | ./hydro %ld %d | sort -n | sed -n 8p", (long)cells, steps);
        cells *= step_ms / bench_printed(command);
    }
    return (long)cells;
}
