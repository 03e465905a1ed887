#include "record/output/kallsyms_cache.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/hash.h"
#include "lib/elf/kallsyms.h"
#include "lib/io/fd.h"
#include "lib/symbols/section_cache.h"
#include "record/os/procfs.h"

/* It shows whether this user sees addresses. */
#define START_LEN 1024
#define BOOT_ID_LEN 36

/* Of the entry that holds the text's length. The text's own key has that as its size. */
static bool find_key(struct section_key *ret)
{
	struct buf identity = procfs_read("/proc/sys/kernel/random/boot_id");
	int fd = open("/proc/kallsyms", O_RDONLY | O_CLOEXEC);
	char start[START_LEN];
	bool is_known = identity.len >= BOOT_ID_LEN && fd >= 0 &&
			read(fd, start, sizeof(start)) == sizeof(start);

	if (is_known) {
		buf_add(&identity, (struct str){ start, sizeof(start) });

		XXH128_hash_t hash = XXH3_128bits(identity.data, identity.len);
		*ret = (struct section_key){ { hash.high64, hash.low64 }, sizeof(uint64_t) };
	}
	if (fd >= 0)
		close(fd);
	buf_deinit(&identity);
	return is_known;
}

static struct section_key key_of_text(struct section_key key, uint64_t len)
{
	return (struct section_key){ { key.hash[0], ~key.hash[1] }, len };
}

void kallsyms_cache_unmap(struct str text)
{
	if (text.len)
		munmap((void *)text.ptr, text.len + 1);
}

static struct str map(int dir_fd, struct section_key key)
{
	const char *bytes = section_cache_map(dir_fd, &key);

	return bytes ? (struct str){ bytes, key.size } : STR("");
}

struct str kallsyms_cache_map(void)
{
	struct section_key key;
	int dir_fd = find_key(&key) ? section_cache_open() : -1;

	if (dir_fd < 0)
		return STR("");

	struct str length = map(dir_fd, key), text = STR("");
	if (length.len)
		text = map(dir_fd, key_of_text(key, *(const uint64_t *)(const void *)length.ptr));
	kallsyms_cache_unmap(length);
	close(dir_fd);
	return text;
}

static void store(int dir_fd, struct section_key key, struct str bytes)
{
	int fd = section_cache_begin(dir_fd, &key, SECTION_CACHE_SIZE_MAX);

	if (fd >= 0 && fd_write_all(fd, bytes) < 0) {
		close(fd);
	} else if (fd >= 0) {
		bytes.ptr = section_cache_commit(dir_fd, fd, &key, SECTION_CACHE_SIZE_MAX);
		kallsyms_cache_unmap(bytes.ptr ? bytes : STR(""));
	}
}

void kallsyms_cache_store(struct str text)
{
	struct section_key key;

	text = kallsyms_own_code(text);

	uint64_t len = text.len;
	int dir_fd = len && find_key(&key) ? section_cache_open() : -1;
	if (dir_fd < 0)
		return;
	store(dir_fd, key_of_text(key, len), text);
	store(dir_fd, key, (struct str){ (const char *)&len, sizeof(len) });
	close(dir_fd);
}
