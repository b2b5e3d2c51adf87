import { existsSync, readFileSync } from "node:fs";
import { InputError, messageOf } from "./errors.js";

export function cannotRead(file: string, error: unknown): InputError {
  return new InputError(`${file}: cannot be read (${messageOf(error)}); give the path of a UTF-8 text file`);
}

/** `descriptor` is for a file that is already open. */
export function readText(file: string, descriptor?: number): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(descriptor ?? file));
  } catch (error) {
    throw cannotRead(file, error);
  }
}

export function readTextIfAny(file: string): string | undefined {
  return existsSync(file) ? readText(file) : undefined;
}
