/*
 * A command in two words: the program, and the file that it most likely works on. As in
 * command_line.h, only an argument that names an existing file is shown.
 */
#pragma once

#include "lib/base/buf.h"
#include "lib/base/strtab.h"
#include "lib/base/vec.h"

#define COMMAND_LABEL_LEN_MAX 100

/* The names given so far, so that two files do not get the same. Starts zeroed. */
struct command_labels {
	struct strtab names, paths;
	VEC(uint32_t) path_of_name;
};

void command_labels_deinit(struct command_labels *labels);

/* The arguments are as for command_line_add_public(). */
void command_label_add(struct command_labels *labels, struct buf *label, struct str argv,
		       const char *cwd, const char *root);
