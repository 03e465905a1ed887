#include "record/archive/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/io/fd.h"

/* A binary may come from a directory that others cannot enter. */
#define DIRECTORY_MODE 0700
#define DIRECTORY_FLAGS (O_PATH | O_DIRECTORY | O_CLOEXEC)

int store_open(const char *dir)
{
	for (const char *slash = dir; *slash && (slash = strchr(slash + 1, '/'));) {
		char *parent = xasprintf("%.*s", (int)(slash - dir), dir);

		mkdir(parent, slash[strspn(slash, "/")] ? 0777 : DIRECTORY_MODE);
		free(parent);
	}
	if (mkdir(dir, DIRECTORY_MODE) < 0 && errno != EEXIST)
		return -1;
	return open(dir, DIRECTORY_FLAGS);
}

/* Takes over fd, which may be -1. */
static int enter(int fd, struct str name)
{
	if (fd < 0)
		return -1;

	char *text = str_dup(name);
	int inner = mkdirat(fd, text, DIRECTORY_MODE) == 0 || errno == EEXIST
			    ? openat(fd, text, DIRECTORY_FLAGS | O_NOFOLLOW)
			    : -1;
	int cause = errno;

	free(text);
	close(fd);
	errno = cause;
	return inner;
}

struct store_place store_find(int root_fd, const char *path)
{
	VEC(struct str) names = { 0 };
	struct store_place place = { .dir_fd = -1 };

	for (struct str rest = str_from(path); rest.len;) {
		struct str name = str_split(&rest, '/');

		if (str_equal(name, STR("..")))
			names.count -= names.count > 0;
		else if (name.len && !str_equal(name, STR(".")))
			vec_push(&names, name);
	}
	errno = EISDIR;
	if (names.count) {
		place.name = str_dup(vec_last(&names));
		place.dir_fd = fcntl(root_fd, F_DUPFD_CLOEXEC, 0);
	}
	for (size_t i = 0; i + 1 < names.count; i++)
		place.dir_fd = enter(place.dir_fd, names.items[i]);
	vec_deinit(&names);
	return place;
}

void store_place_deinit(struct store_place *place)
{
	if (place->dir_fd >= 0)
		close(place->dir_fd);
	free(place->name);
}

int store_open_old(const struct store_place *place)
{
	struct stat st;

	if (place->dir_fd < 0 ||
	    fstatat(place->dir_fd, place->name, &st, AT_SYMLINK_NOFOLLOW) < 0 ||
	    !S_ISREG(st.st_mode))
		return -1;
	return openat(place->dir_fd, place->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
}

int store_write(const struct store_place *place, struct str bytes, const struct stat *original)
{
	char passing_name[48];

	if (place->dir_fd < 0)
		return -1;
	snprintf(passing_name, sizeof(passing_name), ".pflame-%d-%" PRIx64, (int)getpid(),
		 monotonic_ns());

	int fd = openat(place->dir_fd, passing_name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
			S_IRUSR | (original ? original->st_mode & S_IRWXU : S_IWUSR));
	if (fd < 0)
		return -1;

	int status = fd_write_all(fd, bytes), cause = errno;
	/* OProfile knows a binary by its time. */
	if (original)
		futimens(fd, (struct timespec[]){ original->st_mtim, original->st_mtim });
	if (close(fd) < 0 || (status == 0 && renameat(place->dir_fd, passing_name, place->dir_fd,
						      place->name) < 0)) {
		status = -1;
		cause = errno;
	}
	if (status < 0)
		unlinkat(place->dir_fd, passing_name, 0);
	errno = cause;
	return status;
}
