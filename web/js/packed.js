// Reads what the program deflated into an element of the page.

/** Null if the page has no such element. */
export async function unpack(id) {
  const encoded = document.getElementById(id)?.textContent;
  if (encoded == null) {
    return null;
  }
  const binary = atob(encoded);
  const deflated = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) {
    deflated[at] = binary.charCodeAt(at);
  }
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

export async function unpackJson(id) {
  const content = await unpack(id);
  return content && JSON.parse(new TextDecoder().decode(content));
}
