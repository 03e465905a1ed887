#include "record/target/child.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/io/fd.h"
#include "record/os/command.h"
#include "record/os/thread_stat.h"

/* The word to go on is the variables to set, and then an empty one. */
static bool receive_variables(int socket)
{
	struct buf variable = { 0 };

	for (char c; fd_read(socket, &c, 1) == 1;) {
		if (!c && !variable.len)
			return true;
		buf_add_char(&variable, c);
		if (!c) {
			putenv(variable.data);
			variable = (struct buf){ 0 };
		}
	}
	return false;
}

static _Noreturn void wait_and_exec(int socket, char **argv, bool output_to_stderr)
{
	/* Yama lets only ancestors trace a process, and the tracer is another child of prec. */
	prctl(PR_SET_PTRACER, getppid());
	send(socket, "", 1, MSG_NOSIGNAL);
	if (!receive_variables(socket))
		_exit(STATUS_OWN_FAILURE);
	prctl(PR_SET_PTRACER, 0);
	if (output_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	execvp(argv[0], argv);

	int cause = errno;
	send(socket, &cause, sizeof(cause), MSG_NOSIGNAL);
	_exit(cause == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

int child_prepare(struct child *child, char **argv, bool output_to_stderr, struct error *err)
{
	int ends[2];

	*child = (struct child){ .name = argv[0] };
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_set(err, "cannot start %s: %s", argv[0], strerror(errno));
	child->pid = fork();
	if (child->pid == 0) {
		close(ends[0]);
		wait_and_exec(ends[1], argv, output_to_stderr);
	}
	if (child->pid < 0) {
		error_format(err, "cannot start %s: %s", argv[0], strerror(errno));
		close(ends[0]);
	}
	close(ends[1]);
	child->socket = ends[0];
	if (child->pid > 0)
		fd_read(child->socket, &(char){ 0 }, 1);
	/* If prec inherited it as ignored, the kernel would throw the exit status away. */
	signal(SIGCHLD, SIG_DFL);
	return child->pid < 0 ? -1 : 0;
}

static void reap(struct child *child, int options)
{
	siginfo_t info = { 0 };
	int status;

	if (child->has_ended ||
	    waitid(P_PID, (id_t)child->pid, &info, WEXITED | WNOWAIT | options) < 0 || !info.si_pid)
		return;
	child->first_thread = thread_stat_schedule_of((uint32_t)child->pid, (uint32_t)child->pid);
	if (wait4(child->pid, &status, 0, &child->usage) != child->pid)
		return;
	child->has_ended = true;
	child->killed_by = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	child->status = child->killed_by ? 128 + child->killed_by : WEXITSTATUS(status);
}

void child_check(struct child *child)
{
	reap(child, WNOHANG);
}

void child_abandon(struct child *child)
{
	buf_deinit(&child->variables);
	close(child->socket);
	reap(child, 0);
}

/* The kernel says the same of a program whose interpreter or loader is missing. */
static int explain_absence(const char *name, struct error *err)
{
	char *path = command_find(name);
	bool exists = path && access(path, F_OK) == 0;

	free(path);
	if (exists)
		return error_set(err, "cannot run %s: its interpreter was not found", name);
	if (access(name, F_OK) == 0)
		return error_set(err, "cannot run %s: not found on PATH; try ./%s", name, name);
	return error_set(err, "cannot run %s: %s", name, strerror(ENOENT));
}

void child_set_variable(struct child *child, const char *name, const char *value)
{
	buf_printf(&child->variables, "%s=%s", name, value);
	buf_add_char(&child->variables, '\0');
}

int child_release(struct child *child, struct error *err)
{
	int cause;

	/* A successful exec closes the other end without a word. */
	send(child->socket, buf_cstr(&child->variables), child->variables.len + 1, MSG_NOSIGNAL);
	buf_deinit(&child->variables);
	if (fd_read(child->socket, &cause, sizeof(cause)) != sizeof(cause)) {
		close(child->socket);
		return 0;
	}
	child_abandon(child);
	if (cause == ENOENT)
		return explain_absence(child->name, err);
	return error_set(err, "cannot run %s: %s", child->name, strerror(cause));
}

bool child_is_stopped(const struct child *child)
{
	siginfo_t info = { 0 };

	return !child->has_ended &&
	       waitid(P_PID, (id_t)child->pid, &info, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
	       info.si_pid;
}

void child_leave_descriptors(void)
{
	DIR *dir = opendir("/proc/self/fd");

	/* Those that prec has opened itself are all closed on exec. */
	for (struct dirent *entry; dir && (entry = readdir(dir));) {
		uint64_t fd;

		if (str_to_u64(str_from(entry->d_name), &fd) && fd > STDERR_FILENO &&
		    fcntl((int)fd, F_GETFD) == 0)
			close((int)fd);
	}
	if (dir)
		closedir(dir);
	dup2(STDERR_FILENO, STDIN_FILENO);
	dup2(STDERR_FILENO, STDOUT_FILENO);
}
