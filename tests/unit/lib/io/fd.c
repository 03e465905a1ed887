#include "tests/unit/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/base/host.h"
#include "lib/io/fd.h"

#define TRIES 20000

static atomic_bool is_done;

static void *swap_names(void *unused)
{
	while (!is_done)
		renameat2(AT_FDCWD, "file", AT_FDCWD, "fifo", RENAME_EXCHANGE);
	return NULL;
}

static void fifo_that_is_swapped_in_is_never_opened(void **state)
{
	char *directory = xasprintf("%s/fd-XXXXXX", host_temporary_directory());
	unsigned fifo_count = 0;
	pthread_t thread;
	struct stat st;

	assert_true(mkdtemp(directory) && chdir(directory) == 0);
	assert_true(close(creat("file", 0600)) == 0 && mkfifo("fifo", 0600) == 0);
	assert_int_equal(pthread_create(&thread, NULL, swap_names, NULL), 0);
	for (int i = 0; i < TRIES; i++) {
		int fd = open_regular_file("file");

		if (fd >= 0) {
			fifo_count += fstat(fd, &st) < 0 || !S_ISREG(st.st_mode);
			close(fd);
		}
	}
	is_done = true;
	pthread_join(thread, NULL);
	assert_true(unlink("file") == 0 && unlink("fifo") == 0 && chdir("/") == 0);
	rmdir(directory);
	free(directory);
	assert_int_equal(fifo_count, 0);
}

static void terabyte_of_holes_is_refused_and_a_gigabyte_is_not(void **state)
{
	int file = host_temporary_file(0);
	char *path = xasprintf("/proc/self/fd/%d", file);

	assert_int_equal(ftruncate(file, (off_t)1 << 30), 0);
	assert_int_equal(close(open_regular_file(path)), 0);

	bool shows_holes = ftruncate(file, (off_t)1 << 40) == 0 && lseek(file, 0, SEEK_HOLE) == 0;
	int fd = open_regular_file(path), cause = errno;
	close(file);
	free(path);
	if (!shows_holes)
		skip();
	assert_int_equal(fd, -1);
	assert_int_equal(cause, EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(fifo_that_is_swapped_in_is_never_opened),
		cmocka_unit_test(terabyte_of_holes_is_refused_and_a_gigabyte_is_not),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
