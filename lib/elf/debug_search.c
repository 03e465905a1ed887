#include "lib/elf/debug_search.h"

bool debug_search_dir(const struct debug_search *search, size_t n, struct buf *path)
{
	path->len = 0;
	if (n < search->dir_count)
		buf_add(path, str_from(search->dirs[n]));
	else if (n == search->dir_count && search->sysroot)
		buf_printf(path, "%s" SYSTEM_DEBUG_DIR, search->sysroot);
	else if (n == search->dir_count + (search->sysroot != NULL))
		buf_add(path, STR(SYSTEM_DEBUG_DIR));
	else
		return false;
	return true;
}

void debug_add_build_id_path(struct buf *path, const struct build_id *id)
{
	buf_add(path, STR("/.build-id/"));
	for (size_t i = 0; i < id->len; i++)
		buf_printf(path, i == 1 ? "/%02x" : "%02x", id->bytes[i]);
}

struct buf debug_cache_dir(void)
{
	const char *dir = getenv("PERF_BUILDID_DIR");
	const char *home = getenv("HOME");
	struct buf path = { 0 };

	if (dir)
		buf_add(&path, str_from(dir));
	else
		buf_printf(&path, "%s/.debug", home ? home : "");
	return path;
}

char *debug_cache_path(const struct build_id *id, const char *name)
{
	struct buf path = debug_cache_dir();

	debug_add_build_id_path(&path, id);
	buf_printf(&path, "%s%s", *name ? "/" : "", name);
	return path.data;
}

void path_list_deinit(path_list *paths)
{
	vec_foreach (path, paths)
		free(*path);
	vec_deinit(paths);
}

static void add_by_link(path_list *paths, const struct debug_search *search, const char *path,
			const char *link)
{
	struct str name = str_basename(str_from(path));
	struct str home = str_between(path, name.ptr);
	struct buf dir = { 0 };

	/* A link with the binary's own name means a file elsewhere. */
	if (!str_equal(name, str_from(link)))
		vec_push(paths, xasprintf("%.*s%s", (int)home.len, home.ptr, link));
	vec_push(paths, xasprintf("%.*s.debug/%s", (int)home.len, home.ptr, link));
	if (search->sysroot)
		str_cut_prefix(&home, str_from(search->sysroot));
	for (size_t i = 0; debug_search_dir(search, i, &dir); i++) {
		vec_push(paths,
			 xasprintf("%s/%.*s%s", buf_cstr(&dir), (int)home.len, home.ptr, link));
		vec_push(paths, xasprintf("%s/%s", buf_cstr(&dir), link));
	}
	buf_deinit(&dir);
}

path_list debug_search_paths(const struct debug_search *search, const struct build_id *id,
			     const char *path, const char *link)
{
	path_list paths = { 0 };
	struct buf stem = { 0 };

	if (search->first)
		vec_push(&paths, xstrdup(search->first));
	for (size_t i = 0; id->len && debug_search_dir(search, i, &stem); i++) {
		debug_add_build_id_path(&stem, id);
		vec_push(&paths, xasprintf("%s.debug", buf_cstr(&stem)));
	}
	buf_deinit(&stem);
	if (link)
		add_by_link(&paths, search, path, link);
	/* An unstripped copy under the binary's own name. */
	for (size_t i = 0; path && id->len && i < search->dir_count; i++)
		vec_push(&paths,
			 xasprintf("%s/%s", search->dirs[i], str_basename(str_from(path)).ptr));
	if (id->len) {
		vec_push(&paths, debug_cache_path(id, "debug"));
		vec_push(&paths, debug_cache_path(id, "elf"));
	}
	return paths;
}

path_list debug_search_shared_paths(const struct debug_search *search, const struct build_id *id,
				    const char *path, const char *link)
{
	path_list paths = debug_search_paths(search, id, NULL, NULL);
	char *real = xrealpath(path);

	if (link[0] == '/' && search->sysroot)
		vec_push(&paths, xasprintf("%s%s", search->sysroot, link));
	if (link[0] == '/')
		vec_push(&paths, xstrdup(link));
	else if (real)
		vec_push(&paths,
			 xasprintf("%.*s/%s", (int)(strrchr(real, '/') - real), real, link));
	free(real);
	return paths;
}
