/*
 * The second opinion: libunwind reads .eh_frame and steps by itself, on the same stack copies. Code
 * that has no entry in .eh_frame_hdr, where libunwind would only guess, is left to our rules, as is
 * all but x86-64 code: on aarch64, version 1.6 takes the link register for the program counter.
 */
#if __has_include(<libunwind.h>)
#include <libunwind.h>
#endif

#include "lib/symbols/frame_table.h"
#include "record/unwind/unwind.h"

/* LLVM has a library of the same name, which lacks this macro and unwinds only its own process. */
#ifndef UNW_VERSION_MAJOR

const struct unwinder unwinder_libunwind = { .name = "libunwind" };

#else

#define CACHE_SLOTS 16384

/* Exported for remote unwinders, but in no public header. */
#define dwarf_search_unwind_table UNW_OBJ(dwarf_search_unwind_table)
extern int dwarf_search_unwind_table(unw_addr_space_t space, unw_word_t ip, unw_dyn_info_t *table,
				     unw_proc_info_t *info, int need_unwind_info, void *arg);

struct state {
	unw_addr_space_t space;
	/* libunwind caches rules by address: these are the mappings that its cache has seen. */
	struct address_space cached;
	struct unwind_frame *frame;
	/* Unlike other mappings, these have the bias from the file's addresses, not its offsets. */
	struct mapping mapping;
	unw_dyn_info_t table;
};

/* Describes the search table of .eh_frame_hdr. */
static bool find_table(const struct mapping *mapping, unw_dyn_info_t *ret)
{
	Elf *elf = mapping->module->elf;
	GElf_Phdr segment;

	if (!elf_file_next_segment(elf, PT_GNU_EH_FRAME, &(size_t){ 0 }, &segment))
		return false;

	struct frame_table table = { .header = elf_file_bytes_at(elf, segment.p_vaddr),
				     .address_size = sizeof(uint64_t) };
	struct str list = frame_table_search_list(&table);
	uint64_t header_addr = segment.p_vaddr + mapping->bias;
	if (!list.len)
		return false;
	*ret = (unw_dyn_info_t){
		.format = UNW_INFO_FORMAT_REMOTE_TABLE,
		.start_ip = mapping->start,
		.end_ip = mapping->end,
		.u.rti.segbase = header_addr,
		.u.rti.table_data = header_addr + (uint64_t)(list.ptr - table.header.ptr),
		.u.rti.table_len = list.len / sizeof(unw_word_t),
	};
	return true;
}

static int find_proc_info(unw_addr_space_t space, unw_word_t ip, unw_proc_info_t *info,
			  int need_unwind_info, void *arg)
{
	struct state *state = arg;

	return dwarf_search_unwind_table(space, ip, &state->table, info, need_unwind_info, arg);
}

static void put_unwind_info(unw_addr_space_t space, unw_proc_info_t *info, void *arg)
{
}

static int get_dyn_info_list_addr(unw_addr_space_t space, unw_word_t *addr, void *arg)
{
	return -UNW_ENOINFO;
}

static int access_mem(unw_addr_space_t space, unw_word_t addr, unw_word_t *value, int write,
		      void *arg)
{
	struct state *state = arg;
	struct str bytes =
		elf_file_bytes_at(state->mapping.module->elf, addr - state->mapping.bias);
	uint64_t word = 0;

	if (bytes.len)
		memcpy(&word, bytes.ptr, bytes.len < sizeof(word) ? bytes.len : sizeof(word));
	else if (!stack_read(&state->frame->stack, addr, &word))
		return -UNW_EINVAL;
	*value = word;
	return write ? -UNW_EINVAL : 0;
}

/* libunwind numbers general registers as DWARF does. */
static int access_reg(unw_addr_space_t space, unw_regnum_t reg, unw_word_t *value, int write,
		      void *arg)
{
	const struct unwind_frame *frame = ((struct state *)arg)->frame;

	if (write || !registers_has(&frame->regs, reg))
		return -UNW_EBADREG;
	/* A new cursor takes its address as exact. */
	*value = frame->regs.values[reg] - (reg == frame->arch->pc_reg && frame->pc_is_return_addr);
	return 0;
}

static int access_fpreg(unw_addr_space_t space, unw_regnum_t reg, unw_fpreg_t *value, int write,
			void *arg)
{
	return -UNW_EBADREG;
}

static void *create(void)
{
	static unw_accessors_t accessors = {
		.find_proc_info = find_proc_info,
		.put_unwind_info = put_unwind_info,
		.get_dyn_info_list_addr = get_dyn_info_list_addr,
		.access_mem = access_mem,
		.access_reg = access_reg,
		.access_fpreg = access_fpreg,
	};
	struct state *state = xcalloc(1, sizeof(*state));

	state->space = must_allocate(unw_create_addr_space(&accessors, 0));
	unw_set_caching_policy(state->space, UNW_CACHE_GLOBAL);
	unw_set_cache_size(state->space, CACHE_SLOTS, 0);
	return state;
}

static void destroy(void *arg)
{
	struct state *state = arg;

	unw_destroy_addr_space(state->space);
	address_space_deinit(&state->cached);
	free(state);
}

/* Empties libunwind's cache if it knows other code at these addresses. */
static void enter_mapping(struct state *state, const struct mapping *mapping)
{
	vec_foreach (seen, &state->cached.mappings) {
		if (seen->start >= mapping->end || seen->end <= mapping->start)
			continue;
		if (seen->module != mapping->module || seen->bias != mapping->bias) {
			unw_flush_cache(state->space, 0, 0);
			state->cached.mappings.count = 0;
		}
	}
	address_space_map(&state->cached, *mapping);
	state->mapping = *mapping;
}

static bool was_popped(unw_cursor_t *cursor, int reg, const struct stack_copy *stack)
{
	unw_save_loc_t place;

	return unw_get_save_loc(cursor, reg, &place) == 0 && place.type == UNW_SLT_MEMORY &&
	       place.u.addr < stack->start_addr;
}

static bool step(void *arg, struct unwind_frame *frame)
{
	const struct arch *arch = frame->arch;
	uint64_t pc = frame->regs.values[arch->pc_reg];
	struct mapping mapping = *address_space_find(frame->space, pc - frame->pc_is_return_addr);
	struct registers caller = { 0 };
	struct state *state = arg;
	unw_proc_info_t info;
	unw_cursor_t cursor;

	mapping.bias = pc - (frame->pc_is_return_addr && !frame->site->rule.is_signal_frame) -
		       frame->site->addr;
	if (arch != arch_native() || arch != &arch_x86_64 ||
	    frame->site->rule.kind != RULE_EH_FRAME || !find_table(&mapping, &state->table))
		return unwinder_rules.step(NULL, frame);
	enter_mapping(state, &mapping);
	state->frame = frame;
	/* Just after some system calls, our rule comes from the instruction before. */
	if (!frame->pc_is_return_addr &&
	    unw_get_proc_info_by_ip(state->space, pc, &info, state) < 0)
		return unwinder_rules.step(NULL, frame);
	if (unw_init_remote(&cursor, state->space, state) < 0 || unw_step(&cursor) < 0)
		return false;

	for (uint8_t reg = 0; reg < arch->reg_count; reg++) {
		bool is_callee_saved = arch->callee_saved >> reg & 1;
		unw_word_t value;

		if (!is_callee_saved && reg != arch->sp_reg && reg != arch->pc_reg &&
		    !frame->site->rule.is_signal_frame)
			continue;
		if (unw_get_reg(&cursor, reg, &value) == 0)
			registers_set(&caller, reg, value);
		else if (is_callee_saved && registers_has(&frame->regs, reg) &&
			 was_popped(&cursor, reg, &frame->stack))
			registers_set(&caller, reg, frame->regs.values[reg]);
	}
	frame->regs = caller;
	return true;
}

const struct unwinder unwinder_libunwind = { "libunwind", create, destroy, step };

#endif
