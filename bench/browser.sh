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

# race_in_browser NAME: draws NAME.folded in each viewer, and leaves times/KIND-WHAT.
race_in_browser() {
	local kind what time line subjects=("report:$1.html")
	local -A titles=([report]='pflame --format html' [speedscope]=speedscope [svg]="flamegraph.pl's SVG")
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
		figure "${titles[svg]}" "$(wc -c <"$1.svg") bytes"
		subjects+=("svg:$1.svg")
	fi
	node "$ROOT/bench/browser.mjs" "$RUNS" "${subjects[@]}" >browser-times || die 'the report failed in the browser'
	while read -r kind what time; do
		echo "$time" >>"times/$kind-$what"
	done <browser-times

	figure '' 'first draw     search       zoom'
	for kind in "${subjects[@]%%:*}"; do
		line=''
		for what in draw search zoom; do
			time=-
			[[ ! -f times/$kind-$what ]] || time="$(calculate %.0f "$(median "$kind-$what" 1)") ms"
			line+=$(printf '%10s ' "$time")
		done
		figure "${titles[$kind]}" "$line"
	done
	rm -f "$1.svg" "$1.folded.js"
}

bench_html() {
	local what
	if ! found node || ! found chromium || [[ ! -d $ROOT/node_modules/playwright-core ]]; then
		unmeasured 'the HTML report in a browser'
		return
	fi
	race_in_browser mix1
	target 'size of the report' "$(wc -c <mix1.html) / 1e6" '<' 1 ' MB'

	write_million_nodes >million.folded
	race_in_browser million
	target 'first draw' "$(median report-draw 1)" '<' 1000 ' ms'
	for what in search zoom; do
		target "$what" "$(median "report-$what" 1)" '<' 100 ' ms'
	done
}
