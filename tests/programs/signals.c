/*
 * signals count [own-group]: logs each signal that it gets, until there is a file called "enough".
 * signals state: prints what a process inherits.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static void note(int signo)
{
	char line[] = { (char)('0' + signo / 10), (char)('0' + signo % 10), '\n' };

	write(STDERR_FILENO + 1, line, sizeof(line));
}

static void count(void)
{
	dup2(open("got", O_WRONLY | O_CREAT | O_TRUNC | O_APPEND, 0644), STDERR_FILENO + 1);
	for (int signo = 1; signo < NSIG; signo++)
		signal(signo, note);
	close(creat("running", 0644));
	for (int i = 0; i < 3000 && access("enough", F_OK) < 0; i++)
		usleep(10000);
}

static void state(void)
{
	struct sigaction action;
	struct rlimit limit;
	sigset_t blocked;

	sigprocmask(SIG_BLOCK, NULL, &blocked);
	for (int signo = 1; signo < NSIG; signo++) {
		if (sigaction(signo, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
			printf("ignored %d\n", signo);
		if (sigismember(&blocked, signo) == 1)
			printf("blocked %d\n", signo);
	}
	for (int resource = 0; getrlimit(resource, &limit) == 0; resource++)
		printf("limit %d %lu %lu\n", resource, limit.rlim_cur, limit.rlim_max);
	for (int fd = 0; fd < 1024; fd++) {
		if (fcntl(fd, F_GETFL) >= 0)
			printf("descriptor %d %x\n", fd, fcntl(fd, F_GETFL));
	}
	printf("group %d, nice %d\n", getpgrp(), getpriority(PRIO_PROCESS, 0));
	for (char **entry = environ; *entry; entry++) {
		if (strncmp(*entry, "_=", 2) != 0)
			puts(*entry);
	}
}

int main(int argc, char **argv)
{
	if (argc > 2)
		setpgid(0, 0);
	if (strcmp(argv[1], "count") == 0)
		count();
	else
		state();
	return 0;
}
