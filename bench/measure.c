/*
 * measure [--anon] REPORT COMMAND...: runs the command and adds a line to the file REPORT:
 *
 *	WALL CPU PEAK_RESIDENT PEAK_ANONYMOUS END
 *
 * Times are in seconds, END on the monotonic clock, and sizes in bytes. CPU and PEAK_RESIDENT cover
 * the command's children too. PEAK_ANONYMOUS is of its own process; the kernel keeps no such peak,
 * so it is polled, and is 0 without --anon.
 */
#include <errno.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/diag.h"
#include "lib/io/fd.h"

#define POLL_US 1000
#define ANONYMOUS_KEY "\nRssAnon:"

static double anonymous_bytes(pid_t pid)
{
	char *path = xasprintf("/proc/%d/status", (int)pid);
	struct buf status = { 0 };
	const char *line = read_whole_file(path, &status) == 0
				   ? strstr(buf_cstr(&status), ANONYMOUS_KEY)
				   : NULL;
	double kib = line ? strtod(line + strlen(ANONYMOUS_KEY), NULL) : 0;

	buf_deinit(&status);
	free(path);
	return kib * 1024;
}

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv)
{
	bool polls = argc > 1 && strcmp(argv[1], "--anon") == 0;
	char **command = argv + 2 + polls;
	double peak_anonymous = 0;
	struct rusage usage;
	pid_t child, ended;
	int status;

	diag_init("measure", 125);
	if (argc < 3 + polls)
		diag_die("usage: measure [--anon] REPORT COMMAND...");

	uint64_t start_ns = monotonic_ns();
	errno = posix_spawnp(&child, command[0], NULL, NULL, command, environ);
	if (errno)
		diag_die("%s: cannot run: %s", command[0], strerror(errno));
	while ((ended = wait4(child, &status, polls ? WNOHANG : 0, &usage)) == 0) {
		double anonymous = anonymous_bytes(child);

		peak_anonymous = anonymous > peak_anonymous ? anonymous : peak_anonymous;
		usleep(POLL_US);
	}
	if (ended < 0)
		diag_die("cannot wait for %s: %s", command[0], strerror(errno));

	uint64_t end_ns = monotonic_ns();
	FILE *report = fopen(command[-1], "a");
	if (!report ||
	    fprintf(report, "%.6f %.6f %.0f %.0f %.6f\n", (double)(end_ns - start_ns) / 1e9,
		    seconds(usage.ru_utime) + seconds(usage.ru_stime),
		    (double)usage.ru_maxrss * 1024, peak_anonymous, (double)end_ns / 1e9) < 0 ||
	    fclose(report) != 0)
		diag_die("%s: cannot write: %s", command[-1], strerror(errno));
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
