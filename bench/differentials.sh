# shellcheck shell=bash
# For bench/run: pdelta, and the views of what it writes.

bench_pdelta() {
	local files='big.folded changed.folded'
	start_work big.folded
	# A tenth of the stacks are gone, a tenth renamed, and the rest up to three times as heavy.
	awk 'NR % 10 == 1 { sub(/ [0-9]+$/, "_new&") }
		NR % 10 { $NF = sprintf("%.0f", $NF * (1 + NR % 3)); print }' big.folded >changed.folded
	race "pdelta $files" "pdelta -n --stable-names $files" "inferno-diff-folded $files" "difffolded.pl $files"
	pdelta big.folded changed.folded -o change.folded
	start_work change.folded
	race 'pflame change.folded' 'pflame --format text change.folded' 'preport change.folded' \
		'inferno-flamegraph change.folded'
}
