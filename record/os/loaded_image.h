/* Rebuilds a binary from what a live process has loaded of it, for when no path leads there. */
#pragma once

#include "record/model/event.h"

/*
 * Returns a descriptor for an ELF file with the binary's code, unwind tables, build id and exported
 * names, and none of the process's data; or -1. The process must have this program's word size.
 */
int loaded_image_open(uint32_t pid, const struct map_event *map);

/* The same, from memory that reads as /proc/PID/mem does and has the file's header at start. */
int loaded_image_rebuild(int memory_fd, uint64_t start);
