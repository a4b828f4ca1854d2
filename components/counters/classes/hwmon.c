/* hwmon:CHIP:SENSOR. A sensor can be asked for by its number, as temp1, or by its label. */
#include <stdlib.h>
#include <string.h>

#include "counters/classes/hwmon_chips.h"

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

/* The meters of a Grace socket lie within one another: the module holds the GPU and the socket, and
 * that holds the two rails. Any other meter is taken to be the whole node's. */
static struct path extent_of_meter(const char *info, bool *known)
{
    const char *words = strstr(info, " Power Socket ");
    const char *socket = words ? words + strlen(" Power Socket ") : "";

    *known = words;
    if (!words)
        return path_of("energy");
    if (starts_with(info, "Module "))
        return path_of("energy/cpu/%s\nenergy/memory/%s\nenergy/accel/%s", socket, socket, socket);
    if (starts_with(info, "Grace "))
        return path_of("energy/cpu/%s\nenergy/memory/%s", socket, socket);
    return path_of("energy/cpu/%s/%.*s", socket, (int)(words - info), info);
}

/* An ACPI meter's own name is a better mark than its address. */
static bool is_only_such_meter(const struct chip *chips, const struct chip *chip)
{
    for (; chips->folder; chips++)
        if (chips != chip && strcmp(chips->meter.text, chip->meter.text) == 0)
            return false;
    return chip->meter.text[0];
}

/* Released names have numbers, so only the chips under device/ are listed by label. */
static void offer_sensor(struct scan *scan, const struct chip *chips, const struct chip *chip,
                         struct offer offer, const char *label)
{
    bool meter = offer.power_meter && is_only_such_meter(chips, chip);
    struct label group = label_of("hwmon:", meter ? chip->driver.text : chip->name.text);
    struct offer labelled = offer;

    labelled.group = group.text;
    labelled.leaf = meter ? chip->meter.text : label;
    if (scan->wanted)
        scan_offer(scan, &offer);
    bool by_label = *labelled.leaf && (chip->under_device || scan->wanted);
    if (!by_label || !scan_offer(scan, &labelled))
        scan_offer(scan, &offer);
}

static void offer_sensors(struct scan *scan, const char *folder, const struct chip *chips,
                          const struct chip *chip)
{
    LISTING files = scan_folder(scan, folder);
    bool meter = strcmp(chip->driver.text, "power_meter") == 0, known;
    struct path extent = extent_of_meter(chip->meter.text, &known);

    for (const char *file; (file = listing_next(&files));) {
        const struct fact *fact = fact_about(facts, file);
        if (!fact->unit || scan->counting) {
            scan->count += fact->unit != NULL;
            continue;
        }
        struct path sensor = path_of("%.*s", (int)strcspn(file, "_"), file);
        bool second =
            strstr(file, "_average") && listing_has(&files, path_of("%s_input", sensor.text).text);
        bool power_meter = meter && !second && strcmp(sensor.text, "power1") == 0;
        struct line label =
            walk_line(&scan->walk, path_of("%s/%s_label", folder, sensor.text).text);
        const char *place = label.text[0] ? label.text : chip->meter.text;
        offer_sensor(scan, chips, chip,
                     (struct offer){.group = label_of("hwmon:", chip->name.text).text,
                                    .leaf = second ? file : sensor.text,
                                    .unit = fact->unit,
                                    .about = fact->about,
                                    .place = *place ? place : chip->name.text,
                                    /* That of any other sensor is not known. */
                                    .extent = power_meter ? extent.text : NULL,
                                    .last_resort = !(power_meter && known),
                                    .power_meter = power_meter,
                                    .term.path = path_of("%s/%s", folder, file).text,
                                    .term.counter.gauge = fact->gauge},
                     second ? "" : label.text);
    }
}

void scan_hwmon(struct scan *scan)
{
    struct path class = path_of("%s/class/hwmon", scan->root);
    LISTING folders = walk_folder(&scan->walk, class.text);
    struct chip *chips = chips_identify(scan, class.text, &folders);

    for (const struct chip *chip = chips; chip && chip->folder; chip++)
        if (scan_wants(scan, label_of("hwmon:", chip->name.text).text) ||
            scan_wants(scan, label_of("hwmon:", chip->driver.text).text))
            offer_sensors(scan, path_resolved(chip_path(class.text, chip).text).text, chips, chip);
    free(chips);
}
