/* speedscope's "evented" profiles: one for each track, with frames that open and close in time. */
#pragma once

#include "filters/pexport/export.h"

/* Writes them with commas between. A frame's index is that of its name in the outline. */
void speedscope_write_tracks(const struct exporter *exporter);
