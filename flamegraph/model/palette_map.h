/* The file of --cp, with a line "name->rgb(r,g,b)" for each frame that any graph has had. */
#pragma once

#include "flamegraph/model/names.h"

#define PALETTE_MAP_PATH "palette.map"

/* Gives the names the colours that the file has for them, if it exists, and adds the rest to it. */
int palette_map_apply(const char *path, struct name *names, size_t count, struct error *err);
