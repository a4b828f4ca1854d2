/* The page's own files: its HTML, its style sheet and its scripts. The assembler embeds them in
 * the command.
 *
 * Ownership: the texts are static.
 * Threads: they are constant. */
#pragma once

struct script_module {
    const char *name, *text;
};

extern const char *const page_html, *const page_css;

/* Those of script/, and then one without a name. */
extern const struct script_module page_modules[];
