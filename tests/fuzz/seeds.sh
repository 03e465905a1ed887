#!/bin/bash
# write_seeds ENTRY PATTERNS DIRECTORY: unpacks the files that match, and the entry's own inputs.
# Run it at the project's root, with nullglob.
write_seeds() {
	local seed member
	mkdir -p "$3"
	for seed in $2 "tests/fuzz/inputs/$1"/*; do
		if [[ $seed == *.tar.xz ]]; then
			for member in $(tar -tf "$seed"); do
				tar -xOf "$seed" "$member" >"$3/${seed//\//-}-${member##*/}"
			done
		else
			gzip -cdf "$seed" >"$3/${seed//\//-}"
		fi
	done
}
