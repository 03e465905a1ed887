#include "lib/symbols/stub_slots.h"

#include "lib/base/cursor.h"
#include "lib/base/host.h"

#define AARCH64_BTI 0xd503245f
#define THUMB_TO_ARM 0x4778

size_t stub_alignment(uint16_t machine)
{
	return machine == EM_386 ? 8 : machine == EM_AARCH64 || machine == EM_ARM ? 4 : 0;
}

/* jmp *SLOT, or jmp *OFFSET(%ebx) */
static bool i386_slot(struct cursor cur, uint64_t got_addr, uint64_t *ret)
{
	str_cut_prefix(&cur.rest, STR("\xf3\x0f\x1e\xfb"));

	bool is_relative = str_cut_prefix(&cur.rest, STR("\xff\xa3"));
	if (!is_relative && !str_cut_prefix(&cur.rest, STR("\xff\x25")))
		return false;
	*ret = (uint32_t)(cursor_u32(&cur) + (is_relative ? got_addr : 0));
	return !cur.failed;
}

/* adrp x16, PAGE; ldr x17, [x16, #OFFSET] */
static bool aarch64_slot(struct cursor cur, uint64_t addr, uint64_t *ret)
{
	uint32_t page = cursor_u32(&cur);

	if (page == AARCH64_BTI) {
		page = cursor_u32(&cur);
		addr += sizeof(page);
	}

	uint32_t load = cursor_u32(&cur);
	int64_t pages = (int32_t)((page >> 5 & 0x7ffff) << 13 | (page >> 29 & 3) << 11) >> 11;
	*ret = ((addr >> 12) + (uint64_t)pages) << 12 | (load >> 10 & 0x1ff) << 3;
	return (page & 0x9f00001f) == 0x90000010 && (load & 0xffc003ff) == 0xf9400211;
}

/* add ip, pc, #A; add ip, ip, #B, once or more; ldr pc, [ip, #C]! */
static bool arm_slot(struct cursor cur, uint64_t addr, uint64_t *ret)
{
	struct cursor half = cur;

	if (cursor_u16(&half) == THUMB_TO_ARM)
		addr += cursor_bytes(&cur, sizeof(uint32_t)).len;

	uint32_t op = cursor_u32(&cur), slot = (uint32_t)addr + 8;
	if (op >> 12 != 0xe28fc)
		return false;
	do {
		unsigned turn = op >> 7 & 30;

		slot += (op & 0xff) >> turn | (op & 0xff) << (-turn & 31);
		op = cursor_u32(&cur);
	} while (op >> 12 == 0xe28cc);
	*ret = slot + (op & 0xfff);
	return op >> 12 == 0xe5bcf;
}

bool stub_slot(const GElf_Ehdr *header, struct str code, uint64_t addr, uint64_t got_addr,
	       uint64_t *ret)
{
	bool is_big_endian = header->e_machine == EM_ARM &&
			     header->e_ident[EI_DATA] == ELFDATA2MSB &&
			     !(header->e_flags & EF_ARM_BE8);
	struct cursor cur = { code, .swap = is_big_endian != HOST_IS_BIG_ENDIAN };

	if (header->e_machine == EM_386)
		return i386_slot(cur, got_addr, ret);
	return header->e_machine == EM_ARM ? arm_slot(cur, addr, ret)
					   : aarch64_slot(cur, addr, ret);
}
