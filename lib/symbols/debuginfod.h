/* Fetches files by build id from the servers in DEBUGINFOD_URLS. Nothing else uses the network. */
#pragma once

#include "lib/base/error.h"
#include "lib/symbols/elf_file.h"

enum debuginfod_file {
	DEBUGINFOD_EXECUTABLE,
	DEBUGINFOD_DEBUG_FILE,
};

/* Loads libdebuginfod, which few machines need. Call it once, before any thread starts. */
int debuginfod_load(struct error *err);

/* The path of the file in the local cache, which the caller frees. NULL if no server has it. */
char *debuginfod_fetch(enum debuginfod_file kind, const struct build_id *id);
