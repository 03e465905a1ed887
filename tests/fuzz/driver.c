/* What libFuzzer calls. Without libFuzzer, a main() that runs the entry on each file that it is
 * given. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/diag.h"
#include "lib/base/hash.h"
#include "lib/io/fd.h"
#include "tests/fuzz/fuzz.h"

#define OUTPUT_SIZE_MAX ((off_t)1 << 20)

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct fuzz_entry *chosen;

void fuzz_fail(const char *file, int line, const char *condition)
{
	fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
	abort();
}

char *fuzz_file(struct str bytes)
{
	static int fd = -1;
	static char path[32];

	if (fd < 0) {
		fd = memfd_create("input", 0);
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	}
	fuzz_check(ftruncate(fd, 0) == 0 &&
		   pwrite(fd, bytes.ptr, bytes.len, 0) == (ssize_t)bytes.len);
	return path;
}

void fuzz_open_output(struct output *out)
{
	static int fd = -1;
	struct error err;

	if (fd < 0) {
		fd = memfd_create("output", MFD_ALLOW_SEALING);
		fuzz_check(ftruncate(fd, OUTPUT_SIZE_MAX) == 0 &&
			   fcntl(fd, F_ADD_SEALS, F_SEAL_GROW) == 0);
	}
	fuzz_check(output_open(out, "/dev/null", &err) == 0);
	fuzz_check(dup2(fd, out->fd) >= 0 && lseek(fd, 0, SEEK_SET) == 0);
}

uint64_t fuzz_choices(struct str input)
{
	return hash_str(input);
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	const char *name = getenv("ENTRY");

	diag_init("fuzz", 1);
	diag_set_quiet(true);
	for (const struct fuzz_entry *entry = fuzz_entries; entry->name; entry++) {
		if (!name)
			printf("%s %s\n", entry->name, entry->seeds);
		else if (strcmp(name, entry->name) == 0)
			chosen = entry;
	}
	if (!name)
		exit(0);
	if (!chosen)
		diag_die("there is no entry called %s", name);
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	chosen->run((struct str){ size ? (const char *)data : "", size }, chosen);
	return 0;
}

#ifndef WITH_LIBFUZZER
int main(int argc, char **argv)
{
	LLVMFuzzerInitialize(&argc, &argv);
	for (int i = 1; i < argc; i++) {
		struct buf bytes = { 0 };

		fuzz_check(read_whole_file(argv[i], &bytes) == 0);

		/* A block of the exact size lets ASan see a read past the end. */
		uint8_t *exact = memcpy(xmalloc(bytes.len), buf_cstr(&bytes), bytes.len);
		LLVMFuzzerTestOneInput(exact, bytes.len);
		free(exact);
		buf_deinit(&bytes);
	}
	return 0;
}
#endif
