/* cray:FILE, for each file in the pm_counters of an HPE Cray node. */
#include "counters/parse.h"
#include "counters/scan.h"

static const struct fact facts[] = {
    {"energy", "J", "Energy used by the whole node", 0, false},
    {"power", "W", "Power of the whole node", 0, true},
    {"*_energy", "J", "Energy used by the part named", 0, false},
    {"*_power", "W", "Power of the part named", 0, true},
    {"*power_cap", "W", "The limit on power, or 0 for none", 0, true},
    {"*_temp", "C", "Temperature", 0, true},
    {"freshness", "scans", "Times that the values were renewed", 0, false},
    {"generation", "changes", "Times that a limit on power changed", 0, false},
    {"startup", "value", "Changes when the node's controller restarts", 0, true},
    {"raw_scan_hz", "Hz", "How often the values are renewed", 0, true},
    {"*", "value", "A value of the node's controller", 0, true},
};

/* "energy/cpu/0" for "cpu0_energy". */
static struct path extent_of(const char *file)
{
    int part = (int)strcspn(file, "0123456789_"), digits = (int)strspn(file + part, "0123456789");

    if (strcmp(file, "energy") == 0)
        return path_of("energy");
    return path_of("energy/%.*s%s%.*s", part, file, digits ? "/" : "", digits, file + part);
}

void scan_cray(struct scan *scan)
{
    struct path folder = path_of("%s/cray/pm_counters", scan->root);
    LISTING files = walk_folder(&scan->walk, folder.text);

    for (const char *file; (file = listing_next(&files));) {
        const struct fact *fact = fact_about(facts, file);
        struct path extent = extent_of(file);
        scan_offer(
            scan,
            &(struct offer){
                .group = "cray",
                .leaf = file,
                .unit = fact->unit,
                .about = fact->about,
                .place = "pm_counters",
                .extent = strcmp(fact->unit, "J") == 0 ? extent.text : NULL,
                .term.path = path_of("%s/%s", folder.text, file).text,
                .term.counter = {.parse = parse_annotated, .gauge = fact->gauge, .renewal_ms = 100},
            });
    }
}
