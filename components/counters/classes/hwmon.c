/* hwmon:CHIP:SENSOR. A sensor can be asked for by its number, as temp1, or by its label. */
#include <stdlib.h>
#include <string.h>

#include "counters/classes/classes.h"
#include "counters/classes/hwmon_chips.h"

static const struct file_facts known_files[] = {
    {"temp[0-9]*_input", "millidegrees C", "Temperature", .gauge = true},
    {"power[0-9]*_input", "uW", "Power", .gauge = true},
    {"power[0-9]*_average", "uW", "Average power", .gauge = true},
    {"energy[0-9]*_input", "uJ", "Energy used", .gauge = false},
    {"curr[0-9]*_input", "mA", "Current", .gauge = true},
    {"in[0-9]*_input", "mV", "Voltage", .gauge = true},
    {"fan[0-9]*_input", "RPM", "Fan speed", .gauge = true},
    {"freq[0-9]*_input", "Hz", "Frequency", .gauge = true},
    {"humidity[0-9]*_input", "millipercent", "Relative humidity", .gauge = true},
    {"*", NULL, NULL, .gauge = false},
};

/* The meters of a Grace socket lie within one another: the module holds the GPU and the socket, and
 * that holds the two rails. Any other meter is taken to be the whole node's. */
static struct path extent_of_meter(const char *info, bool *known)
{
    const char *words = strstr(info, " Power Socket ");
    const char *socket = words ? words + strlen(" Power Socket ") : "";

    *known = words != NULL;
    if (!words)
        return path_of("energy");
    if (starts_with(info, "Module "))
        return path_of("energy/cpu/%s\nenergy/memory/%s\nenergy/accel/%s", socket, socket, socket);
    if (starts_with(info, "Grace "))
        return path_of("energy/cpu/%s\nenergy/memory/%s", socket, socket);
    return path_of("energy/cpu/%s/%.*s", socket, (int)(words - info), info);
}

/* An ACPI meter's own name tells more than its address, if no other meter has the same. */
static bool is_only_such_meter(const struct chip *chips, const struct chip *chip)
{
    for (; chips->folder; chips++)
        if (chips != chip && strcmp(chips->meter.text, chip->meter.text) == 0)
            return false;
    return chip->meter.text[0];
}

/* A lookup finds a sensor by both its number and its label. A listing shows one of them: the label
 * for a chip under device/, and otherwise the number, since released names do not change. */
static void offer_sensor(struct scan *scan, const struct chip *chips, const struct chip *chip,
                         struct offer offer, const char *label)
{
    bool meter = offer.power_meter && is_only_such_meter(chips, chip);
    struct encoded_name group =
        encode_device("hwmon:", meter ? chip->driver.text : chip->name.text);
    struct offer labelled = offer;

    labelled.group = group.text;
    labelled.leaf = meter ? chip->meter.text : label;
    if (scan->wanted)
        scan_offer(scan, &offer);
    if (*labelled.leaf && (chip->under_device || scan->wanted)) {
        bool is_label_free = scan_offer(scan, &labelled);
        if (is_label_free)
            return;
    }
    scan_offer(scan, &offer);
}

static void offer_sensors(struct scan *scan, const char *folder, const struct chip *chips,
                          const struct chip *chip)
{
    LISTING files = scan_folder(scan, folder);
    bool meter = strcmp(chip->driver.text, "power_meter") == 0;
    bool is_extent_known;
    struct path extent = extent_of_meter(chip->meter.text, &is_extent_known);

    for (const char *file; (file = listing_next(&files));) {
        const struct file_facts *facts = facts_about(known_files, file);
        if (!facts->unit)
            continue;
        if (scan->only_counts) {
            scan->count++;
            continue;
        }
        struct path sensor = path_of("%.*s", (int)strcspn(file, "_"), file);
        /* If there is also a power1_input, power1_average goes by its full name. */
        bool second =
            strstr(file, "_average") && listing_has(&files, path_of("%s_input", sensor.text).text);
        bool power_meter = meter && !second && strcmp(sensor.text, "power1") == 0;
        struct line label =
            walk_line(&scan->walk, path_of("%s/%s_label", folder, sensor.text).text);
        const char *location = label.text[0] ? label.text : chip->meter.text;
        offer_sensor(scan, chips, chip,
                     (struct offer){.group = encode_device("hwmon:", chip->name.text).text,
                                    .leaf = second ? file : sensor.text,
                                    .unit = facts->unit,
                                    .about = facts->about,
                                    .location = *location ? location : chip->name.text,
                                    /* That of any other sensor is not known. */
                                    .extent = power_meter ? extent.text : NULL,
                                    .last_resort = !(power_meter && is_extent_known),
                                    .power_meter = power_meter,
                                    .term.path = path_of("%s/%s", folder, file).text,
                                    .term.counter.gauge = facts->gauge},
                     second ? "" : label.text);
    }
}

void scan_hwmon(struct scan *scan)
{
    struct path class = path_of("%s/class/hwmon", scan->root);
    LISTING folders = walk_folder(&scan->walk, class.text);
    struct chip *chips = chips_identify(scan, class.text, &folders);

    for (const struct chip *chip = chips; chip && chip->folder; chip++)
        if (scan_wants(scan, encode_device("hwmon:", chip->name.text).text) ||
            scan_wants(scan, encode_device("hwmon:", chip->driver.text).text))
            offer_sensors(scan, path_resolved(chip_path(class.text, chip).text).text, chips, chip);
    free(chips);
}
