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

# race_annotate RATE DEBUG_DIR COMMAND...
race_annotate() {
	if ! found perf || ! found objdump ||
		! perf record -q -N -e cpu-clock:u -F "$1" -o perf.data -- "${@:3}" >log 2>&1; then
		unmeasured 'speed and shares'
		return
	fi
	ln -sfn "$2" debug
	echo 'prec -i perf.data --debug-dir debug | pannotate --asm --top 100000 --debug-dir debug >ours.txt' >pannotate.sh
	echo 'perf annotate --stdio >perf.txt' >perf-annotate.sh
	race 'sh pannotate.sh' 'sh perf-annotate.sh'
	target_speedup 'speed, against perf annotate' 2 'sh perf-annotate.sh'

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
		# perf takes up to a second for each function that has a sample.
		race_annotate 29 . "${program[@]}"
	else
		unmeasured 'speed and shares'
	fi
}

bench_asm_ceph() {
	heading "$part: making and checking an object store"
	if [[ -x ${CEPH:-}/usr/bin/ceph-osd ]]; then
		race_annotate 4000 "$(realpath "$CEPH")/usr/lib/debug" "$ROOT/bench/workloads/ceph" run "$CEPH"
	else
		unmeasured 'speed and shares (needs CEPH=DIR)'
	fi
}
