/* hwmon:CHIP:SENSOR. The numbers of hwmon's folders change from boot to boot, so CHIP is the chip's
 * name; for chips that share one, NAME-DEVICE; and if they share that too, NAME-DEVICE-HASH, from
 * their sensors and labels. */
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "counters/scan.h"

static const struct fact facts[] = {
    {"temp[0-9]*_input", "millidegrees C", "Temperature", 0, true},
    {"power[0-9]*_input", "uW", "Power", 0, true},
    {"power[0-9]*_average", "uW", "Average power", 0, true},
    {"energy[0-9]*_input", "uJ", "Energy used", 0, false},
    {"curr[0-9]*_input", "mA", "Current", 0, true},
    {"in[0-9]*_input", "mV", "Voltage", 0, true},
    {"fan[0-9]*_input", "RPM", "Fan speed", 0, true},
    {"freq[0-9]*_input", "Hz", "Frequency", 0, true},
    {"humidity[0-9]*_input", "millipercent", "Relative humidity", 0, true},
    {"*", NULL, NULL, 0, false},
};

struct chip {
    const char *folder;
    struct line name;
    bool ambiguous;
};

/* The address on its bus. A class device, such as nvme0, is numbered by chance too. */
static struct path device_of(struct scan *scan, const char *folder)
{
    struct path device = path_resolved(path_of("%s/device/device", folder).text);

    (void)scan;
    if (!path_exists(path_of("%s/.", device.text).text))
        device = path_resolved(path_of("%s/device", folder).text);
    return path_of("%s", path_exists(device.text) ? basename(device.text) : "virtual");
}

static struct path fingerprint_of(struct scan *scan, const char *folder)
{
    LISTING files = walk_folder(&scan->walk, folder);
    uint64_t hash = 0;

    for (const char *file; (file = listing_next(&files));) {
        hash = 31 * hash + tare_hash_text(file);
        if (fnmatch("*label", file, 0) == 0)
            hash +=
                tare_hash_text(walk_line(&scan->walk, path_of("%s/%s", folder, file).text).text);
    }
    return path_of("%04x", (unsigned)(hash >> 48));
}

static struct path number_of(struct scan *scan, const char *folder)
{
    (void)scan;
    return path_of("%s", basename(folder));
}

static void tell_apart(struct scan *scan, const char *class, struct chip *chips, int count,
                       struct path (*mark)(struct scan *scan, const char *folder))
{
    for (int i = 0; i < count; i++) {
        chips[i].ambiguous = false;
        for (int other = 0; other < count; other++)
            chips[i].ambiguous |= other != i && !strcmp(chips[i].name.text, chips[other].name.text);
    }
    for (struct chip *chip = chips; chip < chips + count; chip++) {
        size_t length = strlen(chip->name.text);
        if (chip->ambiguous)
            snprintf(chip->name.text + length, sizeof chip->name.text - length, "-%.100s",
                     mark(scan, path_of("%s/%s", class, chip->folder).text).text);
    }
}

static void offer_sensors(struct scan *scan, const char *folder, const char *chip)
{
    LISTING files = walk_folder(&scan->walk, folder);

    for (const char *file; (file = listing_next(&files));) {
        const struct fact *fact = fact_about(facts, file);
        if (!fact->unit)
            continue;
        struct path sensor = path_of("%.*s", (int)strcspn(file, "_"), file);
        bool second =
            strstr(file, "_average") && listing_has(&files, path_of("%s_input", sensor.text).text);
        struct line label =
            walk_line(&scan->walk, path_of("%s/%s_label", folder, sensor.text).text);
        scan_offer(scan, &(struct offer){
                             .group = label_of("hwmon:", chip).text,
                             .leaf = second ? file : sensor.text,
                             .unit = fact->unit,
                             .about = fact->about,
                             .place = label.text[0] ? label.text : chip,
                             .mirror = !fact->gauge, /* a sensor's extent is not known */
                             .term.path = path_of("%s/%s", folder, file).text,
                             .term.counter.gauge = fact->gauge,
                         });
    }
}

void scan_hwmon(struct scan *scan)
{
    struct path class = path_of("%s/class/hwmon", scan->root);
    LISTING folders = walk_folder(&scan->walk, class.text);
    struct chip *chips = calloc(folders.count + 1, sizeof *chips);

    if (!chips)
        return walk_fail(&scan->walk, class.text, -ENOMEM);
    for (struct chip *chip = chips; (chip->folder = listing_next(&folders)); chip++) {
        chip->name = walk_line(&scan->walk, path_of("%s/%s/name", class.text, chip->folder).text);
        if (!chip->name.text[0])
            strcpy(chip->name.text, "unnamed");
    }
    tell_apart(scan, class.text, chips, folders.count, device_of);
    tell_apart(scan, class.text, chips, folders.count, fingerprint_of);
    tell_apart(scan, class.text, chips, folders.count, number_of);
    for (const struct chip *chip = chips; chip->folder; chip++)
        if (scan_wants(scan, label_of("hwmon:", chip->name.text).text))
            offer_sensors(scan, path_resolved(path_of("%s/%s", class.text, chip->folder).text).text,
                          chip->name.text);
    free(chips);
}
