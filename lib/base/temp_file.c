#include "lib/base/temp_file.h"

#include <signal.h>
#include <unistd.h>

#include "lib/base/mem.h"

static const char *_Atomic kept;
static pid_t owner; /* a forked child must leave the file alone */

void temp_file_remove(void)
{
	const char *path = kept;

	if (path && getpid() == owner)
		unlink(path);
}

static void remove_and_die(int signo)
{
	temp_file_remove();
	signal(signo, SIG_DFL);
	raise(signo);
}

void temp_file_watch(int signo)
{
	struct sigaction old;

	if (kept && sigaction(signo, NULL, &old) == 0 && old.sa_handler == SIG_DFL)
		signal(signo, remove_and_die);
}

void temp_file_keep(const char *path)
{
	static const int signals[] = {
		SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXCPU, SIGXFSZ
	};

	if (kept)
		return;
	owner = getpid();
	kept = path;
	for (size_t i = 0; i < ARRAY_LEN(signals); i++)
		temp_file_watch(signals[i]);
}

void temp_file_forget(const char *path)
{
	if (kept == path)
		kept = NULL;
}
