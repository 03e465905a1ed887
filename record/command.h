/* A command line, as the metadata shows it and as exec takes it. */
#pragma once

#include "lib/buf.h"

/* Adds a word, quoted as one would type it in a shell. */
void command_add_word(struct buf *command, struct str word);

/* The file that a first word means, which the caller frees. NULL if it is sought on PATH in vain.
 */
char *command_find(const char *name);
