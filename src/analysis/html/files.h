/* The page's own files, which are part of the command. */
#pragma once

struct module {
    const char *name, *text;
};

extern const char *const page_html, *const page_css;

/* Those of script/, and then one without a name. */
extern const struct module page_modules[];
