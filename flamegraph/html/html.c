/* One self-contained HTML page: a static graph and table, the profile, and the script. */
#include "flamegraph/html/report.h"
#include "flamegraph/model/format.h"
#include "flamegraph/svg/svg.h"
#include "lib/encoding/xml.h"
#include "lib/formats/packed.h"

/* The policy makes sure that the page loads nothing, whatever its names and attributes say. */
static const char head[] =
	"<!DOCTYPE html>\n"
	"<html lang=\"en\" data-theme=\"%s\">\n"
	"<head>\n"
	"<meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:;"
	" style-src 'unsafe-inline'; script-src 'unsafe-inline'; worker-src blob:\">\n"
	"<link rel=\"icon\" href=\"data:image/svg+xml,%%3Csvg xmlns='http://www.w3.org/2000/svg'"
	" viewBox='0 0 16 16'%%3E%%3Cpath d='M0 13h16M1 8h11M4 3h5' stroke='%%23e8704a'"
	" stroke-width='4'/%%3E%%3C/svg%%3E\">\n";

/*
 * Not <noscript>, which stays hidden where it is a server's policy that blocks scripts. The static
 * part comes back if the main script never starts, as in an old browser or a file that was cut.
 */
static const char hide_static[] =
	"<script>{ const names = document.documentElement.classList; names.add(\"starting\");"
	" onload = () => setTimeout(() => names.remove(\"starting\"), 3000) }</script>\n";

/* The parts that come from the stacks as they were given, whichever way the picture draws them. */
struct parts {
	struct buf title, table, data;
};

static void open_data(struct buf *html, const char *id)
{
	buf_printf(html, "<script type=\"application/octet-stream\" id=\"%s\">", id);
}

static void add_viewer(struct buf *html, const struct page *page, const struct settings *asked)
{
	open_data(html, "pflame-view");
	view_data_write(page, html);
	buf_add(html, STR("</script>\n"));
	open_data(html, "pflame-report");
	report_data_write(page, asked, html);
	buf_add(html, STR("</script>\n<script>\n"));
	report_add_script(html);
	buf_add(html, STR("</script>\n"));
}

static void make_parts(struct parts *parts, const struct page *page, const struct settings *asked)
{
	const struct graph *graph = page->graph;
	struct buf *data = &parts->data, viewer = { 0 };

	xml_add_text(&parts->title, report_title(page));
	report_add_table(&parts->table, graph);
	if (!asked->no_javascript)
		add_viewer(&viewer, page, asked);
	open_data(data, PACKED_ELEMENT_ID);
	buf_add(data, graph_packed_profile(graph));
	buf_add(data, STR("</script>\n"));
	buf_add(data, buf_str(&viewer));
	buf_deinit(&viewer);
}

static void write_document(const struct parts *parts, const struct page *page, struct output *out)
{
	const struct settings *settings = page->graph->settings;
	struct buf *html = &out->buf;

	buf_printf(html, head, theme_words[settings->theme]);
	buf_add(html, STR("<title>"));
	buf_add(html, buf_str(&parts->title));
	buf_add(html, STR("</title>\n<style>\n"));
	report_add_style(html);
	buf_add(html, STR("</style>\n"));
	if (!settings->no_javascript)
		buf_add(html, str_from(hide_static));
	buf_add(html, STR("</head>\n<body>\n<div id=\"static\">\n<div class=\"picture\">\n"));
	svg_write_picture(page, out);
	buf_add(html, STR("</div>\n"));
	buf_add(html, buf_str(&parts->table));
	if (!settings->no_javascript)
		buf_add(html,
			STR("<p id=\"why-static\">Scripts are blocked here. To zoom, search and filter,"
			    " save this file and open it in a browser.</p>\n"));
	buf_add(html, STR("</div>\n"));
	output_write(out, buf_str(&parts->data));
	buf_add(html, STR("</body>\n</html>\n"));
}

/* Changes the profile. */
static int write_with_other_picture(const struct parts *parts, struct profile *profile,
				    const struct settings *asked, struct output *out,
				    struct error *err)
{
	struct settings settings = *asked;
	struct graph graph;
	struct page page;

	settings.bases.count = 0;
	if (profile->time_order && !asked->flame_chart && profile_forget_order(profile, err) < 0)
		return -1;
	if (profile->timeline.exists && asked->flame_chart &&
	    profile_order_by_time(profile, err) < 0)
		return -1;

	int status = graph_init(&graph, profile, &settings, GRAPH_ALONE, err);
	if (status == 0) {
		page_init(&page, &graph);
		write_document(parts, &page, out);
		page_deinit(&page);
	}
	graph_deinit(&graph);
	return status;
}

/* The script reverses, sorts and merges for itself, so it gets stacks that have had none of that.
 */
static int write_html(struct profile *profile, const struct settings *asked, struct output *out,
		      struct error *err)
{
	if (profile->timeline.exists && profile_forget_order(profile, err) < 0)
		return -1;

	bool is_plain = !asked->reverse && !asked->sort_by_weight &&
			profile->time_order == asked->flame_chart;
	struct settings plain = *asked;
	struct parts parts = { 0 };
	struct graph graph;
	struct page page;

	if (!is_plain) {
		plain.reverse = plain.sort_by_weight = false;
		plain.total = weight_of(0);
		plain.nameattr_path = NULL;
	}

	int status = graph_init(&graph, profile, &plain, GRAPH_AND_PROFILE, err);
	if (status == 0) {
		page_init(&page, &graph);
		make_parts(&parts, &page, asked);
		if (is_plain)
			write_document(&parts, &page, out);
		page_deinit(&page);
	}
	graph_deinit(&graph);
	if (status == 0 && !is_plain)
		status = write_with_other_picture(&parts, profile, asked, out, err);
	buf_deinit(&parts.title);
	buf_deinit(&parts.table);
	buf_deinit(&parts.data);
	return status;
}

const struct format format_html = { .name = "html", .write_profile = write_html };
