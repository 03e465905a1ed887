/* What in a program does not go with being traced. */
#pragma once

#include "lib/base/buf.h"

struct obstacles {
	bool is_setuid, is_setgid, has_capabilities; /* and tracing would void that */
	bool has_leak_checker;                       /* LeakSanitizer, alone or in ASan */
	bool uses_ptrace;
};

/* Of the program in that file. One that cannot be read has only those that its mode shows. */
struct obstacles obstacles_of_file(const char *path);

/* Of a command's first word, found on PATH, in prec's environment. */
struct obstacles obstacles_of_command(const char *name);

/* Of the program that a process is running, in its environment. */
struct obstacles obstacles_of_process(uint32_t pid);

/* Adds a line of text, with no newline, on what tracing does to the program. False if nothing. */
bool obstacles_describe(struct obstacles obstacles, const char *name, struct buf *line);
