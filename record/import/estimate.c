#include "record/import/estimate.h"

void function_finder_deinit(struct function_finder *finder)
{
	vec_deinit(&finder->known);
}

const struct site *function_finder_get(struct function_finder *finder, const struct site *site)
{
	vec_extend(&finder->known, (size_t)site->index + 1);

	const struct site **known = &finder->known.items[site->index];
	uint64_t start = site->addr;

	if (!*known) {
		naming_function_start(finder->naming, site, &start);
		*known = sites_get_function(finder->sites, site->module, start);
	}
	return *known;
}

void estimate_deinit(struct estimate *estimate)
{
	arcs_deinit(&estimate->arcs);
	vec_deinit(&estimate->places);
	intmap_deinit(&estimate->place_of_site);
}

uint32_t estimate_place(struct estimate *estimate, const struct site *site, struct place place)
{
	uint32_t number = intmap_get(&estimate->place_of_site, site->index);

	if (number == INTMAP_NONE) {
		number = (uint32_t)estimate->places.count;
		intmap_put(&estimate->place_of_site, site->index, number);
		vec_push(&estimate->places, place);
	}
	return number;
}

struct emitter {
	const struct estimate *estimate;
	const struct queued_sample *model;
	struct session *session;
	site_list frames;
};

/* Frames come leaf first. */
static void add_frame(site_list *frames, const struct place *place)
{
	const struct site *callee = frames->count ? vec_last(frames) : NULL;
	/* The kernel is entered at any instruction, as when a function's first one faults. */
	bool is_interrupted = !callee || (module_is_in_kernel(callee->module) &&
					  !module_is_in_kernel(place->function->module));
	const struct site *function = is_interrupted ? place->function : place->calling_function;

	/* Arcs do not tell how deep a recursion went, so two levels would be as wrong as one. */
	if (function != callee)
		vec_push(frames, function);
}

static int add_stack(void *context, const struct arc_stack *stack, struct error *err)
{
	struct emitter *emitter = context;
	struct queued_sample sample = *emitter->model;

	emitter->frames.count = 0;
	for (size_t i = stack->depth; i--;)
		add_frame(&emitter->frames, &emitter->estimate->places.items[stack->functions[i]]);
	sample.repeat = stack->weight;
	sample.frame_count = (uint32_t)emitter->frames.count;
	sample.is_estimated = sample.frame_count > 1;
	sample.unwound.end = stack->truncated ? END_PROFILE_LIMIT : END_ROOT;
	if (session_wants_more(emitter->session))
		session_add_stack(emitter->session, &sample, emitter->frames.items);
	return 0;
}

int estimate_add_samples(const struct estimate *estimate, enum arc_weights kind,
			 const struct queued_sample *model, struct session *session,
			 struct error *err)
{
	struct emitter emitter = { .estimate = estimate, .model = model, .session = session };
	int status = arcs_build_stacks(&estimate->arcs, kind, add_stack, &emitter, err);

	vec_deinit(&emitter.frames);
	return status;
}
