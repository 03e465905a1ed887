/* Runs another program as a filter, without a shell. */
#pragma once

#include "lib/base/buf.h"

/*
 * Its standard input is a regular file that holds the input. Its output is added to *output, and
 * its messages to *messages; with NULL they go to our standard error. Returns its wait status, or
 * -1 with errno set: ENOENT if it is not on PATH.
 */
int subprocess_run(char *const *argv, struct str input, struct buf *output, struct buf *messages);
