#include "counters/classes/hwmon_chips.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"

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

/* A chip under device/ does not change the name of an ordinary one by sharing it. */
static bool needs_suffix(const struct chip *chip, const struct chip *other)
{
    if (other->under_device && !chip->under_device)
        return false;
    return strcmp(chip->name.text, other->name.text) == 0;
}

/* Appends a suffix to each name that is ambiguous. */
static void tell_apart(struct scan *scan, const char *class, struct chip *chips, int count,
                       struct path (*suffix_of)(struct scan *scan, const char *folder))
{
    for (int i = 0; i < count; i++) {
        chips[i].ambiguous = false;
        for (int other = 0; other < count; other++)
            chips[i].ambiguous |= other != i && needs_suffix(&chips[i], &chips[other]);
    }
    for (struct chip *chip = chips; chip < chips + count; chip++) {
        size_t length = strlen(chip->name.text);
        if (chip->ambiguous)
            snprintf(chip->name.text + length, sizeof chip->name.text - length, "-%.100s",
                     suffix_of(scan, path_of("%s/%s", class, chip->folder).text).text);
    }
}

struct path chip_path(const char *class, const struct chip *chip)
{
    return path_of("%s/%s%s", class, chip->folder, chip->under_device ? "/device" : "");
}

static struct line line_of(struct scan *scan, const char *class, const struct chip *chip,
                           const char *file)
{
    struct line line = walk_line(&scan->walk, path_of("%s/%s/%s", class, chip->folder, file).text);

    if (line.text[0])
        return line;
    return walk_line(&scan->walk, path_of("%s/%s/device/%s", class, chip->folder, file).text);
}

static bool has_sensors(struct scan *scan, const char *folder)
{
    LISTING files = walk_folder_unsorted(&scan->walk, folder);

    for (const char *file; (file = listing_next(&files));)
        if (fnmatch("*[0-9]_@(input|average)", file, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

static void describe(struct scan *scan, const char *class, struct chip *chip)
{
    struct path folder = path_of("%s/%s", class, chip->folder);

    chip->under_device = !has_sensors(scan, folder.text) &&
                         has_sensors(scan, path_of("%s/device", folder.text).text);
    chip->driver = line_of(scan, class, chip, "name");
    if (!chip->driver.text[0])
        strcpy(chip->driver.text, "unnamed");
    chip->name = chip->driver;
    if (strcmp(chip->driver.text, "power_meter") == 0)
        chip->meter = line_of(scan, class, chip, "power1_oem_info");
}

struct chip *chips_identify(struct scan *scan, const char *class, struct listing *folders)
{
    struct chip *chips = calloc(folders->count + 1, sizeof *chips);

    if (!chips) {
        walk_fail(&scan->walk, class, -ENOMEM);
        return NULL;
    }
    for (struct chip *chip = chips; (chip->folder = listing_next(folders)); chip++)
        describe(scan, class, chip);
    tell_apart(scan, class, chips, folders->count, device_of);
    tell_apart(scan, class, chips, folders->count, fingerprint_of);
    tell_apart(scan, class, chips, folders->count, number_of);
    return chips;
}
