/*
 * For LD_PRELOAD: makes allocation number $FAIL_AT fail, in the program or in any library. The
 * count is kept in the file $ALLOCATIONS, so that forked children share it and it outlasts any
 * exit. After the count, the file has the path of the library that asked in vain.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *glibc_malloc(size_t size) __asm__("__libc_malloc");
void *glibc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *glibc_realloc(void *old, size_t size) __asm__("__libc_realloc");
void *glibc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");

#define FILE_SIZE 1024
#define fails() fails_for(__builtin_return_address(0))

static uint32_t *counter;
static unsigned long fail_at;

__attribute__((constructor)) static void start(void)
{
	const char *path = getenv("ALLOCATIONS"), *number = getenv("FAIL_AT");
	int fd = path && number ? open(path, O_RDWR | O_CREAT, 0600) : -1;

	if (fd < 0 || ftruncate(fd, FILE_SIZE) < 0)
		abort();
	fail_at = strtoul(number, NULL, 10);
	counter = mmap(NULL, FILE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	memset(counter, 0, FILE_SIZE);
	close(fd);
	/* Programs that this one starts are not under test. */
	unsetenv("LD_PRELOAD");
}

static bool fails_for(const void *caller)
{
	Dl_info info;

	if (!counter || __atomic_add_fetch(counter, 1, __ATOMIC_RELAXED) != fail_at)
		return false;
	if (dladdr(caller, &info))
		strncpy((char *)(counter + 1), info.dli_fname, FILE_SIZE - sizeof(*counter) - 1);
	errno = ENOMEM;
	return true;
}

void *malloc(size_t size)
{
	return fails() ? NULL : glibc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
	return fails() ? NULL : glibc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
	return fails() ? NULL : glibc_realloc(ptr, size);
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return fails() ? NULL : glibc_memalign(alignment, size);
}
