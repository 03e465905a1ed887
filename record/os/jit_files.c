#include "record/os/jit_files.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/io/sysroot.h"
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

void jit_files_init(struct jit_files *files, uint32_t pid, const struct origin *origin,
		    const char *sysroot)
{
	*files = (struct jit_files){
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

void jit_files_deinit(struct jit_files *files)
{
	close_if_open(files->tmp_fd);
}

void jit_files_set_start(struct jit_files *files, uint64_t start_ns)
{
	files->start_ns = start_ns;
	if (files->origin->is_live)
		files->start_wall_ns = wall_ns() - (monotonic_ns() - start_ns);
}

void jit_files_set_end(struct jit_files *files, uint64_t last_sample_ns)
{
	uint64_t age_ns = last_sample_ns - files->start_ns + SAVING_SLACK_NS;

	if (files->start_ns && !files->sysroot && files->origin->saved_ns > age_ns)
		files->start_wall_ns = files->origin->saved_ns - age_ns;
}

bool jit_files_is_before_start(const struct jit_files *files, uint64_t change_ns)
{
	return change_ns + CLOCK_SLACK_NS < files->start_wall_ns;
}

void jit_files_inherit(struct jit_files *files, const struct jit_files *parent)
{
	files->first_uid = parent->first_uid;
	files->uid = parent->uid;
}

static uint64_t wall_time_of_ticks(uint64_t ticks)
{
	struct timespec since_boot;

	clock_gettime(CLOCK_BOOTTIME, &since_boot);
	return wall_ns() - timespec_ns(since_boot) + procfs_ticks_to_ns(ticks);
}

bool jit_files_is_running(struct jit_files *files)
{
	struct task_stat stat;

	if (!procfs_task_stat(files->pid, 0, &stat))
		return false;
	if (!files->was_seen) {
		files->was_seen = true;
		files->start_ticks = stat.start_ticks;
		files->start_wall_ns = wall_time_of_ticks(stat.start_ticks);
	}
	/* A first thread that ends before the others is a zombie too. */
	return stat.start_ticks == files->start_ticks &&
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

static int open_own_directory(const struct jit_files *files, const char *path)
{
	char *root = xasprintf("/proc/%" PRIu32 "/root", files->pid);
	int fd = open_directory_in(root, path);

	free(root);
	return fd;
}

void jit_files_inspect(struct jit_files *files)
{
	uint64_t number;

	if (!jit_files_is_running(files))
		return;

	struct buf status = procfs_status(files->pid);
	if (last_number(buf_str(&status), "Uid", &number))
		files->uid = (uid_t)number;
	if (last_number(buf_str(&status), "NStgid", &number) && number)
		files->own_pid = (uint32_t)number;
	if (!files->has_uid)
		files->first_uid = files->uid;
	files->has_uid = true;
	buf_deinit(&status);

	int tmp_fd = open_own_directory(files, "/tmp");
	if (tmp_fd >= 0) {
		close_if_open(files->tmp_fd);
		files->tmp_fd = tmp_fd;
	}
}

/* Root's file is no secret if anyone may read it, and a server may have been root at its start. */
static bool is_owned_rightly(const struct jit_files *files, const struct stat *st)
{
	return st->st_uid == files->uid || st->st_uid == files->first_uid ||
	       (st->st_uid == 0 && (st->st_mode & S_IROTH));
}

static enum jit_files_problem judge(const struct jit_files *files, const struct stat *st,
				    uint64_t inode, bool is_copy)
{
	if (!S_ISREG(st->st_mode))
		return JIT_FILE_NOT_PLAIN;
	if (is_copy)
		return JIT_FILE_FINE;
	/* A second name could be a hard link to a file that means something else. */
	if (st->st_nlink > 1)
		return JIT_FILE_NOT_PLAIN;
	if (!is_owned_rightly(files, st))
		return JIT_FILE_OTHER_OWNER;
	if (inode)
		return (uint32_t)st->st_ino == (uint32_t)inode ? JIT_FILE_FINE
							       : JIT_FILE_OTHER_FILE;
	return jit_files_is_before_start(files, timespec_ns(st->st_mtim)) ? JIT_FILE_STALE
									  : JIT_FILE_FINE;
}

/* What one search has come to. */
struct attempt {
	const struct jit_files *files;
	const char *name;
	uint64_t inode; /* or 0 */
	int fd;
	enum jit_files_problem problem;
};

static void try_in(struct attempt *attempt, int directory, bool is_copy)
{
	enum jit_files_problem problem = JIT_FILE_NOT_PLAIN;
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
				  ? JIT_FILE_UNREADABLE
				  : judge(attempt->files, &st, attempt->inode, is_copy);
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
	const struct jit_files *files = attempt->files;

	if (files->sysroot) {
		for (const char *tail = directory; *tail; tail = strchrnul(tail + 1, '/'))
			try_in_and_close(attempt, open_directory_in(files->sysroot, tail), true);
		try_in_and_close(attempt, open_directory_in(files->sysroot, "/"), true);
	}
	if (!files->sysroot || was_recorded_here(files->origin))
		try_here(attempt, directory);
}

int jit_files_open_map(const struct jit_files *files, enum jit_files_problem *problem)
{
	char name[sizeof("perf-4294967295.map")];
	struct attempt attempt = { files, name, 0, -1, JIT_FILE_MISSING };

	snprintf(name, sizeof(name), "perf-%" PRIu32 ".map", files->own_pid);
	if (files->origin->is_live)
		try_in(&attempt, files->tmp_fd, false);
	else
		try_saved(&attempt, "/tmp");
	/* Tools outside a container copy its map to here, under the pid that it has here. */
	snprintf(name, sizeof(name), "perf-%" PRIu32 ".map", files->pid);
	if (files->origin->is_live)
		try_here(&attempt, "/tmp");
	*problem = attempt.problem;
	return attempt.fd;
}

int jit_files_open_dump(const struct jit_files *files, const char *path,
			const struct file_identity *identity, enum jit_files_problem *problem)
{
	struct str name = str_basename(str_from(path));
	int len = (int)(name.ptr - path);
	char *directory = xasprintf("%.*s", len > 1 ? len - 1 : 1, len ? path : ".");
	struct attempt attempt = { files, name.ptr, identity->inode, -1, JIT_FILE_MISSING };

	if (files->origin->is_live) {
		try_in_and_close(&attempt, open_own_directory(files, directory), false);
		try_here(&attempt, directory);
	} else {
		try_saved(&attempt, directory);
	}
	free(directory);
	*problem = attempt.problem;
	return attempt.fd;
}

bool jit_files_read_memory(const struct jit_files *files, uint64_t addr, void *data, size_t len)
{
	return files->origin->is_live && procfs_read_memory(files->pid, addr, data, len);
}

bool jit_files_was_given(const struct jit_files *files, const char *text)
{
	static const char *const names[] = { "cmdline", "environ" };
	bool found = str_find(buf_str(&files->origin->arguments), str_from(text));

	for (size_t i = 0; i < ARRAY_LEN(names) && !found && files->origin->is_live; i++) {
		struct buf words = procfs_read("/proc/%" PRIu32 "/%s", files->pid, names[i]);

		found = str_find(buf_str(&words), str_from(text));
		buf_deinit(&words);
	}
	return found;
}
