// Parses lines of a web server's log. The argument multiplies the work of planted.
const rounds = Number(process.argv[2]);
const LINE = /^(\S+) \[([^\]]+)\] "(\w+) (\S+)" (\d+)$/;

/** @param {number} i */
function invent(i) {
	return `10.0.${i % 251}.${i % 13} [${new Date(i * 1e6).toISOString()}] "GET /item/${i % 977}?page=${i % 7}&q=a%20b" ${200 + (i % 5)}`;
}

/** @param {string} line */
function parse(line) {
	const [, host, time, , target, status] = /** @type {RegExpExecArray} */ (LINE.exec(line));
	const [path, query] = target.split('?');
	return { host, time: Date.parse(time), path, query: Object.fromEntries(new URLSearchParams(query)), status: Number(status) };
}

/**
 * @param {string} from
 * @param {string} to
 */
function planted(from, to) {
	let row = Array.from({ length: to.length + 1 }, (_, i) => i);
	for (let i = 0; i < from.length; i++) {
		const next = [i + 1];
		for (let j = 0; j < to.length; j++) next.push(Math.min(row[j] + (from[i] === to[j] ? 0 : 1), row[j + 1] + 1, next[j] + 1));
		row = next;
	}
	return row[to.length];
}

/** @type {Record<string, number>} */
const hosts = {};
for (let i = 0; i < 400000; i++) {
	const { host, path, status } = parse(invent(i));
	hosts[host] = (hosts[host] ?? 0) + status;
	for (let round = 0; round < rounds; round++) hosts[host] += planted(path, '/item/5');
}
console.log(Object.keys(hosts).length);
