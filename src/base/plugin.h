/* Loads the parts of tare that need other libraries. Each is loaded at its first use, and
 * privately, so that the program keeps its own choice of those libraries.
 *
 * Ownership: a plugin is never unloaded, so its table lasts as long as the process.
 * Threads: any. It calls dlopen, and so malloc. */
#pragma once

/* The table `tare_NAME` of the plugin NAME; or NULL, and the cause has been logged. A plugin links
 * libbuild.la, and one of another build is refused. */
const void *plugin_load(const char *name);
