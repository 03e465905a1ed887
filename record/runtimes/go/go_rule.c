/* Go's .debug_frame marks no roots on x86, and says nothing of the frame pointer or of signals. */
#include "lib/symbols/go_table.h"
#include "record/arch/rule_builder.h"
#include "record/runtimes/go/go.h"

/* The longest move between the frame pointer and the stack. */
#define MOVE_LEN_MAX 8
#define FRAME_SIZE_MAX (1 << 30)
/* %r12, where the return address is safe from the child, which shares the stack. */
#define VFORK_RETURN_REG 12

static bool is_named(const struct go_function *function, const char *name)
{
	return str_equal(function->name, str_from(name));
}

static enum go_role role_of(const struct go_function *function)
{
	if (is_named(function, "runtime.asyncPreempt") || is_named(function, "runtime.sigpanic") ||
	    is_named(function, "runtime.sigpanic0"))
		return GO_INJECTED;
	if (!function->writes_sp)
		return GO_PLAIN;
	if (is_named(function, "runtime.mcall") || is_named(function, "runtime.morestack") ||
	    is_named(function, "runtime.clone") || is_named(function, "gogo"))
		return GO_LEAVES_STACK;
	return is_named(function, "runtime.cgocallback") ? GO_CALLBACK : GO_SWITCHES_STACK;
}

/* Go ends its own tracebacks at a signal handler, but the interrupted code can be found. */
static bool is_root(const struct go_function *function)
{
	return (function->is_top_frame && !is_named(function, "runtime.sigtramp")) ||
	       str_starts_with(function->name, STR("_rt0_"));
}

static bool is_sigreturn(const struct go_function *function)
{
	return str_starts_with(function->name, STR("runtime.sigreturn"));
}

/* The runtime makes up return addresses that lead to these. */
static bool follows_no_call(const struct go_function *function)
{
	return is_sigreturn(function) || is_named(function, "runtime.systemstack_switch") ||
	       is_named(function, "runtime.goexit");
}

/* The length of an x86-64 instruction with that opcode, on %rbp and N(%rsp); or 0. */
static size_t frame_move_len(struct str code, char opcode)
{
	if (code.len < 4 || code.ptr[0] != '\x48' || code.ptr[1] != opcode || code.ptr[3] != '\x24')
		return 0;
	return code.ptr[2] == '\x2c'   ? 4
	       : code.ptr[2] == '\x6c' ? 5
	       : code.ptr[2] == '\xac' ? 8
				       : 0;
}

/*
 * Any function with a frame has its caller's frame pointer just under the return address. Go 1.21
 * and later push and pop it; earlier ones move it, inside of the instructions that size the frame.
 */
static void describe_frame_pointer(struct rule_builder *builder, const struct module *module,
				   uint64_t addr)
{
	struct str code = elf_file_bytes_at(module->elf, addr);
	bool is_restored = false;

	if (frame_move_len(code, '\x89'))
		return;
	rule_builder_saved(builder, module->arch->fp_reg, -2 * module->arch->word_size);
	for (size_t len = 4; len <= MOVE_LEN_MAX; len++)
		is_restored |=
			frame_move_len(elf_file_bytes_at(module->elf, addr - len), '\x8b') == len;
	builder->rule.has_frame_record = !is_restored && !frame_move_len(code, '\x8d') &&
					 !str_starts_with(code, STR("\x48\x89\xe5"));
}

static struct rule x86_rule(const struct module *module, const struct go_function *function,
			    uint64_t addr, struct arena *arena)
{
	const struct arch *arch = module->arch;
	int32_t size = go_function_frame_size(function, addr);
	struct rule_builder builder = { .rule = { RULE_RUNTIME, .role = role_of(function) } };

	if (is_sigreturn(function)) {
		struct rule rule = arch->guess_rule(&(struct code_view){
			.before = STR(""),
			.after = elf_file_bytes_at(module->elf, function->start) });

		if (rule.is_signal_frame)
			return rule;
	}
	builder.rule.cfa_reg = arch->sp_reg;
	if (size == -arch_x86_64.word_size && is_named(function, "syscall.rawVforkSyscall")) {
		rule_builder_moved(&builder, arch->pc_reg, VFORK_RETURN_REG);
		return rule_builder_finish(&builder, arena);
	}
	if (size < 0 || size > FRAME_SIZE_MAX)
		return (struct rule){ .kind = RULE_NONE };
	builder.rule.cfa_offset = size + arch->word_size;
	rule_builder_saved(&builder, arch->pc_reg, -arch->word_size);
	if (size && arch == &arch_x86_64)
		describe_frame_pointer(&builder, module, addr);
	return rule_builder_finish(&builder, arena);
}

struct rule go_rule(struct module *module, uint64_t addr, bool is_return_addr, struct arena *arena)
{
	struct rule rule = { .kind = RULE_NONE };
	struct go_function function;

	if (!go_table_of(module))
		return rule;

	bool is_direct =
		go_table_find(module->runtime_table, addr, &function) && follows_no_call(&function);
	addr -= is_return_addr && !is_direct;
	if (!go_table_find(module->runtime_table, addr, &function))
		return rule;

	bool is_x86 = !arch_has_link_register(module->arch);
	if (is_root(&function) || (!is_x86 && role_of(&function) == GO_LEAVES_STACK))
		rule = (struct rule){ RULE_ROOT, .role = GO_PLAIN };
	else if (is_x86)
		rule = x86_rule(module, &function, addr, arena);
	rule.is_injected = rule.role == GO_INJECTED;
	rule.has_own_step = rule.role >= GO_SWITCHES_STACK;
	rule.follows_no_call = is_direct && rule.kind != RULE_NONE;
	return rule;
}
