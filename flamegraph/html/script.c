/* The report's style and script, which the build embeds. */
#include "flamegraph/html/report.h"
#include "flamegraph/svg/assets.h"

#define EMBED(symbol, file) ASSET(symbol, "web/" file)

EMBED(report_css, "report/report.css");
EMBED(report_light_css, "report/light.css");
EMBED(report_dark_css, "report/dark.css");
EMBED(report_frames_js, "analysis/frames.js");
EMBED(report_tree_js, "analysis/tree.js");
EMBED(report_stacks_js, "analysis/stacks.js");
EMBED(report_bottom_up_js, "analysis/bottom-up.js");
EMBED(report_steps_js, "analysis/steps.js");
EMBED(report_costs_js, "analysis/costs.js");
EMBED(report_times_js, "analysis/times.js");
EMBED(report_time_chart_js, "analysis/time-chart.js");
EMBED(report_track_rows_js, "analysis/track-rows.js");
EMBED(report_activity_js, "analysis/activity.js");
EMBED(report_profile_js, "analysis/profile.js");
EMBED(report_view_js, "analysis/view.js");
EMBED(report_zoom_js, "analysis/zoom.js");
EMBED(report_analysis_js, "analysis/analysis.js");
EMBED(report_pipeline_js, "analysis/pipeline.js");
EMBED(report_picture_js, "widgets/picture.js");
EMBED(report_elements_js, "widgets/elements.js");
EMBED(report_thin_frames_js, "report/thin-frames.js");
EMBED(report_canvas_js, "report/canvas.js");
EMBED(report_popups_js, "report/popups.js");
EMBED(report_figures_js, "report/figures.js");
EMBED(report_switch_js, "report/switch.js");
EMBED(report_table_js, "report/table.js");
EMBED(report_listing_js, "report/listing.js");
EMBED(report_drawer_js, "report/drawer.js");
EMBED(report_overview_js, "report/overview.js");
EMBED(report_axis_js, "widgets/axis.js");
EMBED(report_track_picture_js, "timeline/track-picture.js");
EMBED(report_track_tooltip_js, "timeline/track-tooltip.js");
EMBED(report_track_list_js, "timeline/track-list.js");
EMBED(report_heap_curve_js, "timeline/heap-curve.js");
EMBED(report_timeline_input_js, "timeline/timeline-input.js");
EMBED(report_timeline_js, "timeline/timeline.js");
EMBED(report_pack_js, "analysis/pack.js");
EMBED(report_save_js, "report/save.js");
EMBED(report_bars_js, "report/bars.js");
EMBED(report_keys_js, "report/keys.js");
EMBED(report_app_js, "report/app.js");
EMBED(report_main_js, "report/main.js");

/* They share one scope with each other and the shared modules. Each follows what it imports. */
static const char *const modules[] = {
	report_frames_js,        report_tree_js,
	report_stacks_js,        report_bottom_up_js,
	report_steps_js,         report_costs_js,
	report_times_js,         report_time_chart_js,
	report_track_rows_js,    report_activity_js,
	report_profile_js,       report_view_js,
	report_zoom_js,          report_analysis_js,
	report_pipeline_js,      report_picture_js,
	report_elements_js,      report_thin_frames_js,
	report_canvas_js,        report_popups_js,
	report_figures_js,       report_switch_js,
	report_table_js,         report_listing_js,
	report_drawer_js,        report_overview_js,
	report_axis_js,          report_track_picture_js,
	report_track_tooltip_js, report_track_list_js,
	report_heap_curve_js,    report_timeline_input_js,
	report_timeline_js,      report_pack_js,
	report_save_js,          report_bars_js,
	report_keys_js,          report_app_js,
	report_main_js,
};

static void add_colors(struct buf *html, const char *selector, const char *colors)
{
	buf_printf(html, "%s {\n", selector);
	assets_add_source(html, colors);
	buf_add(html, STR("}\n"));
}

void report_add_style(struct buf *html)
{
	add_colors(html, ":root", report_light_css);
	add_colors(html, ":root[data-theme=\"dark\"]", report_dark_css);
	buf_add(html, STR("@media (prefers-color-scheme: dark) {\n"));
	add_colors(html, ":root[data-theme=\"auto\"]", report_dark_css);
	buf_add(html, STR("}\n"));
	assets_add_source(html, report_css);
}

void report_add_script(struct buf *html)
{
	assets_add_modules(html, modules, ARRAY_LEN(modules));
}
