/* What one OProfile sample file holds, in any version since 0.9.4 and for any ABI. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/vec.h"

#include <stdbool.h>
#include <stdint.h>

#define OPROFILE_MAGIC "DAE\n"

enum oprofile_version {
	OPROFILE_0_9_4 = 0x11,
	OPROFILE_0_9_8 = 0x12, /* the first with operf, and the last with the daemon */
	OPROFILE_1_0 = 0x13,
};

struct oprofile_entry {
	uint64_t key; /* a place in the image; for an arc, the caller's << 32 | the callee's */
	uint32_t count;
};

struct oprofile_table {
	uint32_t version;
	bool is_kernel, callee_is_kernel;
	uint64_t mtime; /* of the image, or 0 */
	VEC(struct oprofile_entry) entries;
};

/* The path must be a regular file's. Unless total is NULL, the counts go to it by counts_add(). */
int oprofile_table_read(struct oprofile_table *table, const char *path, uint64_t *total,
			struct error *err);

/* Also after a failure. */
void oprofile_table_deinit(struct oprofile_table *table);
