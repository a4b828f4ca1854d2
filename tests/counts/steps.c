/* steps WORD...: does what each word says. The counter is the file "count" of TARE_SYSFS_ROOT.
 *
 *   +NAME -NAME   a region begins or ends       fN   N page faults
 *   =TEXT         the file holds this            sN   N ms of sleep
 *   ( ... )       on a thread, which ")" ends    w    waits for those threads
 *   [ ... ]       in a child, which "]" ends     k    SIGKILL
 *   b             a barrier of two threads       uN   N datagrams of 1,000 bytes
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <tare.h>
#include <unistd.h>

#include "faults.h"

static int count_file, own_socket, thread_count;
static pthread_t threads[64];
static pthread_barrier_t barrier;

static void put_count(const char *text)
{
    char line[24];

    memset(line, ' ', sizeof line);
    memcpy(line, text, strnlen(text, sizeof line));
    if (count_file >= 0 && pwrite(count_file, line, sizeof line, 0) < 0)
        abort();
}

static void send_datagrams(long count)
{
    static char data[1000];

    while (count--)
        if (send(own_socket, data, sizeof data, 0) < 0 ||
            recv(own_socket, data, sizeof data, 0) < 0)
            abort();
}

static char **after(char **words, const char *closing)
{
    while (strcmp(*words, closing) != 0)
        words++;
    return words;
}

static void *run(void *first);

static char **run_in_child(char **words)
{
    if (fork() == 0) {
        run(words + 1);
        exit(0);
    }
    wait(NULL);
    return after(words, "]");
}

static char **do_step(char **word)
{
    long number = strtol(*word + 1, NULL, 10);

    if (**word == '+')
        tare_begin(tare_region(*word + 1));
    else if (**word == '-')
        tare_end(tare_region(*word + 1));
    else if (**word == 'f')
        make_faults(number);
    else if (**word == '=')
        put_count(*word + 1);
    else if (**word == 's')
        usleep(1000 * number);
    else if (**word == 'u')
        send_datagrams(number);
    else if (**word == 'b')
        pthread_barrier_wait(&barrier);
    else if (**word == 'k')
        raise(SIGKILL);
    else if (**word == '[')
        return run_in_child(word);
    else if (**word == '(' && pthread_create(&threads[thread_count++], NULL, run, word + 1) == 0)
        return after(word, ")");
    while (**word == 'w' && thread_count)
        pthread_join(threads[--thread_count], NULL);
    return word;
}

/* So that the only faults in a region are those that are asked for. */
static void warm_up(void)
{
    volatile char stack[1 << 14];

    for (size_t i = 0; i < sizeof stack; i += 512)
        stack[i] = 0;
    make_faults(0);
    usleep(0);
}

static void *run(void *first)
{
    warm_up();
    for (char **word = first; *word && !strchr(")]", **word); word++)
        word = do_step(word);
    return NULL;
}

int main(int argc, char **argv)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    const char *root = getenv("TARE_SYSFS_ROOT");

    (void)argc;
    count_file = root ? openat(open(root, O_PATH), "count", O_WRONLY) : -1;
    put_count("0");
    own_socket = socket(AF_INET, SOCK_DGRAM, 0);
    if (bind(own_socket, &address, size) || getsockname(own_socket, &address, &size) ||
        connect(own_socket, &address, size))
        abort();
    send_datagrams(1);
    pthread_barrier_init(&barrier, NULL, 2);
    run(argv + 1);
}
