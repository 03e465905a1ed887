# shellcheck shell=bash disable=SC2154 # bench/run sets part, and choose_python sets program
# For bench/run: pannotate --asm beside perf annotate, from one perf.data file to every function's listing.
#   CEPH=DIR  as in large-binaries.sh

# Both print "MODULE:ADDRESS SHARE" for each instruction with samples. The share is of its function.
our_shares() {
	awk '/^ *[0-9].*%  [^ ].*  \([^ ]*\)$/ && after_blank { module = substr($NF, 2, length($NF) - 2) }
		!after_blank && match($0, /[0-9.]+%  [^0-9a-f]* [0-9a-f]+  [a-z]/) {
			count = split(substr($0, RSTART, RLENGTH), word)
			print module ":" word[count - 1], word[1] + 0
		}
		{ after_blank = !NF }' "$1"
}

perf_shares() {
	awk '/^ Percent/ { sub(/.*Disassembly of /, ""); module = $1 }
		$2 == ":" && $1 > 0 && $3 ~ /^[0-9a-f]+:$/ { print module ":" substr($3, 1, length($3) - 1), $1 }' "$1"
}

# race_annotate DEBUG_DIR COMMAND...
race_annotate() {
	local peer='perf annotate --stdio' both='prec -q -i perf.data --debug-dir debug | pannotate --asm --top 100000 --debug-dir debug'
	if ! found perf || ! found objdump ||
		! perf record -q -N -e cpu-clock:u -F 4000 -o perf.data -- "${@:2}" >log 2>&1; then
		unmeasured 'speed and shares'
		return
	fi
	ln -sfn "$1" debug
	echo "$both" >annotate.sh
	sh annotate.sh >ours.txt 2>log || die "$both failed: $(tail -n 5 log)"
	$peer >perf.txt 2>log || die "$peer failed: $(tail -n 5 log)"
	figure annotate.sh "$both"
	race 'sh annotate.sh' "$peer"
	target_speedup 'speed, against perf annotate' 2 "$peer"

	our_shares ours.txt >ours.shares
	perf_shares perf.txt >perf.shares
	[[ -s perf.shares ]] || die "$PWD/perf.txt has no instruction with samples"
	figure 'instructions with samples: ours, perf' "$(wc -l <ours.shares), $(wc -l <perf.shares)"
	target "largest difference from a share of perf's" "$(awk 'FILENAME == ARGV[1] { ours[$1] = $2; next }
		{ gap = $2 - ours[$1]; if (gap < 0) gap = -gap; if (gap > most) most = gap }
		END { print most + 0 }' ours.shares perf.shares)" '<=' 0.011 ' points'
}

bench_asm_python() {
	heading "$part: CPython on interpreter.py"
	if found python3; then
		choose_python
		race_annotate . "${program[@]}"
	else
		unmeasured 'speed and shares'
	fi
}

bench_asm_ceph() {
	heading "$part: making and checking an object store"
	if [[ -x ${CEPH:-}/usr/bin/ceph-osd ]]; then
		race_annotate "$(realpath "$CEPH")/usr/lib/debug" "$ROOT/bench/workloads/ceph" run "$CEPH"
	else
		unmeasured 'speed and shares (needs CEPH=DIR)'
	fi
}
