/*
 * print-rules FILE [--tables]: for each line "ADDRESS IS_RETURN_ADDRESS" in hex, prints how prec
 * would step from there, or what the tables alone say: "table" or "code", the CFA's register and
 * offset, and the return address's place.
 */
#include <inttypes.h>
#include <stdio.h>

#include "record/cfi/cfi.h"
#include "record/process/module_finder.h"
#include "record/unwind/site.h"

static void print_rule(const struct rule *rule, const struct arch *arch)
{
	if (rule->kind == RULE_NONE || rule->kind == RULE_ROOT || rule->cfa_expression) {
		puts(rule->kind == RULE_NONE ? "none - - -" : "other - - -");
		return;
	}
	printf("%s %d %d ", rule_is_guess(rule) ? "code" : "table", rule->cfa_reg,
	       rule->cfa_offset);
	for (size_t i = 0; i < rule->saved_count; i++) {
		if (rule->saved[i].reg == arch->pc_reg) {
			printf("%d\n", rule->saved[i].cfa_offset);
			return;
		}
	}
	puts("register");
}

int main(int argc, char **argv)
{
	struct sites sites = { .debug_search = &(struct debug_search){ 0 },
			       .origin = &(struct origin){ 0 } };
	struct modules modules;
	char line[64], *rest;

	modules_init(&modules);

	struct module *module =
		modules_get(&modules, &(struct map_event){ .path = str_from(argv[1]) });
	finder_open_here(module);
	sites.arch = module->arch;
	while (sites.arch && fgets(line, sizeof(line), stdin)) {
		uint64_t offset = 0;

		elf_file_offset_of(module->elf, strtoull(line, &rest, 16), &offset);

		const struct site *site = sites_add(
			&sites, module, offset, strtoul(rest, NULL, 16) ? SITE_RETURN : SITE_EXACT);
		struct rule rule =
			argc > 2 ? cfi_rule(module->cfi, site->addr, &sites.arena) : site->rule;
		print_rule(&rule, sites.arch);
	}
	sites_deinit(&sites);
	modules_deinit(&modules);
	return 0;
}
