/** How much heap it takes to work with JSON text: to hold it, to parse it, and to write it out again. */
import { countContainers } from "../../protocol/value-count.ts";

/** There are up to three copies at a time, and a character may take two bytes. */
const BYTES_PER_CHARACTER = 4;
/** An object or an array takes far more than its text does, and is copied when it is checked. */
const BYTES_PER_OBJECT = 128;
/** In shorter text, objects are not worth counting. */
const MIN_COUNTED_LENGTH = 4096;

export function memoryForLength(length: number): number {
  return length * BYTES_PER_CHARACTER;
}

/** What its objects take, apart from their text. */
export function memoryForObjects(json: string): number {
  if (json.length < MIN_COUNTED_LENGTH) return 0;
  return countContainers(json) * BYTES_PER_OBJECT;
}

export function memoryFor(json: string): number {
  return memoryForLength(json.length) + memoryForObjects(json);
}

/** For a request of which only the length is known. */
export function maxMemoryFor(length: number, maxValues: number): number {
  const objects = length < MIN_COUNTED_LENGTH ? 0 : Math.min(Math.ceil(length / 2), maxValues);
  return memoryForLength(length) + objects * BYTES_PER_OBJECT;
}
