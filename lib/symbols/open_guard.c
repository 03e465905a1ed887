#include "lib/symbols/open_guard.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>

#include "lib/io/fd.h"

/* libdw asks for 64-bit offsets only where they are not the default. */
#ifdef __LP64__
#define LIBDW_OPEN "open"
#else
#define LIBDW_OPEN "open64"
#endif

static _Thread_local enum open_rule current_rule;

void open_guard_set(enum open_rule rule)
{
	current_rule = rule;
}

int guarded_open(const char *path, int flags, ...) __asm__(LIBDW_OPEN);

int guarded_open(const char *path, int flags, ...)
{
	if (current_rule == OPEN_NOTHING) {
		errno = EACCES;
		return -1;
	}
	if (current_rule == OPEN_REGULAR_FILES) {
		/* Its own calls may come here too. */
		current_rule = OPEN_ANYTHING;

		int fd = open_regular_file(path);
		current_rule = OPEN_REGULAR_FILES;
		return fd;
	}

	bool has_mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
	va_list args;

	va_start(args, flags);

	mode_t mode = has_mode ? va_arg(args, mode_t) : 0;
	va_end(args);
	return openat(AT_FDCWD, path, flags, mode);
}
