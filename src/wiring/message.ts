// Config as plain data. Comments ride on it under symbols, which a spread keeps and JSON ignores.

export type Value = string | number | boolean | undefined | readonly Value[] | Message;

/** A field that is undefined is not printed. */
export type Message = { readonly [field: string]: Value };

const COMMENT = Symbol("comment");
const FIELD_COMMENTS = Symbol("field comments");

/** Puts a comment above a message or a list, and returns it. */
export function commented<T extends object>(comment: string, value: T): T {
  return Object.assign(value, { [COMMENT]: comment });
}

/** Puts comments above some fields of a message, and returns it. */
export function withFieldComments<T extends Message>(message: T, comments: Partial<Record<keyof T, string>>): T {
  return Object.assign(message, { [FIELD_COMMENTS]: comments });
}

export function commentOf(value: Message | readonly Value[]): string | undefined {
  return Reflect.get(value, COMMENT);
}

export function fieldCommentOf(message: Message, field: string): string | undefined {
  return Reflect.get(message, FIELD_COMMENTS)?.[field];
}

/** A structured clone leaves symbols behind. */
export function withoutComments<T extends Value>(value: T): T {
  return structuredClone(value);
}
