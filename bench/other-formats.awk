# awk -v format=NAME: writes folded stacks as another profiler would. Each line is one sample.

# The stack from its leaf up, without the thread. The pattern takes the depth, then the name.
function print_frames(pattern,    i) {
	for (i = count; i > 1; i--) {
		if (pattern ~ /%d/) printf pattern "\n", count - i, frames[i]
		else printf pattern "\n", frames[i]
	}
}

# Adds a frame to the call tree, whose root is node 1.
function child(parent, name) {
	if (!((parent, name) in ids)) {
		ids[parent, name] = ++nodes
		names[nodes] = name
		parents[nodes] = parent
		children[parent, ++child_counts[parent]] = nodes
	}
	totals[ids[parent, name]]++
	return ids[parent, name]
}

function print_massif_node(node, indent,    i) {
	printf "%sn%d: %d 0x%X: %s (a.c:1)\n", indent, child_counts[node], totals[node], node, names[node]
	for (i = 1; i <= child_counts[node]; i++) print_massif_node(children[node, i], indent " ")
}

function print_nodes_and_samples(    i, name) {
	printf "\"nodes\":[{\"id\":1,\"callFrame\":{\"functionName\":\"(root)\"}}"
	for (i = 2; i <= nodes; i++) {
		name = names[i]
		gsub(/["\\]/, "_", name)
		printf ",{\"id\":%d,\"parent\":%d,\"callFrame\":{\"functionName\":\"%s\",\"url\":\"file:///a.js\",\"lineNumber\":1}}",
			i, parents[i], name
	}
	printf "],\"samples\":["
	for (i = 1; i <= samples; i++) printf "%s%d", (i > 1 ? "," : ""), leaves[i]
	printf "]"
}

function print_deltas(    i) {
	printf ",\"timeDeltas\":[1000"
	for (i = 2; i <= samples; i++) printf ",1000"
	printf "]"
}

BEGIN {
	nodes = 1
	if (format == "bcc") print "Sampling at 49 Hertz of all threads by user + kernel stack"
	if (format == "eu-stack") print "PID 1 - process"
}

/^#/ { next }

{
	sub(/ [0-9]+$/, "")
	count = split($0, frames, ";")
	totals[1] = ++samples
	node = 1
	if (format == "bpftrace") {
		print "@["
		print_frames("    %s+12")
		print ", " frames[1] "]: 1"
	} else if (format == "bcc") {
		print_frames("    %s")
		print "    -                " frames[1] " (1)\n        1\n"
	} else if (format == "dtrace") {
		print ""
		print_frames("              app`%s+0x12")
		print "                1"
	} else if (format == "gdb") {
		print "\nThread 1 (Thread 0x7f00 (LWP 1) \"" frames[1] "\"):"
		print_frames("#%d  0x00007ffff7ea6532 in %s (n=1) at a.c:1")
	} else if (format == "eu-stack") {
		print "TID 1:"
		print_frames("#%d  0x00007ffff7ea6532 %s")
	} else if (format == "opreport") {
		child(1, frames[count])
	} else {
		# massif's tree starts at the leaves.
		for (i = 1; i <= count; i++) node = child(node, frames[format == "massif" ? count + 1 - i : i])
		leaves[samples] = node
	}
}

END {
	if (format == "massif") {
		print "desc: (none)\ncmd: app\ntime_unit: i\nsnapshot=0\nheap_tree=peak"
		print_massif_node(1, "")
	} else if (format == "opreport") {
		print "samples  %        image name               symbol name"
		for (i = 2; i <= nodes; i++)
			printf "%-8d %7.4f  %-24s %s\n", totals[i], 100 * totals[i] / samples, "app", names[i]
	} else if (format == "cpuprofile") {
		printf "{"
		print_nodes_and_samples()
		print_deltas()
		print "}"
	} else if (format == "trace") {
		print "{\"traceEvents\":[{\"name\":\"Profile\",\"id\":\"0x1\",\"pid\":1,\"tid\":1,\"ts\":0},"
		printf "{\"name\":\"ProfileChunk\",\"id\":\"0x1\",\"pid\":1,\"args\":{\"data\":{\"cpuProfile\":{"
		print_nodes_and_samples()
		printf "}"
		print_deltas()
		print "}}}]}"
	}
}
