/* Parts of tare that need other libraries. Each is loaded at its first use, and privately, so that
 * the program keeps its own choice of those libraries. */
#pragma once

/* The table `tare_NAME` of the plugin NAME; or NULL, and the cause has been logged. A plugin links
 * libbuild.la, and one of another build is refused. */
const void *plugin_load(const char *name);
