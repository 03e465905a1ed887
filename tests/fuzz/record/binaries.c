/* ELF files: through libelf and libdw, from their bytes, and as a process has loaded them. */
#include <fcntl.h>
#include <unistd.h>

#include "lib/elf/elf_view.h"
#include "lib/symbols/packed_elf.h"
#include "record/doctor/libraries.h"
#include "record/os/loaded_image.h"
#include "record/runtimes/runtimes.h"
#include "record/unwind/precise.h"
#include "record/unwind/unwind.h"
#include "tests/fuzz/fuzz.h"

#define PLACES 48

extern const struct runtime runtime_python;

static void view(struct str file)
{
	elf_load_list loads = elf_view_loads(file);
	struct elf_symbol symbol;
	struct build_id id;

	elf_view_build_id(file);
	elf_notes_build_id(file, false);
	elf_view_imports(file, "mcount");
	elf_view_defines(file, "malloc");
	elf_view_interpreter(file);
	if (elf_view_export(file, "lib_mix", &symbol) || elf_view_symbol(file, "main", &symbol))
		free(str_dup(elf_view_bytes_at(file, symbol.addr, symbol.size)));
	elf_view_debug_link(file);
	elf_view_shared_link(file, &id);
	elf_view_may_describe(file, file);
	vec_deinit(&loads);
}

/* The file stands for a process's memory, in which it is loaded at address 0. */
static void rebuild(const char *path)
{
	int memory = open(path, O_RDONLY), image = loaded_image_rebuild(memory, 0);

	if (image >= 0)
		close(image);
	close(memory);
}

static const struct arch *arch_of(Elf *elf)
{
	GElf_Ehdr header;
	const struct arch *arch =
		gelf_getehdr(elf, &header) ? arch_for_machine(header.e_machine) : NULL;

	return arch ? arch_of_width(arch, header.e_ident[EI_CLASS] == ELFCLASS32) : NULL;
}

/* With all the sites as one stack, which has no calls of Python's. */
static void find_python_loop(struct sites *sites, struct modules *modules)
{
	void *python = runtime_python.create(
		&(struct runtime_host){ &(struct settings){ .interpreter = "python" },
					sites->origin, .modules = modules, .sites = sites });
	enum stack_end end = END_ROOT;
	site_list frames = { 0 };

	vec_foreach (site, &sites->all)
		vec_push(&frames, *site);
	runtime_python.add_calls(
		python, &(struct sample_event){ .calls = STR("") },
		(struct native_stack){ &frames, 0, &(stack_pointer_list){ 0 }, &end });
	runtime_python.destroy(python);
	vec_deinit(&frames);
}

/* Finds rules and names at places in the code, which the input chooses. */
static void look_up(struct str input, Elf *elf, const char *path)
{
	struct symbolizer_options options = { .inlined = true,
					      .lines = true,
					      .debug_search.sysroot = FUZZ_SYSROOT };
	struct symbolizer *symbolizer = symbolizer_create(elf, path, &options);
	struct sites *sites = xcalloc(1, sizeof(*sites));
	struct elf_section text = { 0 };
	struct modules modules;
	uint64_t choice = fuzz_choices(input);

	sites->arch = arch_of(elf);
	sites->runtimes = runtime_list;
	sites->debug_search = &(struct debug_search){ 0 };
	sites->origin = &(struct origin){ 0 };
	modules_init(&modules);

	struct module *module =
		modules_get(&modules, &(struct map_event){ .path = str_from(path) });
	if (!elf_file_find_section(elf, ".text", &text) || !text.header.sh_size)
		text.header = (GElf_Shdr){ .sh_size = input.len };
	for (unsigned i = 0; i < PLACES; i++) {
		/* Stubs lie before the text. */
		uint64_t into = (choice % text.header.sh_size + i * 24) % text.header.sh_size - 128;
		const struct site *site =
			sites_get(sites, module, text.header.sh_offset + into, i % 2);

		sites_follows_call(sites, site);
		precise_align_registers(sites->arch, site,
					&(struct sample_event){ .stack = input });
		fuzz_check(symbolizer_lookup(symbolizer, site->addr)->frames.count);
	}
	find_python_loop(sites, &modules);
	modules_deinit(&modules);
	sites_deinit(sites);
	free(sites);
	symbolizer_destroy(symbolizer);
}

static void read_binary(struct str input, const struct fuzz_entry *entry)
{
	const char *path = fuzz_file(input);
	struct libraries libraries = { 0 };
	struct buf image = { 0 };
	Elf *elf = packed_elf_open(path, &image);

	view(input);
	rebuild(path);
	if (elf)
		look_up(input, elf, path);
	if (elf && elf_view_is_elf(input))
		libraries_find(&libraries, path, "/dev/null");
	libraries_deinit(&libraries);
	elf_end(elf);
	buf_deinit(&image);
}

const struct fuzz_entry fuzz_entries[] = {
	{ "elf", "tests/fixtures/demo/demo tests/fixtures/demo/*.so tests/fixtures/machines/*",
	  read_binary },
	{ 0 },
};
