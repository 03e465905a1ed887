/*
 * The code that a live process has mapped. A program may copy a file's code to other memory at the
 * same address, to get huge pages. Such memory is told here as that part of the file, for as long
 * as the file's data is mapped in its place after it; unloading a library removes that too.
 */
#pragma once

#include "lib/base/buf.h"
#include "record/model/event.h"

#define RECENT_FILES_KEPT 1024

/* Reports the process's executable mappings, as they are now. */
void maps_report(uint32_t pid, event_handler *handle, void *context);

/* For a line of /proc/PID/maps, given the lines after it, into which the path may then point. */
bool maps_undo_move(uint32_t pid, struct map_event *map, struct str later_lines);

/* Spares a read of /proc for each mapping that a JIT compiler makes. Starts zeroed. */
struct recent_files {
	struct {
		uint64_t start, end;
	} code[RECENT_FILES_KEPT];
	size_t count;
	struct buf lines;
};

void recent_files_deinit(struct recent_files *files);

/* The same for each EVENT_MAP of a recording. The path lasts until the next call. */
void maps_undo_reported_move(struct recent_files *files, uint32_t pid, struct map_event *map);

/* Whether a mapping with that path can be a copy: anonymous, a memfd, or a file of hugetlbfs. */
bool maps_may_be_copy(struct str path);
