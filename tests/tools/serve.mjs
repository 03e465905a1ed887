// Serves a directory on the loopback address. Prints the port, and each request on standard error.
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join, normalize } from 'node:path';

const server = createServer(async (request, response) => {
	console.error(request.url);
	try {
		response.end(await readFile(join(process.argv[2], normalize(request.url))));
	} catch {
		response.writeHead(404).end();
	}
});
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
