/* Sends 1,000 datagrams over loopback, and counts them through PAPI. */
#include <arpa/inet.h>
#include <papi.h>
#include <stdio.h>
#include <stdlib.h>

static void check(int status)
{
    if (status != PAPI_OK) {
        fprintf(stderr, "PAPI: %s\n", PAPI_strerror(status));
        exit(1);
    }
}

static void send_datagrams(void)
{
    struct sockaddr_in self = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t size = sizeof self;
    char data[972] = ""; /* 1,000 bytes with the UDP and IP headers */
    int fd = socket(AF_INET, SOCK_DGRAM, 0);

    if (fd < 0 || bind(fd, (struct sockaddr *)&self, size) != 0 ||
        getsockname(fd, (struct sockaddr *)&self, &size) != 0) {
        perror("loopback");
        exit(1);
    }
    for (int i = 0; i < 1000; i++)
        sendto(fd, data, sizeof data, 0, (struct sockaddr *)&self, size);
}

int main(void)
{
    int set = PAPI_NULL;
    long long values[2];

    if (PAPI_library_init(PAPI_VER_CURRENT) != PAPI_VER_CURRENT)
        return 1;
    check(PAPI_create_eventset(&set));
    check(PAPI_add_named_event(set, "sysfs:::net:lo:tx_bytes"));
    check(PAPI_add_named_event(set, "sysfs:::net:lo:tx_packets"));
    check(PAPI_start(set));
    send_datagrams();
    check(PAPI_stop(set, values));
    printf("lo sent %lld bytes in %lld packets\n", values[0], values[1]);
    return 0;
}
