import { closeSync, existsSync, openSync, readFileSync, readSync } from "node:fs";
import { InputError, messageOf } from "./errors.js";

export function cannotRead(file: string, error: unknown): InputError {
  return new InputError(`${file}: cannot be read (${messageOf(error)}); give the path of a UTF-8 text file`);
}

export function readText(file: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw cannotRead(file, error);
  }
}

const CHUNK_BYTES = 64 * 1024;

/** As `readText`, for a file that is too large to hold. */
export function* readChunks(file: string): Generator<string> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, "r");
    for (let size = readSync(descriptor, buffer); size > 0; size = readSync(descriptor, buffer)) {
      yield decoder.decode(buffer.subarray(0, size), { stream: true });
    }
    yield decoder.decode();
  } catch (error) {
    throw cannotRead(file, error);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}

export function readTextIfAny(file: string): string | undefined {
  return existsSync(file) ? readText(file) : undefined;
}
