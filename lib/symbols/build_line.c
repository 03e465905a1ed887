#include "lib/symbols/build_line.h"

#include <inttypes.h>

#include "lib/base/hash.h"

void build_add_id(struct buf *text, const struct build_id *id)
{
	size_t len = id->len < BUILD_ID_PERF_LEN ? id->len : BUILD_ID_PERF_LEN;

	while (len % 4 == 0 && len > 4 && memcmp(id->bytes + len - 4, "\0\0\0", 4) == 0)
		len -= 4;
	buf_add(text, STR(BUILD_BY_ID));
	for (size_t i = 0; i < len; i++)
		buf_printf(text, "%02x", id->bytes[i]);
}

void build_add_file(struct buf *text, Elf *elf)
{
	struct build_id id = elf_file_build_id(elf);
	struct elf_section code;

	if (id.len)
		build_add_id(text, &id);
	else
		buf_printf(text, BUILD_BY_CODE "%016" PRIx64,
			   hash_str(elf_file_find_section(elf, ".text", &code)
					    ? elf_section_bytes(&code)
					    : elf_file_bytes(elf)));
}
