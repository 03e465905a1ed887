/* Finds a command's program, as exec does. */
#pragma once

/* The file that a first word means, which the caller frees. NULL if it is not on PATH.
 */
char *command_find(const char *name);
