/* The calls that rename a thread, and those that replace or end the program. */
#include <stdarg.h>
#include <sys/prctl.h>

#include "record/samplers/heap/preload/hooks.h"
#include "record/samplers/heap/preload/ring.h"

static struct {
	int (*prctl)(int, ...);
	int (*pthread_setname_np)(pthread_t, const char *);
	int (*execve)(const char *, char *const *, char *const *);
	int (*execvpe)(const char *, char *const *, char *const *);
	int (*fexecve)(int, char *const *, char *const *);
} next;

/* Ahead of time, since dlsym() is not safe after a fork. Other constructors may come first. */
static __attribute__((constructor)) void find_all(void)
{
	if (next.fexecve)
		return;
	FIND_NEXT(next.prctl, "prctl");
	FIND_NEXT(next.pthread_setname_np, "pthread_setname_np");
	FIND_NEXT(next.execve, "execve");
	FIND_NEXT(next.execvpe, "execvpe");
	FIND_NEXT(next.fexecve, "fexecve");
}

EXPORTED int prctl(int option, ...)
{
	unsigned long args[4];
	va_list list;

	va_start(list, option);
	for (size_t i = 0; i < 4; i++)
		args[i] = va_arg(list, unsigned long);
	va_end(list);
	find_all();

	int status = next.prctl(option, args[0], args[1], args[2], args[3]);
	if (option == PR_SET_NAME)
		record_thread_renamed();
	return status;
}

EXPORTED int pthread_setname_np(pthread_t target_thread, const char *name)
{
	find_all();

	int status = next.pthread_setname_np(target_thread, name);
	record_thread_renamed();
	return status;
}

static void begin_exec(const char *name)
{
	find_all();
	record_leave();
	ring_announce_exec(name);
}

static int fail_exec(int status)
{
	ring_withdraw_exec();
	return status;
}

EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
	begin_exec(path);
	return fail_exec(next.execve(path, argv, envp));
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[])
{
	begin_exec(file);
	return fail_exec(next.execvpe(file, argv, envp));
}

EXPORTED int fexecve(int fd, char *const argv[], char *const envp[])
{
	begin_exec("a program");
	return fail_exec(next.fexecve(fd, argv, envp));
}

/* libc's versions of the rest call its own execve() directly. */

EXPORTED int execv(const char *path, char *const argv[])
{
	return execve(path, argv, environ);
}

EXPORTED int execvp(const char *file, char *const argv[])
{
	return execvpe(file, argv, environ);
}

static int exec_list(__typeof__(execve) *exec, const char *path, const char *first, va_list list,
		     bool has_environment)
{
	size_t count = 1;
	va_list copy;

	va_copy(copy, list);
	for (const char *arg = first; arg; arg = va_arg(copy, const char *))
		count++;
	va_end(copy);

	char *argv[count];
	for (size_t i = 0; i < count; i++)
		argv[i] = i ? va_arg(list, char *) : (char *)first;
	return exec(path, argv, has_environment ? va_arg(list, char **) : environ);
}

#define EXEC_LIST(name, path, exec, has_environment)                            \
	EXPORTED int name(const char *(path), const char *arg, ...)             \
	{                                                                       \
		va_list list;                                                   \
                                                                                \
		va_start(list, arg);                                            \
		int status = exec_list(exec, path, arg, list, has_environment); \
		va_end(list);                                                   \
		return status;                                                  \
	}

EXEC_LIST(execl, path, execve, false)
EXEC_LIST(execle, path, execve, true)
EXEC_LIST(execlp, file, execvpe, false)
