/*
 * Where a process leaves its perf map and its jitdump, and whether what lies there is its own. They
 * are in directories that anyone may write to, and prec may be root.
 */
#pragma once

#include <sys/types.h>

#include "record/model/settings.h"

/* Why a file is not used. Where several were tried, the one listed last here is told. */
enum jit_files_problem {
	JIT_FILE_FINE,
	JIT_FILE_MISSING,
	JIT_FILE_UNREADABLE,
	JIT_FILE_STALE,
	JIT_FILE_OTHER_FILE,
	JIT_FILE_OTHER_OWNER,
	JIT_FILE_NOT_PLAIN, /* a link, a FIFO, a device or a directory */
	JIT_FILE_BAD_FORMAT,
};

struct jit_files {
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

void jit_files_init(struct jit_files *files, uint32_t pid, const struct origin *origin,
		    const char *sysroot);
void jit_files_deinit(struct jit_files *files);

/* When its fork or exec was recorded, as it may be gone before it is seen. */
void jit_files_set_start(struct jit_files *files, uint64_t start_ns);

/* For saved data: when its last sample was taken, which dates the start by the file's own time. */
void jit_files_set_end(struct jit_files *files, uint64_t last_sample_ns);

/* Whether a file that was written then is from before the process. */
bool jit_files_is_before_start(const struct jit_files *files, uint64_t change_ns);

/* For a forked child, until it has been seen itself. */
void jit_files_inherit(struct jit_files *files, const struct jit_files *parent);

/* Whether the live process still runs. */
bool jit_files_is_running(struct jit_files *files);

/* Learns the user, the namespaces and the /tmp that the live process has now, if it still runs. */
void jit_files_inspect(struct jit_files *files);

/* These give a descriptor, or -1 and the reason. */
int jit_files_open_map(const struct jit_files *files, enum jit_files_problem *problem);
int jit_files_open_dump(const struct jit_files *files, const char *path,
			const struct file_identity *identity, enum jit_files_problem *problem);

/* Reads a live process's memory. Returns whether all of it could be read. */
bool jit_files_read_memory(const struct jit_files *files, uint64_t addr, void *data, size_t len);

/* Whether the text is in the process's command line or environment, as far as they are known. */
bool jit_files_was_given(const struct jit_files *files, const char *text);
