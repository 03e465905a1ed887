#include "record/os/file_guard.h"

#include <signal.h>

#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/clock.h"
#include "lib/base/str.h"
#include "lib/io/fd.h"

/* Copying takes a millisecond for every two megabytes, while the rings fill. */
#define COPY_SIZE_MAX ((off_t)8 << 20)
#define ALL_COPIES_SIZE_MAX ((off_t)64 << 20)

static uintptr_t page_size;
static off_t copied;

static void on_bus_error(int signo, siginfo_t *info, void *context)
{
	char *page = (char *)info->si_addr - (uintptr_t)info->si_addr % page_size;

	if (info->si_code != BUS_ADRERR ||
	    mmap(page, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
		    MAP_FAILED) {
		signal(SIGBUS, SIG_DFL);
		raise(SIGBUS);
	}
}

void file_guard_install(void)
{
	page_size = (uintptr_t)sysconf(_SC_PAGESIZE);
	sigaction(SIGBUS,
		  &(struct sigaction){ .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO },
		  NULL);
}

uint64_t file_guard_change_time(const char *path, uint64_t inode)
{
	struct stat st;

	if (stat(path, &st) < 0 || (uint32_t)st.st_ino != (uint32_t)inode)
		return 0;
	return timespec_ns(st.st_mtim);
}

/* Package managers put a new file in the old one's place. A chroot's /usr may be unmounted. */
static bool is_of_system(const struct stat *st, const char *path)
{
	struct stat own;

	return (str_starts_with(str_from(path), STR("/usr/lib")) ||
		str_starts_with(str_from(path), STR("/usr/bin/"))) &&
	       stat(path, &own) == 0 && is_same_file(st, &own);
}

bool file_guard_may_be_unmounted(int fd, const char *path)
{
	struct stat st, root;

	return fstat(fd, &st) == 0 && stat("/", &root) == 0 && st.st_dev != root.st_dev &&
	       !is_of_system(&st, path);
}

int file_guard_copy(int fd, const char *path)
{
	struct stat st;

	if (fstat(fd, &st) < 0 || is_of_system(&st, path) || st.st_size > COPY_SIZE_MAX ||
	    copied + st.st_size > ALL_COPIES_SIZE_MAX)
		return fd;

	int copy = memfd_create("binary", MFD_CLOEXEC);
	if (copy < 0)
		return fd;

	bool is_whole = sendfile(copy, fd, &(off_t){ 0 }, st.st_size) == st.st_size;
	copied += is_whole ? st.st_size : 0;
	close(is_whole ? fd : copy);
	return is_whole ? copy : fd;
}

void file_guard_forget_copy(uint64_t size)
{
	copied -= (off_t)size;
}
