#include "record/import/data_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/host.h"
#include "lib/io/fd.h"

#define READ_SIZE STEP_SIZE(256 << 10)

int data_file_open(struct data_file *file, const char *path, struct error *err)
{
	*file = (struct data_file){ .fd = -1 };
	if (stream_open(path, STREAM_BYTES, &file->stream, err) < 0)
		return -1;
	file->name = stream_name(file->stream);
	return 0;
}

void data_file_close(struct data_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	stream_close(file->stream);
	buf_deinit(&file->buffer);
}

static ssize_t read_more(struct data_file *file, struct error *err)
{
	buf_consume(&file->buffer, file->taken);
	file->taken = 0;

	char *room = buf_reserve(&file->buffer, READ_SIZE);
	uint64_t from = file->offset + file->buffer.len;
	ssize_t got = 0;

	if (file->fd < 0)
		got = stream_read(file->stream, room, READ_SIZE, err);
	else if (from < file->size &&
		 (got = pread(file->fd, room, READ_SIZE, (off_t)(file->fd_start + from))) < 0)
		error_format(err, "%s: cannot read: %s", file->name, strerror(errno));
	if (got > 0)
		file->buffer.len += got;
	if (got > 0 && file->fd >= 0)
		stream_show_position(file->stream, from);
	return got;
}

int data_file_peek(struct data_file *file, size_t size, struct str *ret, struct error *err)
{
	ssize_t got = 1;

	while (got > 0 && file->buffer.len - file->taken < size)
		got = read_more(file, err);
	*ret = str_skip(buf_str(&file->buffer), file->taken);
	if (ret->len > size)
		ret->len = size;
	return got < 0 ? -1 : 0;
}

int data_file_read(struct data_file *file, size_t size, struct str *ret, struct error *err)
{
	int status = data_file_peek(file, size, ret, err);

	file->taken += ret->len;
	file->offset += ret->len;
	return status;
}

int data_file_skip(struct data_file *file, uint64_t size, struct error *err)
{
	for (struct str skipped; size; size -= skipped.len) {
		if (data_file_read(file, size < READ_SIZE ? size : READ_SIZE, &skipped, err) < 0)
			return -1;
		if (!skipped.len)
			return 0;
	}
	return 1;
}

static int copy_to_temporary_file(struct data_file *file, struct error *err)
{
	int fd = host_temporary_file(0);
	int status = fd;
	struct str bytes;

	while (status >= 0) {
		if (data_file_read(file, READ_SIZE, &bytes, err) < 0) {
			close(fd);
			return -1;
		}
		if (!bytes.len)
			return fd;
		status = fd_write_all(fd, bytes);
	}

	int cause = errno;
	error_format(err, "%s: cannot keep a copy in %s: %s; set TMPDIR, or name an unpacked file",
		     file->name, host_temporary_directory(), strerror(cause));
	if (fd >= 0)
		close(fd);
	return -1;
}

int data_file_make_seekable(struct data_file *file, struct error *err)
{
	int fd = stream_dup_plain_file(file->stream, &file->fd_start);
	struct stat st;

	if (fd < 0 && (fd = copy_to_temporary_file(file, err)) < 0)
		return -1;
	file->fd = fd;
	if (fstat(fd, &st) < 0)
		return error_set(err, "%s: cannot read: %s", file->name, strerror(errno));
	file->size = st.st_size - file->fd_start;
	data_file_seek(file, 0);
	return 0;
}

void data_file_seek(struct data_file *file, uint64_t offset)
{
	file->offset = offset;
	file->buffer.len = file->taken = 0;
}

void data_file_locate(const struct data_file *file, uint64_t offset, struct error *err)
{
	error_format(err,
		     "%s: offset %#" PRIx64 ": %s; the file is damaged, so copy or record it again",
		     file->name, offset, err->text);
}
