/* The path of an OProfile sample file, which is all that says whose samples it holds. */
#pragma once

#include "lib/base/str.h"

/* For a process, thread or CPU that the session does not tell apart. */
#define OPROFILE_ALL UINT32_MAX

struct oprofile_image_name {
	/* A file's path or a kernel module's name; for anonymous memory, a label such as "[vdso]".
	 */
	struct str path;
	/* Only for anonymous memory: "TGID.0xSTART.0xEND", and what it says. */
	struct str region;
	uint64_t tgid, start;
};

struct oprofile_name {
	struct str program;
	struct oprofile_image_name image; /* in a file of arcs, the caller's */
	struct oprofile_image_name callee;
	bool has_arcs;
	struct str spec;       /* "EVENT.COUNT.UNITMASK.TGID.TID.CPU" */
	struct str event_spec; /* its first three fields */
	struct str event;
	uint64_t count, unit_mask;
	uint32_t tgid, tid, cpu;
};

/* Reads a path below the session's "current", and points into it. False if it is no such file's. */
bool oprofile_name_parse(struct str path, struct oprofile_name *ret);
