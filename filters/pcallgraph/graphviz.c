#include <errno.h>
#include <sys/wait.h>

#include "filters/pcallgraph/graph.h"
#include "lib/io/subprocess.h"

static int run_dot(struct str dot, const char *format, struct buf *picture, struct error *err)
{
	char *argv[] = { "dot", "-T", (char *)format, NULL };
	int status = subprocess_run(argv, dot, picture, NULL);

	if (status < 0 && errno == ENOENT)
		return error_set(
			err,
			"-T %s needs Graphviz's dot, which is not on PATH; install it with apt install graphviz or dnf install graphviz, or leave out -T to get DOT text",
			format);
	if (status < 0)
		return error_set(err, "cannot run Graphviz's dot: %s", strerror(errno));
	if (WIFSIGNALED(status))
		return error_set(err, "Graphviz's dot died of signal %d; try a lower --max-nodes",
				 WTERMSIG(status));
	if (WEXITSTATUS(status))
		return error_set(
			err, "Graphviz's dot failed with status %d; leave out -T to see its input",
			WEXITSTATUS(status));
	return 0;
}

int graphviz_render(struct str dot, const char *format, struct output *out, struct error *err)
{
	struct buf picture = { 0 };
	int status = run_dot(dot, format, &picture, err);

	if (status == 0)
		output_write(out, buf_str(&picture));
	buf_deinit(&picture);
	return status;
}
