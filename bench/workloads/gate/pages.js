// Renders records as HTML, and counts their words. The argument multiplies the work of planted.
const rounds = Number(process.argv[2]);
/** @type {Record<string, string>} */
const ENTITIES = { '<': '&lt;', '>': '&gt;', '&': '&amp;' };

/** @param {number} page */
function invent(page) {
	return Array.from({ length: 400 }, (_, i) => ({
		id: page * 400 + i,
		title: `Item <${(i * 7919) % 1000}> & friends of ${page}`,
		tags: [`t${i % 13}`, `u${i % 29}`],
		price: (i * 31) % 977,
	}));
}

/** @param {string} text */
function escapeText(text) {
	return text.replace(/[<>&]/g, (sign) => ENTITIES[sign]);
}

/** @param {ReturnType<typeof invent>} items */
function render(items) {
	return items
		.sort((a, b) => a.price - b.price)
		.map((item) => `<li id="${item.id}">${escapeText(item.title)} ${item.tags.join(' ')} ${item.price.toFixed(2)}`)
		.join('\n');
}

/** @param {string} html */
function planted(html) {
	const counts = new Map();
	for (let round = 0; round < rounds; round++)
		for (const word of html.split(' ')) counts.set(word, (counts.get(word) ?? 0) + 1);
	return counts.size;
}

let sum = 0;
for (let page = 0; page < 1300; page++) sum += planted(render(JSON.parse(JSON.stringify(invent(page)))));
console.log(sum);
