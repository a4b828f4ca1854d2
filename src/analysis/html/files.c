#include "analysis/html/files.h"

/* clang-format off */
#define EACH_MODULE(use) \
    use(calls) use(commands) use(details) use(dom) use(find) use(flame) use(fractions) \
    use(frames) use(kinds) use(legend) use(main) use(overlays) use(paint) use(panes) use(plots) \
    use(rows) use(summary) use(table) use(tables) use(text) use(timeline) use(tooltip) use(trace) \
    use(traffic) use(unpack) use(view)
/* clang-format on */

#define EMBED(symbol, file)                                                                        \
    __asm__(".pushsection .rodata\n" #symbol ": .incbin \"" PAGE_FOLDER "/" file                   \
            "\"\n.byte 0\n.popsection");                                                           \
    extern __attribute__((visibility("hidden"))) const char(symbol)[];
#define EMBED_MODULE(name) EMBED(name##_js, "script/" #name ".js")
#define LIST_MODULE(name) {#name, name##_js},

EMBED(embedded_html, "page.html")
EMBED(embedded_css, "page.css")
EACH_MODULE(EMBED_MODULE)

const char *const page_html = embedded_html, *const page_css = embedded_css;
const struct script_module page_modules[] = {EACH_MODULE(LIST_MODULE){0}};
