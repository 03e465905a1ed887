/* What was there before sampling started, and so is in none of the kernel's records. */
#pragma once

#include "record/target/target.h"

/* Reports the names and mappings of a target that is running. The idle task is thread 0. */
void synthesize_target(const struct target *target, event_handler *handle, void *context);
void synthesize_process(uint32_t pid, event_handler *handle, void *context);
