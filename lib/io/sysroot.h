/* Paths within a directory that is, or is a copy of, another root file system. */
#pragma once

/* Opens a path as a process with that root would, whatever links it meets. -1 and errno if not. */
int open_in_root(const char *root, const char *path, int flags);

/*
 * A copy of a root file system has links to absolute paths, which mean its own files. Gives the
 * file that they lead to there, if that is another than here; otherwise the plain path.
 */
char *path_in_sysroot(const char *sysroot, const char *tail);
