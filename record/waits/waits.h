/* --wall and --off-cpu: a sampler that adds blocked threads to what a CPU sampler sees. */
#pragma once

#include "record/live/sampler.h"

extern const struct sampler sampler_waits;

/* Fails if the settings ask for waiting time along with something that rules it out. */
int waits_check_settings(const struct settings *settings, struct error *err);
