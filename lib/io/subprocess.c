#include "lib/io/subprocess.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/io/fd.h"

/* The files become its descriptors from 0 up. */
static int spawn_and_wait(char *const *argv, const int *files, int count)
{
	posix_spawn_file_actions_t actions;
	int status;
	pid_t pid;

	/* If our parent ignored this signal, the exit status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	if (posix_spawn_file_actions_init(&actions))
		out_of_memory();
	for (int fd = 0; fd < count; fd++) {
		if (posix_spawn_file_actions_adddup2(&actions, files[fd], fd))
			out_of_memory();
	}
	status = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	errno = status;
	if (status)
		return -1;
	while (waitpid(pid, &status, 0) < 0) {
		if (errno != EINTR)
			return -1;
	}
	/* POSIX lets a spawn that finds no program say so by this status alone. */
	errno = ENOENT;
	return WIFEXITED(status) && WEXITSTATUS(status) == 127 ? -1 : status;
}

/* Files in memory, not pipes: nothing can deadlock, and the program can seek in its input. */
int subprocess_run(char *const *argv, struct str input, struct buf *output, struct buf *messages)
{
	int files[3], wanted = messages ? 3 : 2, count = 0, status = -1;

	while (count < wanted && (files[count] = memfd_create("stream", MFD_CLOEXEC)) >= 0)
		count++;
	if (count == wanted && fd_write_all(files[0], input) == 0 &&
	    lseek(files[0], 0, SEEK_SET) == 0)
		status = spawn_and_wait(argv, files, count);
	if (status >= 0 && (fd_read_from_start(files[1], output) < 0 ||
			    (messages && fd_read_from_start(files[2], messages) < 0)))
		status = -1;

	int cause = errno;
	while (count)
		close(files[--count]);
	errno = cause;
	return status;
}
