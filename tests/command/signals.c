/* signals [group]: prints each signal that it gets and each line that it reads, until "end". */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void print_signal(int number, siginfo_t *info, void *context)
{
    int printed;

    (void)context;
    if (info->si_code == SI_QUEUE)
        printed = dprintf(STDOUT_FILENO, "<%d=%d>\n", number, info->si_value.sival_int);
    else
        printed = dprintf(STDOUT_FILENO, "<%d>\n", number);
    if (printed < 0) /* the test has failed and gone, and each SIGPIPE would cause the next */
        _exit(1);
}

int main(int argc, char **argv)
{
    struct sigaction action = {.sa_sigaction = print_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    char line[64];

    if (argc > 1 && strcmp(argv[1], "group") == 0)
        setpgid(0, 0);
    sigfillset(&action.sa_mask);
    for (int number = 1; number <= SIGRTMAX; number++)
        if (number != SIGTSTP && number != SIGTTIN && number != SIGTTOU)
            sigaction(number, &action, NULL);
    dprintf(STDOUT_FILENO, "<ready %d%s>\n", getpid(),
            waitpid(-1, NULL, WNOHANG) == 0 ? " with a child" : "");
    while (fgets(line, sizeof line, stdin) && strcmp(line, "end\n") != 0)
        dprintf(STDOUT_FILENO, "<%.*s>\n", (int)strcspn(line, "\n"), line);
    return 7;
}
