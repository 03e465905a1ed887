/*
 * Where a process leaves its perf map and its jitdump, and whether what lies there is its own. They
 * are in directories that anyone may write to, and prec may be root.
 */
#pragma once

#include <sys/types.h>

#include "record/model/settings.h"

/* Why a file is not used. Where several were tried, the one listed last here is told. */
enum place_problem {
	PLACE_FINE,
	PLACE_MISSING,
	PLACE_UNREADABLE,
	PLACE_STALE,
	PLACE_OTHER_FILE,
	PLACE_OTHER_OWNER,
	PLACE_NOT_PLAIN, /* a link, a FIFO, a device or a directory */
	PLACE_BAD_FORMAT,
};

struct place {
	uint32_t pid;
	uint32_t own_pid; /* in its innermost pid namespace */

	/* Private. */
	const struct origin *origin;
	const char *sysroot;
	bool was_seen, has_uid;
	int tmp_fd; /* its own /tmp, which this keeps within reach after its end; or -1 */
	uid_t first_uid, uid;
	uint64_t start_ticks;
	uint64_t start_ns, start_wall_ns; /* 0 if unknown */
};

/* Whether a mapping's path is that of a jitdump. */
bool dump_is_named(struct str path);

void place_init(struct place *place, uint32_t pid, const struct origin *origin,
		const char *sysroot);
void place_deinit(struct place *place);

/* When its fork or exec was recorded, as it may be gone before it is seen. */
void place_set_start(struct place *place, uint64_t start_ns);

/* For saved data: when its last sample was taken, which dates the start by the file's own time. */
void place_set_end(struct place *place, uint64_t last_sample_ns);

/* Whether a file that was written then is from before the process. */
bool place_is_before_start(const struct place *place, uint64_t change_ns);

/* For a forked child, until it has been seen itself. */
void place_inherit(struct place *place, const struct place *parent);

/* Whether the live process still runs. */
bool place_is_running(struct place *place);

/* Learns the user, the namespaces and the /tmp that the live process has now, if it still runs. */
void place_look(struct place *place);

/* These give a descriptor, or -1 and the reason. */
int place_open_map(const struct place *place, enum place_problem *problem);
int place_open_dump(const struct place *place, const char *path,
		    const struct file_identity *identity, enum place_problem *problem);

/* Reads a live process's memory. Returns whether all of it could be read. */
bool place_read_memory(const struct place *place, uint64_t addr, void *data, size_t len);

/* Whether the text is in the process's command line or environment, as far as they are known. */
bool place_was_given(const struct place *place, const char *text);
