/* The program that prec starts. It is held before its exec until sampling is ready. */
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "lib/base/buf.h"
#include "lib/base/error.h"
#include "record/model/settings.h"
#include "record/os/thread_stat.h"

/* As env(1). */
#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127

/* Zeroed but for has_ended, it stands for no program at all. */
struct child {
	const char *name;
	pid_t pid;
	bool has_ended;
	/* Once it has ended: its status as a shell gives it, and what it used. */
	int status;
	int killed_by; /* a signal, or 0 */
	struct rusage usage;
	struct schedule first_thread; /* of that thread alone */

	/* Private. */
	int socket;
	struct buf variables; /* "NAME=value", each with its NUL */
};

/*
 * Forks. Call it before changing any signal, limit or descriptor, so that the program inherits none
 * of that. With output_to_stderr, the program's standard output is prec's standard error.
 */
int child_prepare(struct child *child, char **argv, bool output_to_stderr, struct error *err);

/* Sets a variable in its environment, before it is released. */
void child_set_variable(struct child *child, const char *name, const char *value);

/* Lets it exec. If that fails, the child has ended with STATUS_CANNOT_RUN or STATUS_NOT_FOUND. */
int child_release(struct child *child, struct error *err);

/* Ends a child that was never released. */
void child_abandon(struct child *child);

/* Sets has_ended if it has. */
void child_check(struct child *child);

bool child_is_stopped(const struct child *child);

/*
 * Closes prec's copies of the descriptors that the program has inherited, but for standard error,
 * so that a pipe ends and a lock is freed when the program closes its own.
 */
void child_leave_descriptors(void);
