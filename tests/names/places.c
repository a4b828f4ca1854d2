/* Usage: places BINARY
 * Names each address of the standard input as a sampled one, on a line of its own. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbols/place.h"

int main(int argc, char **argv)
{
    char line[64], unnamed[TRACE_TEXT_MAX + 1], name[TRACE_TEXT_MAX + 1];
    struct symbols symbols = {.line_reader = &tare_line_reader};

    if (argc != 2)
        return 1;
    symbols.binary = tare_binary_open(argv[1], tare_binary_stamp(argv[1]));
    if (!symbols.binary)
        return 1;
    symbols.lines = tare_line_reader.open(tare_binary_debug_path(symbols.binary));
    while (fgets(line, sizeof line, stdin)) {
        uint64_t address = strtoull(line, NULL, 16);
        snprintf(unnamed, sizeof unnamed, "%s+%#" PRIx64, basename(argv[1]), address);
        name_sampled_address(name, unnamed, address, &symbols);
        puts(name);
    }
    if (symbols.lines)
        tare_line_reader.close(symbols.lines);
    tare_binary_close(symbols.binary);
}
