#include "lib/io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/diag.h"
#include "lib/base/temp_file.h"
#include "lib/io/fd.h"

#define SYMLINK_DEPTH_MAX 40
#define PRIVATE_MODE 0600

/* The directory part with its final '/'; empty for a bare name. */
static struct str directory_of(const char *path)
{
	struct str whole = str_from(path);

	return str_take(whole, whole.len - str_basename(whole).len);
}

/* Replacing a symbolic link would cut it, so find the file it names, which need not exist. */
static char *follow_links(const char *path)
{
	char *current = xstrdup(path);
	char target[PATH_MAX];

	for (int depth = 0; depth < SYMLINK_DEPTH_MAX; depth++) {
		ssize_t len = readlink(current, target, sizeof(target));
		if (len <= 0)
			break;

		struct str dir = target[0] == '/' ? STR("") : directory_of(current);
		char *next = xasprintf("%.*s%.*s", (int)dir.len, dir.ptr, (int)len, target);
		free(current);
		current = next;
	}
	return current;
}

static void choose_temp_path(struct output *out)
{
	struct str dir = directory_of(out->final_path);

	out->temp_path = xasprintf("%.*s.pflame-%d-%llx", (int)dir.len, dir.ptr, (int)getpid(),
				   (unsigned long long)monotonic_ns());
	temp_file_keep(out->temp_path);
}

/* A file with no name leaves nothing behind, however the tool ends. Naming it needs /proc. */
static int open_replacement(struct output *out)
{
	struct str dir = directory_of(out->final_path);
	char *dir_path = xasprintf("%.*s.", (int)dir.len, dir.ptr);
	mode_t mode = out->is_private ? PRIVATE_MODE : 0666;
	int fd = access("/proc/self/fd", X_OK) == 0
			 ? open(dir_path, O_TMPFILE | O_WRONLY | O_CLOEXEC, mode)
			 : -1;

	free(dir_path);
	if (fd >= 0)
		return fd;
	choose_temp_path(out);
	return open(out->temp_path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, mode);
}

static bool names_a_descriptor(const char *path)
{
	struct str name = str_from(path);

	return str_starts_with(name, STR("/dev/std")) || str_starts_with(name, STR("/dev/fd/")) ||
	       str_starts_with(name, STR("/proc/self/fd/"));
}

static int open_path(struct output *out, const char *path)
{
	struct stat old;
	bool exists = stat(path, &old) == 0;

	if (!exists && (errno != ENOENT || !*path))
		return -1;
	if (exists && !S_ISREG(old.st_mode))
		return open(path, O_WRONLY | O_CLOEXEC);
	/* The shell has already emptied such a file, unless it was told to append. */
	if (exists && names_a_descriptor(path))
		return open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (exists && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) < 0)
		return -1;

	out->final_path = follow_links(path);
	int fd = open_replacement(out);
	if (fd >= 0 && exists && !out->is_private) {
		/* Only root may give a file away; for others the new file is simply their own. */
		(void)!fchown(fd, old.st_uid, old.st_gid);
		fchmod(fd, old.st_mode & 0777);
	}
	return fd;
}

static int open_output(struct output *out, const char *path, bool is_private, struct error *err)
{
	bool is_stdout = !path || strcmp(path, "-") == 0;

	*out = (struct output){ .name = xstrdup(is_stdout ? "standard output" : path),
				.is_private = is_private };
	out->fd = is_stdout ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3) : open_path(out, path);
	if (out->fd < 0) {
		error_format(err, "%s: cannot write: %s%s", out->name, strerror(errno),
			     out->final_path ? "; its directory must exist and be writable" : "");
		output_discard(out);
		return -1;
	}
	fd_widen_pipe(out->fd);
	return 0;
}

int output_open(struct output *out, const char *path, struct error *err)
{
	return open_output(out, path, false, err);
}

int output_open_private(struct output *out, const char *path, struct error *err)
{
	struct stat st;

	if (open_output(out, path, true, err) < 0)
		return -1;
	/* The shell may have made the file. FAT, on a memory card, has no modes to set. */
	if (fstat(out->fd, &st) == 0 && S_ISREG(st.st_mode) && fchmod(out->fd, PRIVATE_MODE) < 0 &&
	    (st.st_mode & (S_IRGRP | S_IROTH)))
		diag_warn("%s: others may read it, as its mode cannot be set: %s", out->name,
			  strerror(errno));
	return 0;
}

bool output_replaces(const struct output *out, const struct stat *file)
{
	struct stat old;

	return out->final_path && stat(out->final_path, &old) == 0 && is_same_file(&old, file);
}

void output_flush(struct output *out)
{
	if (!out->write_errno && fd_write_all(out->fd, buf_str(&out->buf)) < 0)
		out->write_errno = errno;
	out->buf.len = 0;
}

static int close_and_replace(struct output *out)
{
	int fd = out->fd;

	/* linkat() cannot replace a file, so the new one takes a passing name first. */
	if (out->final_path && !out->temp_path) {
		char source[32];

		snprintf(source, sizeof(source), "/proc/self/fd/%d", fd);
		choose_temp_path(out);
		if (linkat(AT_FDCWD, source, AT_FDCWD, out->temp_path, AT_SYMLINK_FOLLOW) < 0)
			return -1;
	}
	out->fd = -1;
	if (close(fd) < 0)
		return -1;
	return out->final_path ? rename(out->temp_path, out->final_path) : 0;
}

int output_commit(struct output *out, struct error *err)
{
	output_flush(out);
	if (!out->write_errno && close_and_replace(out) < 0)
		out->write_errno = errno;
	if (out->failure)
		error_format(err, "%s", out->failure);
	else if (out->write_errno)
		error_format(err, "%s: cannot write: %s", out->name, strerror(out->write_errno));
	output_discard(out);
	return out->write_errno ? -1 : 0;
}

void output_fail(struct output *out, const struct error *cause)
{
	if (out->write_errno)
		return;
	out->write_errno = ECANCELED;
	out->failure = xstrdup(cause->text);
}

void output_discard(struct output *out)
{
	if (out->fd >= 0)
		close(out->fd);
	if (out->temp_path)
		unlink(out->temp_path);
	temp_file_forget(out->temp_path);
	buf_deinit(&out->buf);
	free(out->name);
	free(out->final_path);
	free(out->temp_path);
	free(out->failure);
	*out = (struct output){ .fd = -1, .write_errno = out->write_errno };
}
