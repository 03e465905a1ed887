/* Finds and opens the file behind a module, and makes sure that it is the one that ran. */
#pragma once

#include "record/model/settings.h"
#include "record/process/module.h"

/* For a process that is running now. Call it at once, before the file can go away. */
void finder_open_live(struct module *module, uint32_t pid, const struct map_event *map);

/* For saved data. A file that is missing or refused is reported, with the flag that would help. */
void finder_open_saved(struct module *module, const struct debug_search *search,
		       const struct origin *origin, bool needs_tables);

/* For a file whose path is this machine's, such as one that the user named. Reports nothing. */
void finder_open_here(struct module *module);

/* Whether the file has been written to since it was opened, so that names from it may be wrong. */
bool finder_was_overwritten(const struct module *module);

/* Whether the data comes from a kernel of the same build as the running one. */
bool finder_is_running_kernel(const struct origin *origin);
