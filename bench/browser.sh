# shellcheck shell=bash
# For bench/run: the HTML report in headless Chromium, beside speedscope and flamegraph.pl's SVG.

# A tree of a million nodes under ten roots, with 20,000 names, and up to 60 deep.
write_million_nodes() {
	awk 'function random(limit) { seed = seed * 48271 % 2147483647; return seed % limit }
	BEGIN {
		for (seed = 1; nodes < 1000000;) {
			depth = nodes >= roots * 100000 ? 0 : depth - random(depth < 17 ? depth : 17)
			roots += depth == 0
			for (added = 1 + random(depth > 40 ? 3 : 18); added > 0; added--) {
				do {
					name = random(20000)
				} while ((id[depth], name) in seen)
				seen[id[depth], name]
				path[depth + 1] = (depth ? path[depth] ";" : "") (name % 10 ? "work" : "alloc") name
				id[++depth] = ++nodes
			}
			print path[depth], 1 + random(9)
		}
	}'
}

can_browse() {
	found node && found chromium && [[ -d $ROOT/node_modules/playwright-core ]] && return
	unmeasured 'the HTML report in a browser'
	return 1
}

# time_viewers 'WHAT...' KIND:FILE...: prints the medians, and leaves times/KIND-WHAT.
time_viewers() {
	local kind what time line columns subjects=("${@:2}")
	local -A titles=([report]='pflame --format html' [timeline]='pflame --format html' [svg]="flamegraph.pl's SVG"
		[speedscope]=speedscope [speedscope_timeline]=speedscope)
	read -ra columns <<<"$1"
	node "$ROOT/bench/browser.mjs" "$RUNS" "${subjects[@]}" >browser-times || die 'the report failed in the browser'
	while read -r kind what time; do
		echo "$time" >>"times/$kind-$what"
	done <browser-times

	figure '' "$(printf '%10s ' "${columns[@]}")"
	for kind in "${subjects[@]%%:*}"; do
		line=''
		for what in "${columns[@]}"; do
			time=-
			[[ ! -f times/$kind-$what ]] || time="$(calculate %.0f "$(median "$kind-$what" 1)") ms"
			line+=$(printf '%10s ' "$time")
		done
		figure "${titles[$kind]}" "$line"
	done
}

# race_in_browser NAME: draws NAME.folded in each viewer.
race_in_browser() {
	local subjects=("report:$1.html")
	start_work "$1.folded"
	quietly pflame "$1.folded" -o "$1.html"
	figure 'the report' "$(wc -c <"$1.html") bytes"
	if [[ -d $ROOT/node_modules/speedscope ]]; then
		subjects+=("speedscope:$1.folded")
	else
		figure speedscope 'skipped: run make deps'
	fi
	if found flamegraph.pl; then
		flamegraph.pl "$1.folded" >"$1.svg" 2>log
		figure "flamegraph.pl's SVG" "$(wc -c <"$1.svg") bytes"
		subjects+=("svg:$1.svg")
	fi
	time_viewers 'draw search zoom' "${subjects[@]}"
	rm -f "$1.svg" "$1.folded.js"
}

bench_html() {
	local what
	can_browse || return 0
	race_in_browser mix1
	target 'size of the report' "$(wc -c <mix1.html) / 1e6" '<' 1 ' MB'

	write_million_nodes >million.folded
	race_in_browser million
	target 'first draw' "$(median report-draw 1)" '<' 1000 ' ms'
	for what in search zoom; do
		target "$what" "$(median "report-$what" 1)" '<' 100 ' ms'
	done
}

# A .cpuprofile of a million samples, which go through the given folded stacks again and again.
write_million_samples() {
	awk 'BEGIN { printf "{\"startTime\":0,\"endTime\":1000001000,\"nodes\":[{\"id\":1,\"callFrame\":{\"functionName\":\"(root)\"}}"; nodes = 1 }
	!/^#/ {
		sub(/ [^ ]+$/, ""); gsub(/["\\]/, "")
		depth = split($0, frames, ";"); node = 1
		for (i = 1; i <= depth; i++) {
			if (!((node, frames[i]) in id)) {
				id[node, frames[i]] = ++nodes
				printf ",{\"id\":%d,\"parent\":%d,\"callFrame\":{\"functionName\":\"%s\"}}", nodes, node, frames[i]
			}
			node = id[node, frames[i]]
		}
		leaves[stacks++] = node
	}
	END {
		for (i = 0; i < 1000000; i++) printf "%s%d", i ? "," : "],\"samples\":[", leaves[i * 7919 % stacks]
		for (i = 0; i < 1000000; i++) printf "%s1000", i ? "," : "],\"timeDeltas\":["
		print "]}"
	}' "$1"
}

# race_timelines KIND:FILE...
race_timelines() {
	time_viewers 'draw drag' "$@"
	target 'first draw' "$(median timeline-draw 1)" '<' 1000 ' ms'
	target 'a frame of a drag' "$(median timeline-drag 1)" '<' 50 ' ms'
}

bench_html_timeline() {
	can_browse || return 0
	busy-threads 10 101 | pcollapse -q --timeline >threads.folded
	start_work threads.folded
	quietly pflame threads.folded -o threads.html
	quietly pexport --format speedscope threads.folded -o threads.json
	race_timelines timeline:threads.html speedscope_timeline:threads.json
	rm -f threads.json threads.json.js

	make_input mix1.folded
	write_million_samples mix1.folded | pcollapse -q --timeline >mix1-timed.folded
	start_work mix1-timed.folded
	quietly pflame mix1-timed.folded -o mix1-timed.html
	race_timelines timeline:mix1-timed.html
}
