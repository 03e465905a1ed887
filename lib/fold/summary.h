/* What there is to say once all samples are in: the metadata, and messages for people. */
#pragma once

#include "lib/fold/sink.h"

/* Makes the profile's metadata describe what was kept, or removes it, as the settings say. */
int sink_write_meta(const struct sink *sink, struct error *err);

/* Warns of options that found nothing to work on, and with --verbose gives the totals. */
void sink_warn(const struct sink *sink);
