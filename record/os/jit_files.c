#include "record/os/jit_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "record/os/mapped_file.h"
#include "record/os/procfs.h"

/* File times and start times both come from coarse clocks. */
#define CLOCK_SLACK_NS (20 * NS_PER_MS)
/* From a recording's last sample until perf has finished its file. */
#define SAVING_SLACK_NS (60 * NS_PER_S)

bool dump_is_named(struct str path)
{
	struct str name = str_basename(mapped_path_plain(path));

	return str_cut_prefix(&name, STR("jit-")) && str_cut_suffix(&name, STR(".dump")) &&
	       name.len && is_digit(name.ptr[0]);
}

void place_init(struct place *place, uint32_t pid, const struct origin *origin, const char *sysroot)
{
	*place = (struct place){
		.pid = pid,
		.own_pid = pid,
		.origin = origin,
		.sysroot = sysroot,
		.tmp_fd = -1,
		.first_uid = geteuid(),
		.uid = origin->is_live ? geteuid() : origin->saved_uid,
	};
}

static void close_if_open(int fd)
{
	if (fd >= 0)
		close(fd);
}

void place_deinit(struct place *place)
{
	close_if_open(place->tmp_fd);
}

void place_set_start(struct place *place, uint64_t start_ns)
{
	place->start_ns = start_ns;
	if (place->origin->is_live)
		place->start_wall_ns = wall_ns() - (monotonic_ns() - start_ns);
}

void place_set_end(struct place *place, uint64_t last_sample_ns)
{
	uint64_t age_ns = last_sample_ns - place->start_ns + SAVING_SLACK_NS;

	if (place->start_ns && !place->sysroot && place->origin->saved_ns > age_ns)
		place->start_wall_ns = place->origin->saved_ns - age_ns;
}

bool place_is_before_start(const struct place *place, uint64_t change_ns)
{
	return change_ns + CLOCK_SLACK_NS < place->start_wall_ns;
}

void place_inherit(struct place *place, const struct place *parent)
{
	place->first_uid = parent->first_uid;
	place->uid = parent->uid;
}

static uint64_t wall_time_of_ticks(uint64_t ticks)
{
	struct timespec since_boot;

	clock_gettime(CLOCK_BOOTTIME, &since_boot);
	return wall_ns() - timespec_ns(since_boot) + procfs_ticks_to_ns(ticks);
}

bool place_is_running(struct place *place)
{
	struct task_stat stat;

	if (!procfs_task_stat(place->pid, 0, &stat))
		return false;
	if (!place->was_seen) {
		place->was_seen = true;
		place->start_ticks = stat.start_ticks;
		place->start_wall_ns = wall_time_of_ticks(stat.start_ticks);
	}
	/* A first thread that ends before the others is a zombie too. */
	return stat.start_ticks == place->start_ticks &&
	       !(stat.state == 'Z' && stat.thread_count <= 1);
}

static bool last_number(struct str status, const char *field, uint64_t *ret)
{
	struct str rest = procfs_status_field(status, field), word = rest;

	while (rest.len)
		word = str_take_word(&rest);
	return str_to_u64(word, ret);
}

static int open_directory_in(const char *root, const char *path)
{
	return open_in_root(root, strcmp(path, "/") == 0 ? "." : path, O_PATH | O_DIRECTORY);
}

static int open_own_directory(const struct place *place, const char *path)
{
	char *root = xasprintf("/proc/%" PRIu32 "/root", place->pid);
	int fd = open_directory_in(root, path);

	free(root);
	return fd;
}

void place_look(struct place *place)
{
	uint64_t number;

	if (!place_is_running(place))
		return;

	struct buf status = procfs_status(place->pid);
	if (last_number(buf_str(&status), "Uid", &number))
		place->uid = (uid_t)number;
	if (last_number(buf_str(&status), "NStgid", &number) && number)
		place->own_pid = (uint32_t)number;
	if (!place->has_uid)
		place->first_uid = place->uid;
	place->has_uid = true;
	buf_deinit(&status);

	int tmp_fd = open_own_directory(place, "/tmp");
	if (tmp_fd >= 0) {
		close_if_open(place->tmp_fd);
		place->tmp_fd = tmp_fd;
	}
}

/* Root's file is no secret if anyone may read it, and a server may have been root at its start. */
static bool is_owned_rightly(const struct place *place, const struct stat *st)
{
	return st->st_uid == place->uid || st->st_uid == place->first_uid ||
	       (st->st_uid == 0 && (st->st_mode & S_IROTH));
}

static enum place_problem judge(const struct place *place, const struct stat *st, uint64_t inode,
				bool is_copy)
{
	if (!S_ISREG(st->st_mode))
		return PLACE_NOT_PLAIN;
	if (is_copy)
		return PLACE_FINE;
	/* A second name could be a hard link to a file that means something else. */
	if (st->st_nlink > 1)
		return PLACE_NOT_PLAIN;
	if (!is_owned_rightly(place, st))
		return PLACE_OTHER_OWNER;
	if (inode)
		return (uint32_t)st->st_ino == (uint32_t)inode ? PLACE_FINE : PLACE_OTHER_FILE;
	return place_is_before_start(place, timespec_ns(st->st_mtim)) ? PLACE_STALE : PLACE_FINE;
}

/* What one search has come to. */
struct attempt {
	const struct place *place;
	const char *name;
	uint64_t inode; /* or 0 */
	int fd;
	enum place_problem problem;
};

static void try_in(struct attempt *attempt, int directory, bool is_copy)
{
	enum place_problem problem = PLACE_NOT_PLAIN;
	struct stat st;

	if (attempt->fd >= 0 || directory < 0 ||
	    fstatat(directory, attempt->name, &st, AT_SYMLINK_NOFOLLOW) < 0)
		return;
	/* Even opening a device can act on it. The flags are for one that is swapped in meanwhile.
	 */
	if (S_ISREG(st.st_mode)) {
		attempt->fd = openat(directory, attempt->name,
				     O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
		problem = attempt->fd < 0 || fstat(attempt->fd, &st) < 0
				  ? PLACE_UNREADABLE
				  : judge(attempt->place, &st, attempt->inode, is_copy);
	}
	if (problem) {
		close_if_open(attempt->fd);
		attempt->fd = -1;
	}
	if (!problem || problem > attempt->problem)
		attempt->problem = problem;
}

static void try_in_and_close(struct attempt *attempt, int directory, bool is_copy)
{
	try_in(attempt, directory, is_copy);
	close_if_open(directory);
}

static void try_here(struct attempt *attempt, const char *directory)
{
	try_in_and_close(attempt, open(directory, O_PATH | O_DIRECTORY | O_CLOEXEC), false);
}

static bool was_recorded_here(const struct origin *origin)
{
	struct utsname system;

	return uname(&system) == 0 && strcmp(system.nodename, origin->host) == 0;
}

/* As for binaries: the whole path under --sysroot, and then less and less of its front. */
static void try_saved(struct attempt *attempt, const char *directory)
{
	const struct place *place = attempt->place;

	if (place->sysroot) {
		for (const char *tail = directory; *tail; tail = strchrnul(tail + 1, '/'))
			try_in_and_close(attempt, open_directory_in(place->sysroot, tail), true);
		try_in_and_close(attempt, open_directory_in(place->sysroot, "/"), true);
	}
	if (!place->sysroot || was_recorded_here(place->origin))
		try_here(attempt, directory);
}

int place_open_map(const struct place *place, enum place_problem *problem)
{
	char name[sizeof("perf-4294967295.map")];
	struct attempt attempt = { place, name, 0, -1, PLACE_MISSING };

	snprintf(name, sizeof(name), "perf-%" PRIu32 ".map", place->own_pid);
	if (place->origin->is_live)
		try_in(&attempt, place->tmp_fd, false);
	else
		try_saved(&attempt, "/tmp");
	/* Tools outside a container copy its map to here, under the pid that it has here. */
	snprintf(name, sizeof(name), "perf-%" PRIu32 ".map", place->pid);
	if (place->origin->is_live)
		try_here(&attempt, "/tmp");
	*problem = attempt.problem;
	return attempt.fd;
}

int place_open_dump(const struct place *place, const char *path,
		    const struct file_identity *identity, enum place_problem *problem)
{
	struct str name = str_basename(str_from(path));
	int len = (int)(name.ptr - path);
	char *directory = xasprintf("%.*s", len > 1 ? len - 1 : 1, len ? path : ".");
	struct attempt attempt = { place, name.ptr, identity->inode, -1, PLACE_MISSING };

	if (place->origin->is_live) {
		try_in_and_close(&attempt, open_own_directory(place, directory), false);
		try_here(&attempt, directory);
	} else {
		try_saved(&attempt, directory);
	}
	free(directory);
	*problem = attempt.problem;
	return attempt.fd;
}

bool place_read_memory(const struct place *place, uint64_t addr, void *data, size_t len)
{
	return place->origin->is_live && procfs_read_memory(place->pid, addr, data, len);
}

bool place_was_given(const struct place *place, const char *text)
{
	static const char *const names[] = { "cmdline", "environ" };
	bool found = str_find(buf_str(&place->origin->arguments), str_from(text));

	for (size_t i = 0; i < ARRAY_LEN(names) && !found && place->origin->is_live; i++) {
		struct buf words = procfs_read("/proc/%" PRIu32 "/%s", place->pid, names[i]);

		found = str_find(buf_str(&words), str_from(text));
		buf_deinit(&words);
	}
	return found;
}
