/**
 * Undoes lib/encoding/zlib_base64.c.
 * @param {string} text base64 of a zlib stream
 * @returns {Promise<Uint8Array>}
 */
export async function decodeZlibBase64(text) {
  const binary = atob(text);
  const deflated = new Uint8Array(binary.length);
  for (let i = 0; i < binary.length; i++) deflated[i] = binary.charCodeAt(i);
  const inflated = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(inflated).arrayBuffer());
}

/**
 * @param {Uint8Array} bytes lines that each end in a newline
 * @returns {string[]}
 */
export function decodeLines(bytes) {
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes).split("\n").slice(0, -1);
}
