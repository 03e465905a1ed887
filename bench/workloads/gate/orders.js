// Passes orders through events and promises into a tree. The argument multiplies the work of planted.
import { EventEmitter } from 'node:events';
import { inspect } from 'node:util';

/** @typedef {{price: number, left: Tree, right: Tree} | null} Tree */

const rounds = Number(process.argv[2]);

/**
 * @param {Tree} node
 * @param {number} price
 * @returns {Tree}
 */
function insert(node, price) {
	if (!node) return { price, left: null, right: null };
	return price < node.price ? { ...node, left: insert(node.left, price) } : { ...node, right: insert(node.right, price) };
}

/**
 * @param {Tree} node
 * @returns {Generator<number>}
 */
function* prices(node) {
	if (!node) return;
	yield* prices(node.left);
	yield node.price;
	yield* prices(node.right);
}

/** @param {number[]} list */
function planted(list) {
	let sum = 0;
	for (let round = 0; round < 11 * rounds; round++)
		sum += list.map((price) => (price + round).toString(36)).filter((code) => code.includes('a')).sort().length;
	return sum;
}

/** @param {number} day */
async function trade(day) {
	const market = new EventEmitter();
	/** @type {Tree} */
	let book = null;
	market.on('order', (/** @type {number} */ price) => (book = insert(book, price)));
	for (let i = 0, seed = day; i < 1000; i++) {
		seed = (Math.imul(seed, 1103515245) + 12345) >>> 0;
		market.emit('order', await (seed >>> 8));
	}
	return inspect(book, { depth: 4 }).length + planted([...prices(book)]);
}

async function main() {
	let sum = 0;
	for (let day = 1; day <= 400; day++) sum += await trade(day);
	console.log(sum);
}

main();
