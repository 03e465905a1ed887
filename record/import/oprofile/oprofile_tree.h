/* Finds an OProfile session in a directory, and reads all of its files. */
#pragma once

#include "lib/base/arena.h"
#include "record/import/oprofile/oprofile_name.h"
#include "record/import/oprofile/oprofile_table.h"

struct oprofile_file {
	const char *path;
	struct oprofile_name name;
	struct oprofile_table table;
};

struct oprofile_tree {
	/* Those without arcs come first, and each kind is sorted by event. */
	VEC(struct oprofile_file) files;
	bool is_archive;    /* the directory holds the binaries too */
	bool has_operf_log; /* so the daemon did not write it */
	uint64_t lost;
	bool was_throttled;

	/* Private. */
	struct arena arena;
};

/* Whether the directory is a session, one of its levels down to "current", or an archive. */
bool oprofile_tree_exists(const char *directory);

int oprofile_tree_read(struct oprofile_tree *tree, const char *directory, struct error *err);

/* Also after a failure. */
void oprofile_tree_deinit(struct oprofile_tree *tree);
