#include "record/unwind/derive.h"

#include "record/arch/flow_rule.h"
#include "record/cfi/cfi.h"
#include "record/cfi/exidx.h"

/* More than any one instruction. */
#define LOOK_BEHIND 16
/* ld.so's entry code has no call-frame information, and in a stripped file no size either. */
#define ENTRY_CODE_SIZE 96
#define FIRST_STUB_SIZE 32
#define RISC_ENTRY_CODE_SIZE 256

/* Up to len bytes that end at addr. */
static struct str code_before(const struct module *module, uint64_t addr, uint64_t len)
{
	for (; module->elf && len; len = len > LOOK_BEHIND ? LOOK_BEHIND : len - 1) {
		struct str code = elf_file_bytes_at(module->elf, addr - len);

		if (code.len >= len)
			return str_take(code, len);
	}
	return STR("");
}

static bool find_code_section(Elf *elf, uint64_t addr, struct elf_section *ret)
{
	for (*ret = (struct elf_section){ 0 }; elf_file_next_section(elf, ret);) {
		if ((ret->header.sh_flags & SHF_EXECINSTR) &&
		    addr - ret->header.sh_addr < ret->header.sh_size)
			return true;
	}
	return false;
}

/* A download would stall the rings. */
static struct debug_search search_while_unwinding(const struct sites *sites,
						  const struct module *module)
{
	struct debug_search search = *sites->debug_search;

	search.first = module->debug_path;
	search.use_debuginfod &= !sites->origin->is_live;
	return search;
}

static bool find_function_start(struct sites *sites, struct module *module, uint64_t addr,
				uint64_t *ret)
{
	if (!module->functions) {
		sites->own_options.debug_search = search_while_unwinding(sites, module);
		module->functions = symbolizer_create(module->elf, module_file_path(module),
						      &sites->own_options);
	}

	const struct source_frames *found = symbolizer_lookup(module->functions, addr);
	struct str name = vec_last(&found->frames).name;
	/* A cold part runs in the frame that its function set up elsewhere. */
	if (!name.len || str_find(name, STR(".cold")))
		return false;
	*ret = addr - found->offset;
	return true;
}

struct code_view derive_view(struct sites *sites, const struct module *module, uint64_t addr,
			     bool is_return_addr)
{
	const struct arch *arch = module->elf ? module->arch : sites->arch;
	struct code_view code = { .before = STR(""),
				  .after = STR(""),
				  .around = STR(""),
				  .addr = addr,
				  .form = module->code_form,
				  .is_return_addr = is_return_addr,
				  .is_generated = module->kind == MODULE_ANONYMOUS,
				  .arena = &sites->arena };

	if (!arch || !arch_has_link_register(arch))
		return code;
	if (arch->odd_address_form && (addr & 1)) {
		code.form |= arch->odd_address_form;
		code.addr--;
	}
	if (module->elf) {
		/* The whole segment, since jumps lead anywhere in it. */
		code.around =
			elf_file_bytes_around(module->elf, code.addr - is_return_addr, &code.at);
		code.at += code.around.len && is_return_addr;
	}
	if (arch->seems_thumb && !is_return_addr && arch->seems_thumb(&code))
		code.form |= CODE_THUMB;
	return code;
}

static struct rule guess_rule(struct sites *sites, struct module *module, struct code_view code)
{
	const struct arch *arch = module->arch;
	uint64_t addr = code.addr, start = addr - LOOK_BEHIND;
	struct elf_section section;
	GElf_Ehdr header;

	if (!gelf_getehdr(module->elf, &header))
		return (struct rule){ .kind = RULE_NONE };

	uint64_t entry = header.e_entry - (arch->odd_address_form ? header.e_entry & 1 : 0);
	bool is_near_entry = entry && addr - entry < ENTRY_CODE_SIZE;
	bool in_section = find_code_section(module->elf, addr - code.is_return_addr, &section);
	if (in_section && elf_section_is_plt(&section)) {
		code.in_plt = true;
		/* The stub that all others share pushes something. */
		code.start_is_known = arch_has_link_register(arch) &&
				      addr - section.header.sh_addr < FIRST_STUB_SIZE;
		start = code.start_is_known ? section.header.sh_addr : start;
	} else if (in_section &&
		   (!strcmp(section.name, ".init") || !strcmp(section.name, ".fini"))) {
		/* Each is one function, even in a stripped file. */
		code.start_is_known = true;
		start = section.header.sh_addr;
	} else {
		code.start_is_known =
			find_function_start(sites, module, addr - code.is_return_addr, &start);
	}
	code.before = code_before(module, addr, addr - start);
	code.after = elf_file_bytes_at(module->elf, addr);
	if (arch_has_link_register(arch)) {
		code.start_is_known &=
			code.before.len == addr - start && code.before.len <= code.at;
		if (entry && addr - entry < RISC_ENTRY_CODE_SIZE && addr - entry <= code.at &&
		    flow_starts_program(arch, &code, code.at - (addr - entry)))
			return (struct rule){ .kind = RULE_ROOT };
		return arch->guess_rule(&code);
	}

	struct rule rule = arch->guess_rule(&code);
	rule.is_entry_code =
		is_near_entry && !(code.start_is_known && start != entry && rule.kind != RULE_NONE);
	return rule;
}

/* A sample may come before a frame is made or after it is gone, which only the code then shows. */
static struct rule listed_or_guessed(struct sites *sites, struct module *module,
				     const struct code_view *code, struct rule listed)
{
	if (listed.kind != RULE_NONE && (code->is_return_addr || !listed.is_for_calls))
		return listed;

	struct rule rule = guess_rule(sites, module, *code);
	if (rule.kind != RULE_NONE || listed.kind == RULE_NONE)
		return rule;
	listed.kind = RULE_READ_CODE;
	return listed;
}

/* A thread that is in sigreturn has its address just after the trampoline. */
static struct rule find_signal_rule(const struct arch *arch, struct code_view code)
{
	if (!arch->signal_rule)
		return (struct rule){ .kind = RULE_NONE };
	if (!code.is_return_addr)
		code.at -= arch->system_call_len(str_take(code.around, code.at), code.form);
	return arch->signal_rule(&code);
}

struct rule derive_rule(struct sites *sites, struct module *module, const struct code_view *code)
{
	const struct arch *arch = module->arch;
	bool is_return_addr = code->is_return_addr;
	struct rule rule = { .kind = RULE_NONE };
	uint64_t addr = code->addr;

	if (!module->elf)
		return sites->arch->guess_rule(code);
	if (arch != sites->arch && arch != sites->arch->other_width)
		return rule;
	rule = find_signal_rule(arch, *code);
	if (rule.kind != RULE_NONE)
		return rule;
	if (!module->cfi)
		module->cfi = cfi_create(module->elf, module_file_path(module),
					 search_while_unwinding(sites, module), arch);

	/* A call may be its function's last instruction, so look inside it and not after it. */
	rule = cfi_rule(module->cfi, addr - is_return_addr, &sites->arena);
	if (rule.kind != RULE_NONE)
		return listed_or_guessed(sites, module, code, rule);

	/*
	 * A signal handler may return to the first byte that a table covers. makecontext() has a
	 * coroutine do so too, which ends it.
	 */
	struct str before = code_before(module, addr, LOOK_BEHIND);
	struct rule here = is_return_addr ? cfi_rule(module->cfi, addr, &sites->arena) : rule;
	if (here.kind != RULE_NONE && here.is_signal_frame)
		return here;
	if (here.kind != RULE_NONE && !arch->ends_with_call(before, code->form))
		return (struct rule){ .kind = RULE_ROOT, .follows_no_call = true };

	/* glibc's information for clone and sigreturn stops at the system call, or just before. */
	size_t len = is_return_addr ? 0 : arch->system_call_len(before, code->form);
	if (len)
		rule = cfi_rule(module->cfi, addr - len - 1, &sites->arena);
	if (rule.kind != RULE_NONE)
		return rule;
	if (arch == &arch_arm)
		rule = exidx_rule(module->elf, addr - is_return_addr, &sites->arena);
	return listed_or_guessed(sites, module, code, rule);
}

bool derive_follows_call(const struct module *module, uint64_t addr, unsigned form)
{
	return module->arch->ends_with_call(code_before(module, addr, LOOK_BEHIND), form);
}
