/** Makes each result once, and keeps it as long as the returned function lives. */
export function memoized<Input, Result extends object>(
  make: (input: Input) => Result,
  keyOf: (input: Input) => unknown = (input) => input,
): (input: Input) => Result {
  const results = new Map<unknown, Result>();
  return (input) => {
    const key = keyOf(input);
    const result = results.get(key) ?? make(input);
    results.set(key, result);
    return result;
  };
}

/** Makes each result once, and keeps it as long as its input lives. */
export function perObject<Input extends object, Result>(make: (input: Input) => Result): (input: Input) => Result {
  const results = new WeakMap<Input, Result>();
  return (input) => {
    if (!results.has(input)) results.set(input, make(input));
    return results.get(input) as Result;
  };
}
