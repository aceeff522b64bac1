// Sends a large file in chunks, and goes on where an earlier try stopped. Gives the upload's id.
async function sendInChunks(url, csrfToken, file, onProgress) {
  const TRIES = 8;
  // The name, size and time alone could be those of another build, so the file's ends are part of its key.
  const ends = new Uint8Array(await new Blob([file.slice(0, 65536), file.slice(-65536)]).arrayBuffer());
  const key = `${file.lastModified}:${ends.reduce((hash, byte) => (Math.imul(hash, 31) + byte) >>> 0, 0)}`;

  async function post(offset, chunk) {
    const body = new FormData();
    for (const [name, value] of Object.entries({ key, filename: file.name, size: file.size, offset })) body.set(name, value);
    if (chunk) body.set("part", chunk);
    for (let tried = 1; ; tried++) {
      const response = await fetch(url, { method: "POST", body, headers: { "X-CSRFToken": csrfToken } }).catch(() => null);
      const answer = await response?.json().catch(() => null);
      if (answer?.id) return answer;
      if (tried === TRIES || (response && response.status < 500)) throw { problems: answer?.problems, status: response?.status };
      await new Promise((resume) => setTimeout(resume, 250 * 2 ** tried));
    }
  }

  let upload = await post(0);
  while (upload.received < file.size) {
    onProgress(upload.received / file.size);
    upload = await post(upload.received, file.slice(upload.received, upload.received + upload.part_bytes));
  }
  onProgress(1);
  return upload.id;
}
