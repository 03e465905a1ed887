/* A command line, as the metadata shows it. */
#pragma once

#include "lib/buf.h"

/* Adds a word, quoted as one would type it in a shell. */
void command_add_word(struct buf *command, struct str word);
