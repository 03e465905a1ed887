#include "record/perf/event_parse.h"

#include <errno.h>
#include <strings.h>

#include "record/perf/event_names.h"

#define PMU_TYPE_SHIFT 32
/* Where x86 has it. */
#define UNIT_MASK_SHIFT 8
#define UNIT_MASK_MAX 0xff
#define SEE_LIST "prec --list-events shows what this machine offers"

/* One event's text on its way into a spec. */
struct parser {
	const struct catalog *catalog;
	struct event_spec spec;
	const struct oprofile_event *oprofile; /* if the name is one of OProfile's */
	struct error *err;
};

static void set_name(struct event_spec *spec, struct str name)
{
	struct buf word = { 0 };

	/* Readers of the stream take it for one word, and blanks may stand between terms. */
	for (size_t i = 0; i < name.len; i++) {
		if (!is_blank(name.ptr[i]))
			buf_add_char(&word, name.ptr[i]);
	}
	free(spec->name);
	spec->name = str_dup(buf_str(&word));
	buf_deinit(&word);
}

/* As in C. */
static bool parse_number(struct str text, uint64_t *ret)
{
	char *copy = str_dup(text), *end;

	errno = 0;
	*ret = strtoull(copy, &end, 0);

	bool is_number = is_digit(copy[0]) && !*end && !errno;
	free(copy);
	return is_number;
}

/* "r1a8" */
static bool parse_raw(struct str text, uint64_t *config)
{
	if (!str_cut_prefix(&text, STR("r")))
		return false;
	str_cut_prefix(&text, STR("0x"));
	return str_hex_to_u64(text, config);
}

static struct event_code *add_code(struct event_spec *spec, const struct pmu *pmu)
{
	struct event_code code = { .type = pmu->type, .is_machine_wide = pmu->is_machine_wide };

	vec_foreach (cpu, &pmu->cpus)
		vec_push(&code.cpus, *cpu);
	vec_push(&spec->codes, code);
	return &vec_last(&spec->codes);
}

/* The code is of a core PMU. With several of those, the config's upper half says which. */
static void make_generic(const struct catalog *catalog, struct event_code *code,
			 struct generic_event event)
{
	code->config[0] = event.config;
	if (catalog->is_hybrid)
		code->config[0] |= (uint64_t)code->type << PMU_TYPE_SHIFT;
	code->type = event.type;
}

/* An event of a type that the kernel defines, on every kind of core if it needs a PMU. */
static void add_codes(struct parser *self, struct generic_event event)
{
	struct event_code plain = { .type = event.type, .config = { event.config } };

	if (!self->catalog->is_hybrid || event_code_is_software(&plain)) {
		vec_push(&self->spec.codes, plain);
		return;
	}
	vec_foreach (pmu, &self->catalog->pmus) {
		if (!pmu->is_core)
			continue;
		if (event.type == PERF_TYPE_RAW)
			add_code(&self->spec, pmu)->config[0] = event.config;
		else
			make_generic(self->catalog, add_code(&self->spec, pmu), event);
	}
}

static bool is_modifier(char c)
{
	return c && strchr("ukhpP", c);
}

static int read_modifiers(struct parser *self, struct str text)
{
	struct event_spec *spec = &self->spec;

	if (text.len && !str_all(text, is_modifier))
		return error_set(
			self->err,
			"'%.*s' is no modifier; use u for user code, k for the kernel, p for precision, or a number for OProfile's count",
			STR_BRIEF(text));
	for (size_t i = 0; i < text.len; i++) {
		char letter = text.ptr[i];

		spec->levels |= (letter == 'u' ? LEVEL_USER : 0) |
				(letter == 'k' ? LEVEL_KERNEL : 0) |
				(letter == 'h' ? LEVEL_HYPERVISOR : 0);
		spec->precise += letter == 'p';
		spec->is_most_precise |= letter == 'P';
	}
	return spec->precise > PRECISE_MAX ? error_set(self->err, "precision goes up to ppp") : 0;
}

static int read_rate(struct parser *self, struct str text, uint64_t *rate)
{
	self->spec.period = self->spec.frequency = 0;
	if (!parse_number(text, rate) || !*rate || *rate > INT64_MAX)
		return error_set(self->err, "'%.*s' is no rate; give a number from 1 up",
				 STR_BRIEF(text));
	return 0;
}

static bool is_label_char(char c)
{
	return is_alpha(c) || is_digit(c) || c == '_' || c == '-' || c == '.';
}

/* Returns 1, 0 if it is not a term that every event has, or -1. */
static int read_common_term(struct parser *self, struct str key, struct str value)
{
	if (str_equal(key, STR("period")))
		return read_rate(self, value, &self->spec.period) < 0 ? -1 : 1;
	if (str_equal(key, STR("freq")))
		return read_rate(self, value, &self->spec.frequency) < 0 ? -1 : 1;
	if (!str_equal(key, STR("name")))
		return 0;
	if (!str_all(value, is_label_char) || !is_alpha(value.ptr[0]))
		return error_set(
			self->err,
			"a name starts with a letter, and has only letters, digits, '_', '-' and '.'");
	set_name(&self->spec, value);
	return 1;
}

/* "event=0x3c", or "edge" for "edge=1". Returns 1, 0 if the PMU has no such field, or -1. */
static int read_field(struct parser *self, const struct pmu *pmu, struct str term)
{
	bool has_value = str_find_char(term, '=');
	struct str key = str_trim(str_split(&term, '='));
	int status = read_common_term(self, key, str_trim(term));
	uint64_t value = 1;

	if (status || !pmu)
		return status;
	if (has_value && !parse_number(str_trim(term), &value))
		return error_set(self->err, "%.*s needs a number, such as 0x3c, and has '%.*s'",
				 STR_BRIEF(key), STR_BRIEF(term));
	return pmu_set_field(pmu, key, value, &vec_last(&self->spec.codes), self->err);
}

static int reject_term(struct parser *self, const struct pmu *pmu, struct str term)
{
	struct buf fields = { 0 };

	if (!pmu)
		return error_set(self->err,
				 "'%.*s' is not period=, freq= or name=", STR_BRIEF(term));
	pmu_describe_fields(pmu, &fields);
	error_format(self->err, "%s has no event or field '%.*s'; its fields are %s, and " SEE_LIST,
		     pmu->name, STR_BRIEF(term), buf_cstr(&fields));
	buf_deinit(&fields);
	return -1;
}

/* For the last code: the fields that sysfs gives for an event. */
static int read_definition(struct parser *self, const struct pmu *pmu, struct str terms)
{
	while (terms.len) {
		struct str term = str_split(&terms, ',');
		int status = read_field(self, pmu, term);

		if (status <= 0)
			return status < 0 ? -1 : reject_term(self, pmu, term);
	}
	return 1;
}

/* For the last code. Returns 1, 0 if the PMU has no such event, or -1. */
static int read_event_of_pmu(struct parser *self, const struct pmu *pmu, struct str name)
{
	struct event_code *code = &vec_last(&self->spec.codes);
	struct generic_event event;
	struct buf terms = { 0 };

	if (pmu_read_event(pmu, name, &terms, &self->spec)) {
		int status = read_definition(self, pmu, buf_str(&terms));

		buf_deinit(&terms);
		return status;
	}
	if (pmu->is_core && event_name_find(name, &event) && event.type != PERF_TYPE_SOFTWARE) {
		make_generic(self->catalog, code, event);
		return 1;
	}
	return parse_raw(name, &code->config[0]);
}

/* What stands between the slashes. Without a PMU, only the terms that every event has. */
static int read_terms(struct parser *self, const struct pmu *pmu, struct str terms)
{
	while (terms.len) {
		struct str term = str_trim(str_split(&terms, ','));
		int status = read_field(self, pmu, term);

		if (!status && pmu)
			status = read_event_of_pmu(self, pmu, term);
		if (status <= 0)
			return status < 0 ? -1 : reject_term(self, pmu, term);
	}
	return 0;
}

/* On every PMU that names it. Returns 1, 0 if none does, or -1. */
static int find_in_sysfs(struct parser *self, struct str name)
{
	int status = 0;

	vec_foreach (pmu, &self->catalog->pmus) {
		struct buf terms = { 0 };

		if (status >= 0 && pmu_read_event(pmu, name, &terms, &self->spec)) {
			add_code(&self->spec, pmu);
			status = read_definition(self, pmu, buf_str(&terms));
		}
		buf_deinit(&terms);
	}
	return status;
}

/* The output names what is really opened. */
static void use_oprofile_event(struct parser *self)
{
	struct generic_event event = { PERF_TYPE_HARDWARE, self->oprofile->closest };
	struct buf name = { 0 };

	event_name_format(event, &name);
	set_name(&self->spec, buf_str(&name));
	buf_deinit(&name);
	add_codes(self, event);
}

/* Any name but a tracepoint's. Returns 1, 0 if it is unknown, or -1. */
static int find_name(struct parser *self, struct str name)
{
	struct generic_event event = { .type = PERF_TYPE_RAW };

	if (event_name_find(name, &event) || parse_raw(name, &event.config)) {
		add_codes(self, event);
		return 1;
	}

	int status = find_in_sysfs(self, name);
	if (status || !(self->oprofile = event_name_find_oprofile(name)))
		return status;
	use_oprofile_event(self);
	return 1;
}

static int require_name(struct parser *self, struct str name)
{
	int status = find_name(self, name);

	if (status)
		return status < 0 ? -1 : 0;
	return error_set(self->err,
			 "no event is called '%.*s'; " SEE_LIST
			 ", and a CPU's own events go by their codes, as in r01c2",
			 STR_BRIEF(name));
}

static bool is_usual_mask(const struct oprofile_event *event, struct str text)
{
	const char *name = event ? event->usual_mask_name : NULL;
	uint64_t mask;

	if (parse_number(text, &mask))
		return !mask || (event && mask == event->usual_mask);
	return name && text.len == strlen(name) && strncasecmp(text.ptr, name, text.len) == 0;
}

/* A generic event has no room for one, and to drop it would count something else. */
static int read_unit_mask(struct parser *self, struct str name, struct str text)
{
	uint64_t mask, config;

	if (is_usual_mask(self->oprofile, text))
		return 0;
	if (!parse_raw(name, &config) || !parse_number(text, &mask) || mask > UNIT_MASK_MAX)
		return error_set(
			self->err,
			"the unit mask '%.*s' differs from one CPU to the next; give 0, or name the event by its codes, as in r3c:100000:0x01",
			STR_BRIEF(text));
	vec_foreach (code, &self->spec.codes)
		code->config[0] |= mask << UNIT_MASK_SHIFT;

	struct buf label = { 0 };
	buf_printf(&label, "r%llx", (unsigned long long)(config | mask << UNIT_MASK_SHIFT));
	set_name(&self->spec, buf_str(&label));
	buf_deinit(&label);
	return 0;
}

/* "[KERNEL[:USER]]" */
static int read_oprofile_levels(struct parser *self, struct str text)
{
	uint64_t kernel = 1, user = 1;

	if ((text.len && !parse_number(str_split(&text, ':'), &kernel)) ||
	    (text.len && !parse_number(text, &user)) || kernel > 1 || user > 1)
		return error_set(
			self->err,
			"expected NAME:COUNT:UNITMASK:KERNEL:USER, where the last two are 0 or 1");
	if (!kernel && !user)
		return error_set(self->err,
				 "it leaves out both the kernel and user code; set one to 1");
	if (kernel != user)
		self->spec.levels = kernel ? LEVEL_KERNEL : LEVEL_USER;
	return 0;
}

/* The fields are "COUNT[:UNITMASK[:KERNEL[:USER]]]". */
static int read_oprofile(struct parser *self, struct str name, struct str fields)
{
	if (require_name(self, name) < 0 ||
	    read_rate(self, str_split(&fields, ':'), &self->spec.period) < 0 ||
	    (fields.len && read_unit_mask(self, name, str_split(&fields, ':')) < 0))
		return -1;
	return read_oprofile_levels(self, fields);
}

/* Adds a spec like the parser's for each tracepoint that matches. */
static int add_tracepoints(struct parser *self, struct str pattern, bool keeps_name,
			   event_specs *specs)
{
	struct str name = pattern, system = str_split(&name, ':');
	name_list found = { 0 };

	if (catalog_check_tracefs(self->catalog, self->err) < 0)
		return error_set(self->err, "it reads as a tracepoint, but %s", self->err->text);
	catalog_list_tracepoints(self->catalog, system, name, &found);
	vec_foreach (full, &found) {
		struct event_spec spec = self->spec;
		struct event_code code = { .type = PERF_TYPE_TRACEPOINT };

		catalog_tracepoint_id(self->catalog, str_from(*full), &code.config[0]);
		spec.name = xstrdup(keeps_name && found.count == 1 ? self->spec.name : *full);
		vec_push(&spec.codes, code);
		vec_push(specs, spec);
	}

	size_t count = found.count;
	name_list_deinit(&found);
	return count ? 0 : error_set(self->err, "there is no such event or tracepoint; " SEE_LIST);
}

/* "PMU/TERMS/MODIFIERS" or "NAME/TERMS/MODIFIERS" */
static int read_with_terms(struct parser *self, struct str text, event_specs *specs)
{
	struct str rest = text, head = str_split(&rest, '/');
	const struct pmu *pmu = catalog_find_pmu(self->catalog, head);
	bool is_tracepoint = str_find_char(head, ':');

	if (!str_find_char(rest, '/'))
		return error_set(self->err, "a '/' must close the terms, as in cpu/event=0x3c/");

	struct str terms = str_split(&rest, '/');
	int found = pmu || is_tracepoint ? 1 : find_name(self, head);
	if (found <= 0)
		return found < 0
			       ? -1
			       : error_set(
					 self->err,
					 "this machine has no PMU or event called '%.*s'; " SEE_LIST,
					 STR_BRIEF(head));
	if (pmu)
		add_code(&self->spec, pmu);
	if (!self->oprofile)
		set_name(&self->spec, pmu ? str_between(text.ptr, str_end(terms) + 1) : head);
	str_cut_prefix(&rest, STR(":"));
	if (read_terms(self, pmu, terms) < 0 || read_modifiers(self, rest) < 0)
		return -1;
	return is_tracepoint ? add_tracepoints(self, head,
					       !str_equal(head, str_from(self->spec.name)), specs)
			     : 0;
}

/* A tracepoint's name may start with a digit, as 9p:9p_client_req does, but is never a number. */
static bool is_count(struct str text)
{
	uint64_t count;

	return parse_number(text, &count) || str_all(text, is_digit);
}

static int read_plain(struct parser *self, struct str text, event_specs *specs)
{
	struct str rest = text, name = str_split(&rest, ':');
	struct str after_second = rest, second = str_split(&after_second, ':');

	set_name(&self->spec, name);
	if (is_count(second))
		return read_oprofile(self, name, rest);
	if (!rest.len || str_all(rest, is_modifier))
		return require_name(self, name) < 0 ? -1 : read_modifiers(self, rest);

	struct str tracepoint = str_between(text.ptr, str_end(second));
	uint64_t id;
	int found =
		catalog_tracepoint_id(self->catalog, tracepoint, &id) ? 0 : find_name(self, name);
	if (found)
		return found < 0 ? -1 : read_modifiers(self, rest);
	if (read_modifiers(self, after_second) < 0)
		return -1;
	return add_tracepoints(self, tracepoint, false, specs);
}

static int read_event(const struct catalog *catalog, struct str text, event_specs *specs,
		      struct error *err)
{
	struct parser self = { .catalog = catalog, .err = err };
	int status = str_find_char(text, '/') ? read_with_terms(&self, text, specs)
					      : read_plain(&self, text, specs);

	if (status == 0 && self.spec.codes.count)
		vec_push(specs, self.spec);
	else
		event_spec_deinit(&self.spec);
	return status < 0 ? error_set(err, "-e %.*s: %s", STR_BRIEF(text), err->text) : 0;
}

/* A comma between slashes parts terms, not events. */
static size_t event_len(struct str text)
{
	bool in_terms = false;
	size_t len = 0;

	for (; len < text.len && (in_terms || text.ptr[len] != ','); len++)
		in_terms ^= text.ptr[len] == '/';
	return len;
}

int events_parse(const struct catalog *catalog, struct str text, event_specs *specs,
		 struct error *err)
{
	if (str_find_char(text, '{'))
		return error_set(err, "-e %.*s: events cannot be grouped; leave out the braces",
				 STR_BRIEF(text));
	for (struct str rest = text;; rest = str_skip(rest, 1)) {
		struct str event = str_trim(str_take(rest, event_len(rest)));

		if (!event.len)
			return error_set(err, "-e '%.*s': an event's name is missing; " SEE_LIST,
					 STR_BRIEF(text));
		if (read_event(catalog, event, specs, err) < 0)
			return -1;
		rest = str_skip(rest, event_len(rest));
		if (!rest.len)
			return 0;
	}
}

int events_parse_all(const struct catalog *catalog, const string_list *texts, event_specs *specs,
		     struct error *err)
{
	vec_foreach (text, texts) {
		if (events_parse(catalog, str_from(*text), specs, err) < 0)
			return -1;
	}
	return 0;
}
