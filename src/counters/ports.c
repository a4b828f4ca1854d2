#include "counters/ports.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/log.h"
#include "counters/topology.h"

void tare_ports_visit(void (*visit)(const struct tare_port *port))
{
    struct walk walk = {0};
    struct path class = path_of("%s/class/infiniband", tare_sysfs_root());
    LISTING devices = walk_folder(&walk, class.text);

    for (const char *device; (device = listing_next(&devices));) {
        struct path adapter = path_of("%s/%s", class.text, device);
        LISTING numbers = walk_folder(&walk, path_of("%s/ports", adapter.text).text);
        for (const char *number; (number = listing_next(&numbers));) {
            struct path port = path_of("%s/ports/%s", adapter.text, number);
            visit(&(struct tare_port){
                .device = device,
                .number = number,
                .state = walk_line(&walk, path_of("%s/state", port.text).text),
                .rate = walk_line(&walk, path_of("%s/rate", port.text).text),
                .link_layer = walk_line(&walk, path_of("%s/link_layer", port.text).text),
                .numa_node = walk_line(&walk, path_of("%s/device/numa_node", adapter.text).text),
            });
        }
    }
}

static bool is_active(struct walk *walk, const char *port)
{
    return walk_line(walk, path_of("%s/state", port).text).text[0] == '4'; /* "4: ACTIVE" */
}

static int choose(const struct event *event, const char **ports, char **adapters)
{
    struct walk walk = {0};
    size_t count = 0;

    for (size_t i = 0; i < event->terms.count; i++) {
        const char *port = event->terms.items[i].port;
        if (!is_active(&walk, port))
            continue;
        /* ADAPTER/ports/N */
        adapters[count] = strndup(port, strrchr(port, '/') - port - strlen("/ports"));
        if (!adapters[count])
            return -ENOMEM;
        ports[count++] = port;
    }
    if (walk.error == -EMFILE || walk.error == -ENFILE)
        return walk.error;
    return count ? topology_nearest((const char *const *)adapters, count) : -ENETDOWN;
}

int port_nearest(const struct event *event, const char **port)
{
    const char **ports = calloc(event->terms.count, sizeof *ports);
    char **adapters = calloc(event->terms.count, sizeof *adapters);
    int nearest = ports && adapters ? choose(event, ports, adapters) : -ENOMEM;

    if (nearest >= 0)
        *port = ports[nearest];
    else if (nearest == -ENETDOWN)
        tare_log(
            "%s: no port that has it is active (see %s/state); bring a link up, or name a port",
            event->name, event->terms.items->port);
    else
        tare_log("%s: cannot find the nearest port: %s; name a port", event->name,
                 tare_error_text(nearest));
    for (size_t i = 0; adapters && i < event->terms.count; i++)
        free(adapters[i]);
    free(adapters);
    free(ports);
    return nearest < 0 ? nearest : 0;
}
