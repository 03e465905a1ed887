#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "filters/pcallgraph/graph.h"
#include "lib/io/fd.h"

#define READ_SIZE ((size_t)64 << 10)

static int run_dot(const char *format, int source, int picture, struct error *err)
{
	char *argv[] = { "dot", "-T", (char *)format, NULL };
	posix_spawn_file_actions_t actions;
	int status;
	pid_t pid;

	/* If our parent ignored this signal, dot's exit status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	if (posix_spawn_file_actions_init(&actions) ||
	    posix_spawn_file_actions_adddup2(&actions, source, STDIN_FILENO) ||
	    posix_spawn_file_actions_adddup2(&actions, picture, STDOUT_FILENO))
		out_of_memory();
	status = posix_spawnp(&pid, argv[0], &actions, NULL, argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (status && status != ENOENT)
		return error_set(err, "cannot run Graphviz's dot: %s", strerror(status));

	bool is_missing = status == ENOENT;
	if (!is_missing && TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return error_set(err, "cannot wait for Graphviz's dot: %s", strerror(errno));
	/* POSIX lets a spawn that finds no program say so by this status alone. */
	if (is_missing || (WIFEXITED(status) && WEXITSTATUS(status) == 127))
		return error_set(
			err,
			"-T %s needs Graphviz's dot, which is not on PATH; install it with apt install graphviz or dnf install graphviz, or leave out -T to get DOT text",
			format);
	if (WIFSIGNALED(status))
		return error_set(err, "Graphviz's dot died of signal %d; try a lower --max-nodes",
				 WTERMSIG(status));
	if (WEXITSTATUS(status))
		return error_set(
			err, "Graphviz's dot failed with status %d; leave out -T to see its input",
			WEXITSTATUS(status));
	return 0;
}

static int copy_picture(int picture, struct output *out, struct error *err)
{
	ssize_t got = lseek(picture, 0, SEEK_SET);

	while (got >= 0 &&
	       (got = fd_read(picture, buf_reserve(&out->buf, READ_SIZE), READ_SIZE)) > 0) {
		out->buf.len += got;
		output_drain(out);
	}
	return got < 0 ? error_set(err, "cannot read what dot drew: %s", strerror(errno)) : 0;
}

/* Files in memory, not pipes: nothing can deadlock, and a failed run leaves no half of a picture.
 */
int graphviz_render(struct str dot, const char *format, struct output *out, struct error *err)
{
	int source = memfd_create("graph.dot", MFD_CLOEXEC),
	    picture = memfd_create("picture", MFD_CLOEXEC);
	int status;

	if (source < 0 || picture < 0 || fd_write_all(source, dot) < 0 ||
	    lseek(source, 0, SEEK_SET) < 0)
		status = error_set(err, "cannot hand the graph to dot: %s", strerror(errno));
	else
		status = run_dot(format, source, picture, err);
	if (status == 0)
		status = copy_picture(picture, out, err);
	if (source >= 0)
		close(source);
	if (picture >= 0)
		close(picture);
	return status;
}
