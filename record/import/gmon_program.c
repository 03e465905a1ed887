#include "record/import/gmon_program.h"

#include <endian.h>
#include <errno.h>

#include "lib/base/cursor.h"
#include "lib/symbols/elf_symbols.h"
#include "record/process/module_finder.h"

/* glibc rounds a histogram's ends to 4 bytes, and opgprof to 8 at most. */
#define RANGE_SLACK 16
#define LIBC_ALIGNMENT 4
#define PADDING_MAX 64
#define CALL_SIZE_MAX 8
#define X86_CALL 0xe8
#define X86_CALL_SIZE 5

int gmon_program_open(struct gmon_program *program, struct saved_input *input, struct error *err)
{
	char *path = xrealpath(input->settings->exe);

	*program =
		(struct gmon_program){ .sites = &input->session->sites, .naming = input->naming };
	if (!path)
		return error_set(err, "%s: %s", input->settings->exe, strerror(errno));
	program->module = modules_get(&input->session->modules,
				      &(struct map_event){ .path = str_from(path) });
	free(path);
	finder_open_here(program->module);
	if (!gelf_getehdr(program->module->elf, &program->header))
		return error_set(err, "%s: not an ELF file", input->settings->exe);
	program->word_size = program->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	program->swap = elf_file_is_swapped(program->module->elf);
	return 0;
}

static bool rounds_up_to(uint64_t addr, uint64_t rounded)
{
	return addr && rounded - addr < LIBC_ALIGNMENT;
}

/* Linkers differ on where etext is, and a stripped file does not say. */
static bool may_be_etext(Elf *elf, uint64_t high)
{
	uint64_t etext = elf_symbols_address(elf, "etext");
	GElf_Phdr segment;

	if (etext)
		return rounds_up_to(etext, high);
	for (struct elf_section section = { 0 }; elf_file_next_section(elf, &section);) {
		if ((section.header.sh_flags & SHF_EXECINSTR) &&
		    rounds_up_to(section.header.sh_addr + section.header.sh_size, high))
			return true;
	}
	for (size_t i = 0; elf_file_next_segment(elf, PT_LOAD, &i, &segment);) {
		if (rounds_up_to(segment.p_vaddr + segment.p_memsz, high))
			return true;
	}
	return false;
}

bool gmon_program_fits_range(const struct gmon_program *program, uint64_t low, uint64_t high,
			     bool is_from_libc)
{
	Elf *elf = program->module->elf;
	uint64_t start = UINT64_MAX, end = 0;
	GElf_Phdr segment;
	size_t i = 0;

	while (elf_file_next_segment(elf, PT_LOAD, &i, &segment)) {
		if (segment.p_vaddr < start)
			start = segment.p_vaddr;
		if (segment.p_vaddr + segment.p_memsz > end)
			end = segment.p_vaddr + segment.p_memsz;
	}

	/* Firmware has its own start-up code, and may watch all of its flash memory. */
	i = 0;
	if (!elf_file_next_segment(elf, PT_NOTE, &i, &segment))
		return low < end && high > start;
	if (low + RANGE_SLACK < start || high > end + RANGE_SLACK)
		return false;
	/* From either of these, libc watches up to etext, which nearly every rebuild moves. */
	if (is_from_libc && (low == start || low == program->header.e_entry))
		return may_be_etext(elf, high);
	return true;
}

bool gmon_program_may_return_to(const struct gmon_program *program, uint64_t addr)
{
	const struct module *module = program->module;
	struct str code = elf_file_bytes_at(module->elf, addr - CALL_SIZE_MAX);

	if (!module->arch || arch_has_link_register(module->arch) || code.len < CALL_SIZE_MAX)
		return elf_file_bytes_at(module->elf, addr - 1).len > 0;
	return module->arch->ends_with_call(str_take(code, CALL_SIZE_MAX), 0);
}

const struct site *gmon_program_function(struct gmon_program *program, uint64_t addr)
{
	struct sites *sites = program->sites;

	for (uint64_t back = 0; back < PADDING_MAX && back <= addr; back++) {
		struct site probe = { .module = program->module, .addr = addr - back };
		uint64_t start;

		if (naming_function_start(program->naming, &probe, &start))
			return sites_get_function(sites, program->module, start);
	}
	return sites_get_function(sites, program->module, addr);
}

static bool is_x86_call_to(const struct gmon_program *program, uint64_t return_addr,
			   uint64_t target)
{
	struct cursor cur = {
		.rest = elf_file_bytes_at(program->module->elf, return_addr - X86_CALL_SIZE),
		.swap = program->swap,
	};

	return cursor_u8(&cur) == X86_CALL && return_addr + (int32_t)cursor_u32(&cur) == target;
}

const struct site *gmon_program_caller(struct gmon_program *program, uint64_t rounded_addr,
				       const struct site *callee)
{
	uint16_t machine = program->header.e_machine;
	size_t span = machine == EM_X86_64 || machine == EM_386 ? 2 * program->word_size : 0;

	/* Rounding can move the address into the function before, so look for the call itself. */
	for (size_t i = 0; i < span; i++) {
		if (is_x86_call_to(program, rounded_addr + i, callee->addr))
			return gmon_program_function(program, rounded_addr + i - 1);
	}
	return gmon_program_function(program, rounded_addr);
}
