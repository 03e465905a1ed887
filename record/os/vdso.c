#include "record/os/vdso.h"

#include <elf.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/elf/elf_view.h"
#include "record/os/mapped_file.h"
#include "record/os/proc_maps.h"
#include "record/os/procfs.h"

#define IMAGE_SIZE_MAX ((size_t)1 << 20)

bool vdso_fits_address(struct str image, uint64_t addr)
{
	return elf_view_is_elf(image) && (image.ptr[EI_CLASS] == ELFCLASS64) == (addr > UINT32_MAX);
}

static void copy_from_process(uint32_t pid, const struct map_event *map, struct buf *image)
{
	size_t len = map->len < IMAGE_SIZE_MAX ? (size_t)map->len : IMAGE_SIZE_MAX;

	if (procfs_read_memory(pid, map->start, buf_reserve(image, len), len))
		image->len = len;
}

#ifdef __x86_64__
#define ARCH_MAP_VDSO_32 0x2002

/* The kernel gives a process the other image once it has neither its own nor that one's data. */
static size_t swap_own_image(char *room)
{
	size_t len = 0;

	for (int is_swapped = 0; is_swapped < 2; is_swapped++) {
		struct buf maps = proc_maps_read(0);
		struct maps_line line;

		for (struct str rest = buf_str(&maps); proc_maps_next(&rest, &line);) {
			struct map_event map = line.map;
			/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
			void *start = (void *)map.start;
			bool is_image = str_equal(map.path, STR(VDSO_PATH));
			if (!is_swapped && (is_image || str_starts_with(map.path, STR("[vvar"))))
				munmap(start, map.len);
			else if (is_image && map.len <= IMAGE_SIZE_MAX)
				memcpy(room, start, len = map.len);
		}
		buf_deinit(&maps);
		if (!is_swapped)
			syscall(SYS_arch_prctl, ARCH_MAP_VDSO_32, 0);
	}
	return len;
}

/* For when no 32-bit process is at hand. It takes a child, which cannot tell the time afterwards.
 */
static void copy_from_kernel(struct buf *image)
{
	struct {
		size_t len;
		char bytes[IMAGE_SIZE_MAX];
	} *shared = mmap(NULL, sizeof(*shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
			 -1, 0);

	if (shared == MAP_FAILED)
		return;

	pid_t child = fork();
	if (!child) {
		shared->len = swap_own_image(shared->bytes);
		_exit(0);
	}
	while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
		continue;
	buf_add(image, (struct str){ shared->bytes, shared->len });
	munmap(shared, sizeof(*shared));
}
#else
static void copy_from_kernel(struct buf *image)
{
}
#endif

static bool keep_if_fitting(struct buf *image, const struct map_event *map)
{
	if (!vdso_fits_address(buf_str(image), map->start))
		image->len = 0;
	return image->len;
}

struct buf vdso_copy(uint32_t pid, const struct map_event *map)
{
	struct buf image = { 0 };

	buf_add(&image, elf_view_own_vdso());
	if (keep_if_fitting(&image, map))
		return image;
	/* The kernel's own is the safer: a process can put anything where its vDSO was. */
	copy_from_kernel(&image);
	if (!keep_if_fitting(&image, map) && pid) {
		copy_from_process(pid, map, &image);
		keep_if_fitting(&image, map);
	}
	return image;
}
