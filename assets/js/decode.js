// The report includes this file as it is, so it imports nothing.

/**
 * The reverse of Frame.packed in frame.py.
 * @param {ArrayBuffer} bytes
 * @returns {Frame}
 */
export function decodeFrame(bytes) {
  const arrays = 4 + new DataView(bytes).getUint32(0, true);
  const header = new TextDecoder().decode(new Uint8Array(bytes, 4, arrays - 4));
  /** @type {Record<string, new (bytes: ArrayBuffer, start: number, length: number) => unknown>} */
  const kinds = { Float32: Float32Array, Uint8: Uint8Array, Uint32: Uint32Array };
  return JSON.parse(header, (_, value) =>
    value?.$array ? new kinds[value.$array](bytes, arrays + value.start, value.length) : value,
  );
}
