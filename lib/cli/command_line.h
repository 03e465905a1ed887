/*
 * A command line as the metadata shows it. Arguments often hold passwords and profiles get shared,
 * so most are left out. An argv here is words that each end in a NUL, as in /proc/PID/cmdline.
 *
 * Each function adds words to the line, after a space unless the line is empty.
 */
#pragma once

#include <sys/stat.h>

#include "lib/base/buf.h"

/* Every word, quoted as one would type it in a shell. */
void command_line_add_full(struct buf *line, struct str argv);

/*
 * The program and the arguments that name existing files, with one "…" for each run of others.
 * Relative names are looked up in cwd, and absolute ones under root, which is "" for our own.
 */
void command_line_add_public(struct buf *line, struct str argv, const char *cwd, const char *root);

/* Of a saved line or argv, whose files are unknown: the program, and "…" if anything follows. */
void command_line_add_program(struct buf *line, struct str command);

/* The start of a command that can only be the program's name. It adds nothing to a line. */
struct str command_line_program(struct str command);

/* Whether a word names an existing file, and so may be shown. It adds nothing to a line. */
bool command_line_find_file(struct str word, const char *cwd, const char *root, struct stat *ret);
