/* counter:PATH and gauge:PATH, for any file under the root. They exist once they are asked for. */
#include <string.h>
#include <strings.h>

#include "base/event_name.h"
#include "counters/classes/classes.h"
#include "counters/failure.h"
#include "counters/parse.h"

static bool lies_in(const char *path, const char *root)
{
    size_t length = strcmp(root, "/") == 0 ? 0 : strlen(root);

    return strncmp(path, root, length) == 0 && (path[length] == '/' || !path[length]);
}

void scan_named_file(struct scan *scan)
{
    char relative[TARE_EVENT_NAME_MAX + 1];
    const char *encoded = scan->wanted ? strchr(scan->wanted, ':') + 1 : "";

    if (!*encoded || !tare_event_unlabel(relative, encoded, strlen(encoded)))
        return;
    bool gauge = strncasecmp(scan->wanted, "gauge:", strlen("gauge:")) == 0;
    /* A path that starts with /sys is taken as relative to that. */
    const char *inside = relative + (lies_in(relative, "/sys") ? strlen("/sys") : 0);
    struct path path = path_of("%s/%s", scan->root, inside + strspn(inside, "/"));
    struct path real = path_resolved(path.text);

    if (!lies_in(real.text, scan->root) || (*relative == '/' && inside == relative))
        walk_fail(&scan->walk, *inside == '/' ? relative : path.text, FILE_OUTSIDE_ROOT);
    else if (path_exists(real.text))
        scan_offer(scan,
                   &(struct offer){
                       .group = scan->wanted,
                       .unit = gauge ? "value" : "count",
                       .about = gauge ? "The number in a file" : "The rise of the number in a file",
                       .location = path.text,
                       .term = {.path = real.text,
                                .counter = {.parse = parse_annotated, .gauge = gauge}}});
}
