#include "record/unwind/site.h"

#include "lib/elf/elf_view.h"
#include "record/process/module_finder.h"
#include "record/unwind/derive.h"
#include "record/unwind/runtime.h"

void sites_deinit(struct sites *sites)
{
	vec_deinit(&sites->all);
	intmap_deinit(&sites->frame_depths);
	arena_deinit(&sites->arena);
}

void sites_open_module(struct sites *sites, struct module *module)
{
	if (module->kind == MODULE_FILE && !module->was_searched_for)
		finder_open_saved(module, sites->debug_search, sites->origin, sites->arch != NULL);
}

/* A debug file has lost its segments' offsets, but the code's mapping starts on this page. */
static uint64_t first_code_page(Elf *elf)
{
	GElf_Phdr segment;

	for (size_t i = 0; elf_file_next_segment(elf, PT_LOAD, &i, &segment);) {
		if (segment.p_flags & PF_X)
			return segment.p_vaddr & -SMALLEST_PAGE_SIZE;
	}
	return 0;
}

static void show_to_runtimes(const struct sites *sites, struct module *module)
{
	for (const struct runtime *const *runtime = sites->runtimes; runtime && *runtime;
	     runtime++) {
		if ((*runtime)->inspect_module)
			(*runtime)->inspect_module(module);
	}
}

const struct site *sites_add(struct sites *sites, struct module *module, uint64_t offset,
			     enum site_kind kind)
{
	struct site *site = arena_alloc(&sites->arena, sizeof(*site));
	bool is_return_addr = kind == SITE_RETURN;
	uint64_t addr = offset;

	sites_open_module(sites, module);
	if (!module->sites.count)
		show_to_runtimes(sites, module);
	*site = (struct site){ .module = module,
			       .index = (uint32_t)sites->all.count,
			       .is_whole_function = kind == SITE_FUNCTION };
	/* A return address may lie just past the end of its segment. */
	if (module->elf && kind != SITE_FUNCTION &&
	    elf_file_address_of(module->elf, offset - is_return_addr, &addr))
		addr += is_return_addr;
	else if (!module->elf && module->naming_elf && kind != SITE_FUNCTION)
		addr = offset - module->code_offset + first_code_page(module->naming_elf);
	if (module->kind == MODULE_FILE || module->kind == MODULE_ANONYMOUS) {
		struct code_view code = derive_view(sites, module, addr, is_return_addr);

		addr = code.addr;
		site->form = (uint8_t)code.form;
		/* A walk by frame pointers needs a runtime's rules too. */
		if (module->runtime)
			site->rule =
				module->runtime->rule(module, addr, is_return_addr, &sites->arena);
		if (sites->arch && site->rule.kind == RULE_NONE)
			site->rule = derive_rule(sites, module, &code);
	}
	site->addr = rule_is_returned_to_directly(&site->rule) ? addr : addr - is_return_addr;
	intmap_put(&module->sites, site_key(offset, kind), site->index);
	vec_push(&sites->all, site);
	return site;
}

const struct site *sites_add_own(struct sites *sites, struct site site)
{
	site.index = (uint32_t)sites->all.count;
	vec_push(&sites->all, arena_copy(&sites->arena, &site, sizeof(site)));
	return vec_last(&sites->all);
}

const struct site *sites_get_function(struct sites *sites, struct module *module, uint64_t addr)
{
	uint32_t index = intmap_get(&module->sites, site_key(addr, SITE_FUNCTION));

	return index != INTMAP_NONE ? sites->all.items[index]
				    : sites_add(sites, module, addr, SITE_FUNCTION);
}

bool sites_follows_call(struct sites *sites, const struct site *site)
{
	struct site *own = sites->all.items[site->index];

	if (own->call == CALL_UNCHECKED && site->module->elf && site->module->arch &&
	    !rule_is_returned_to_directly(&site->rule))
		own->call = derive_follows_call(site->module, site->addr + 1, site->form)
				    ? CALL_PRECEDES
				    : CALL_ABSENT;
	return own->call != CALL_ABSENT;
}
