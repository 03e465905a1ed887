#include "record/runtimes/go/go.h"

#include "lib/symbols/go_table.h"

extern const struct runtime runtime_go;

static void inspect_module(struct module *module)
{
	if (!module->runtime && module->elf && module->arch &&
	    (module->runtime_table = go_table_create(module->elf)))
		module->runtime = &runtime_go;
}

const struct go_table *go_table_of(struct module *module)
{
	if (module->runtime != &runtime_go)
		return NULL;
	/* Its file was closed, and has been opened again. */
	if (!module->runtime_table && module->elf)
		module->runtime_table = go_table_create(module->elf);
	return module->runtime_table;
}

const struct runtime runtime_go = {
	.inspect_module = inspect_module,
	.rule = go_rule,
	.step = go_step,
	.finish_walk = go_finish_walk,
	.correct_chain = go_correct_chain,
};
